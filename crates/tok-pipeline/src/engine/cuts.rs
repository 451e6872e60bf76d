//! Finds places where a text can be cut and its two sides encoded apart, with the same ids as the whole.
//!
//! Threads, counting, keeping the first tokens and appending all rest on this. A cut lies between two plain
//! letters and a space, or after a lone line feed. The second side is encoded with those two characters in front,
//! whose tokens are then dropped, so that whatever a pipeline does at the start of a text happens to them.

use std::sync::Arc;

use ahash::AHashSet;
use tok_normalize::Normalizer;
use tok_pretokenize::{Behavior, Dialect, Scanner};

use super::added::Added;
use super::plan::{Glue, Plan, is_plain_letter, keeps_whitespace};
use crate::spec::{self, Model, Pattern, Spec, Splitter};

/// The second side starts at `at`, and is encoded from `context` on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cut {
    pub(crate) context: usize,
    pub(crate) at: usize,
}

pub(crate) struct Cuts {
    after_line_feeds: bool,
    /// Characters that an added token or a replaced string has at an end or beside a space.
    touchy: AHashSet<char>,
    /// The normalizers that change single letters.
    normalizer: Normalizer,
    glue: Option<Arc<Glue>>,
}

impl Cuts {
    /// `None` for a pipeline in which some stage may see across any cut.
    pub(super) fn new(spec: &Spec, normalizers: &[Normalizer], added: &Added, plan: &Plan) -> Option<Self> {
        use spec::Normalizer::*;
        let glue = if let Plan::SpacedWords(glue) = plan { glue.clone() } else { None };
        // Ties in SentencePiece's Unigram depend on all the text before.
        if glue.is_some() && matches!(spec.model, Model::SentencePieceUnigram(_)) {
            return None;
        }

        let (mut touchy, mut by_letter) = (AHashSet::new(), Vec::new());
        for (at, (stage, normalizer)) in spec.normalizers.iter().zip(normalizers).enumerate() {
            let escapes = at + 1 == normalizers.len() && spec.splitters.is_empty() && glue.is_some();
            match stage {
                Strip { .. } | Prepend(_) => {}
                Replace(Pattern::Regex(runs), to)
                    if to == " " && [" {2,}", r"\s+"].contains(&runs.as_str()) => {}
                Replace(Pattern::Literal(_), _) if escapes => {}
                SentencePiece(options) if escapes && options.charsmap.is_empty() => {}
                SentencePiece(_) if escapes && !normalizer.charsmap_joins(b' ') => {
                    by_letter.push(normalizer.clone());
                }
                // What a replacement gives cannot be told from one letter.
                Replace(Pattern::Literal(from), _)
                    if from.contains(char::is_alphanumeric) || !from.is_ascii() =>
                {
                    return None;
                }
                _ if keeps_whitespace(stage, normalizer) => by_letter.push(normalizer.clone()),
                _ => return None,
            }
        }

        // Some splitter must cut there, and those before it must go by single characters.
        let scans = |regex: &str, dialect| Scanner::for_pattern(regex, dialect).is_some();
        let by_char =
            |splitter: &&Splitter| matches!(splitter, Splitter::Digits { .. } | Splitter::Punctuation(_));
        let mut splitters = spec.splitters.iter().skip_while(by_char);
        let unchanged = spec.normalizers.iter().all(|stage| matches!(stage, Form(self::spec::Form::Nfc)))
            && spec
                .splitters
                .iter()
                .take_while(by_char)
                .all(|splitter| matches!(splitter, Splitter::Digits { .. }));
        let mut after_line_feeds = match splitters.next() {
            Some(Splitter::Whitespace | Splitter::WordsAndSymbols | Splitter::Bert) => {
                matches!(plan, Plan::RawWords)
            }
            Some(Splitter::ByteLevel { split: true, add_prefix_space }) => unchanged && !add_prefix_space,
            Some(Splitter::Tiktoken(regex)) if scans(regex, Dialect::Tiktoken) => unchanged,
            Some(Splitter::Pattern {
                pattern: Pattern::Regex(regex), behavior: Behavior::Isolated, ..
            }) if scans(regex, Dialect::Oniguruma) => unchanged,
            Some(Splitter::Metaspace { split: true, .. }) => false,
            Some(Splitter::Metaspace { .. }) | None if glue.is_some() && splitters.next().is_none() => false,
            _ => return None,
        };

        for token in added.raw.tokens.iter().chain(&added.normalized.tokens) {
            let chars: Vec<char> = token.content.chars().collect();
            // Such a token may start at the space, and would look at the letter before it.
            if chars.is_empty()
                || token.single_word
                    && !chars[0].is_alphanumeric()
                    && (chars[0].is_whitespace() || glue.is_some())
            {
                return None;
            }
            after_line_feeds &= !token.content.contains('\n');
            touchy.extend([chars[0], chars[chars.len() - 1]]);
            touchy.extend(
                chars
                    .windows(2)
                    .filter(|pair| pair[1].is_whitespace() || !pair[1].is_ascii())
                    .map(|pair| pair[0]),
            );
        }
        Some(Self { after_line_feeds, touchy, normalizer: Normalizer::sequence(by_letter), glue })
    }

    /// The first cut at or after `from`.
    pub(crate) fn next(&self, text: &str, from: usize) -> Option<Cut> {
        memchr::memchr2_iter(b' ', b'\n', text.as_bytes().get(from..)?)
            .find_map(|at| self.around(text, from + at))
    }

    /// The last cut in `text`.
    pub(crate) fn last(&self, text: &str) -> Option<Cut> {
        memchr::memchr2_iter(b' ', b'\n', text.as_bytes()).rev().find_map(|at| self.around(text, at))
    }

    /// The cut that the space or line feed at `blank` allows.
    fn around(&self, text: &str, blank: usize) -> Option<Cut> {
        let mut before = text[..blank].char_indices().rev();
        let (last_at, last) = before.next()?;
        if text.as_bytes()[blank] == b' ' {
            let (context, previous) = before.next()?;
            return (self.is_inert(last) && self.is_inert(previous)).then_some(Cut { context, at: blank });
        }
        let next = text[blank + 1..].chars().next()?;
        // A mark may compose with the next letter, and so make one that a token starts with.
        let settled =
            text[blank + 1 + next.len_utf8()..].starts_with(|c: char| c.is_ascii() || is_plain_letter(c));
        let safe = self.after_line_feeds
            && settled
            && !last.is_whitespace()
            && !self.touchy.contains(&last)
            && self.is_inert(next);
        safe.then_some(Cut { context: last_at, at: blank + 1 })
    }

    /// Whether `c` is a letter, before and after normalizing, that ties nothing to its neighbours.
    fn is_inert(&self, c: char) -> bool {
        let inert = |c: char| {
            is_plain_letter(c)
                && !self.touchy.contains(&c)
                && self.glue.as_ref().is_none_or(|glue| glue.ends_a_word(c))
        };
        inert(c)
            && self.normalizer.normalize(c.encode_utf8(&mut [0; 4])).is_ok_and(|text| {
                let text = text.trim_matches([' ', '▁']);
                !text.is_empty() && text.chars().all(inert)
            })
    }
}
