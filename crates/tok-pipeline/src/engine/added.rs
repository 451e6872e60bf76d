//! Finds added tokens in text: some in the raw text, and the rest in each normalized stretch between those.

use std::collections::BTreeSet;
use std::ops::Range;

use ahash::AHashMap;
use aho_corasick::{AhoCorasick, Input, MatchKind};
use memchr::memmem;
use regex_syntax::is_word_character;
use tok_normalize::Normalizer;

use super::skip::Skip;
use crate::Error;
use crate::spec::{AddedToken, Spec, Vocab};

/// Which parts of a text may hold control tokens.
#[derive(Clone, Copy)]
pub(crate) enum Trust<'a> {
    All,
    Nothing,
    /// All but these ranges, which are in order and not empty.
    Except(&'a [Range<usize>]),
}

impl Trust<'_> {
    /// The first untrusted range that `range` overlaps.
    pub(super) fn overlap(self, range: &Range<usize>) -> Option<Range<usize>> {
        match self {
            Self::All => None,
            Self::Nothing => Some(0..usize::MAX),
            Self::Except(ranges) => {
                let next = ranges.get(ranges.partition_point(|untrusted| untrusted.end <= range.start));
                next.filter(|untrusted| untrusted.start < range.end).cloned()
            }
        }
    }
}

pub(crate) struct Added {
    pub(super) raw: Matcher,
    pub(super) normalized: Matcher,
    /// The normalizers as one, to find where a normalized token came from.
    pub(crate) normalizer: Normalizer,
    /// Each token by id, with `content` as it is matched and decoded.
    by_id: AHashMap<u32, AddedToken>,
    ids: AHashMap<String, u32>,
    /// The tokens whose text is not in GPT-2's alphabet, however it looks.
    pub(crate) literal: BTreeSet<u32>,
}

pub(super) struct Matcher {
    automaton: Option<AhoCorasick>,
    /// Finds the bytes that every token starts with, if they share some.
    lead: Option<memmem::Finder<'static>>,
    skip: Skip,
    pub(super) tokens: Vec<AddedToken>,
}

impl Added {
    pub(super) fn new(spec: &Spec, normalizers: &[Normalizer]) -> Result<Self, Error> {
        let normalizer = Normalizer::sequence(normalizers.iter().cloned());
        let mut tokens = spec.added_tokens.clone();
        tokens.retain(|token| !token.content.is_empty());
        for token in &mut tokens {
            if token.id > Vocab::MAX_ID {
                return Err(tok_models::Error::IdTooLarge { id: token.id.into() }.into());
            }
            if token.normalized {
                token.content = normalizer.normalize(&token.content)?.into_owned();
            }
        }
        let matcher = |normalized: bool| {
            Matcher::new(tokens.iter().filter(|token| token.normalized == normalized).cloned().collect())
        };
        let (raw, normalized) = (matcher(false)?, matcher(true)?);
        let ids = spec.added_tokens.iter().map(|token| (token.content.clone(), token.id)).collect();
        Ok(Self {
            raw,
            normalized,
            normalizer,
            by_id: tokens.into_iter().map(|token| (token.id, token)).collect(),
            ids,
            literal: spec.literal_ids(),
        })
    }

    pub(super) fn has_normalized(&self) -> bool {
        !self.normalized.tokens.is_empty()
    }

    pub(crate) fn get(&self, id: u32) -> Option<&AddedToken> {
        self.by_id.get(&id)
    }

    pub(crate) fn id(&self, content: &str) -> Option<u32> {
        self.ids.get(content).copied()
    }
}

impl Matcher {
    fn new(mut tokens: Vec<AddedToken>) -> Result<Self, Error> {
        tokens.sort_by_key(|token| token.content.is_empty());
        let patterns = tokens.iter().map(|token| &token.content).filter(|content| !content.is_empty());
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        let automaton = (!tokens.is_empty()).then(build).transpose();
        let lead = tokens
            .iter()
            .map(|token| token.content.as_bytes())
            .reduce(|lead, content| &lead[..lead.iter().zip(content).take_while(|(a, b)| a == b).count()]);
        Ok(Self {
            lead: lead.filter(|lead| !lead.is_empty()).map(|lead| memmem::Finder::new(lead).into_owned()),
            skip: Skip::new(tokens.iter().map(|token| token.content.as_bytes())),
            automaton: automaton
                .map_err(|error| Error::Spec(format!("the added tokens are too many: {error}")))?,
            tokens,
        })
    }

    /// Whether `text` surely has no token. On a short text, this is much quicker than starting a search.
    #[inline]
    pub(super) fn is_absent(&self, text: &str) -> bool {
        let lacks = |lead: &memmem::Finder<'_>| {
            let first = memchr::memchr(lead.needle()[0], text.as_bytes());
            first.is_none_or(|first| lead.find(&text.as_bytes()[first..]).is_none())
        };
        self.automaton.is_none() || self.lead.as_ref().is_some_and(lacks)
    }

    /// Whether the text of any token stands in `text`.
    #[inline]
    pub(super) fn occurs_in(&self, text: &str) -> bool {
        self.automaton.as_ref().is_some_and(|automaton| automaton.is_match(text))
    }

    /// A token that normalizes to nothing matches wherever no other does, as in the reference.
    #[inline]
    fn find(
        &self,
        automaton: &AhoCorasick,
        text: &str,
        range: Range<usize>,
    ) -> Option<(&AddedToken, Range<usize>)> {
        let (start, empty) = (range.start, self.tokens.get(automaton.patterns_len()));
        let end =
            if empty.is_some() { range.end.min(start + automaton.max_pattern_len()) } else { range.end };
        let skipped = self.skip.over(text.as_bytes().get(start..end)?);
        let found = automaton.find(Input::new(text).range(start + skipped..end));
        let found = found.filter(|found| empty.is_none() || found.start() == start);
        found
            .map(|found| (&self.tokens[found.pattern()], found.range()))
            .or(empty.map(|token| (token, start..start)))
    }

    /// The next match in `text[*from..]`, and moves `from` past it. `untrusted` gives the untrusted range that
    /// stands in a match's way, if there is one.
    #[inline]
    pub(super) fn next(
        &self,
        text: &str,
        from: &mut usize,
        mut untrusted: impl FnMut(&AddedToken, &Range<usize>) -> Option<Range<usize>>,
    ) -> Option<(&AddedToken, Range<usize>)> {
        let automaton = self.automaton.as_ref()?;
        let mut limit = text.len();
        loop {
            let Some((token, range)) = self.find(automaton, text, *from..limit) else {
                if limit == text.len() {
                    return None;
                }
                (*from, limit) = (limit.max(*from), text.len());
                continue;
            };

            let next_char = text[range.start..].chars().next().map_or(1, char::len_utf8);
            let past = if range.is_empty() { range.end + next_char } else { range.end };
            // A match that reaches into or out of untrusted text must not hide a token in the trusted text.
            match untrusted(token, &range) {
                Some(untrusted) if untrusted.start > range.start => {
                    (*from, limit) = (range.start, untrusted.start)
                }
                Some(untrusted) => *from = past.min(untrusted.end.max(range.start + next_char)),
                None => {
                    *from = past;
                    let in_word = || {
                        text[..range.start].ends_with(is_word_character)
                            || text[range.end..].starts_with(is_word_character)
                    };
                    if !(token.single_word && in_word()) {
                        return Some((token, range));
                    }
                }
            }
        }
    }
}

/// A match with the whitespace that its token takes. `done` is where the last one ended.
pub(super) fn widen(token: &AddedToken, text: &str, found: Range<usize>, done: usize) -> Range<usize> {
    let start = if token.lstrip {
        done + text.get(done..found.start).map_or(0, |gap| gap.trim_end().len())
    } else {
        found.start
    };
    // A match inside the whitespace that the last token took need not search it again.
    let end =
        if token.rstrip { text.len() - text[found.end.max(done)..].trim_start().len() } else { found.end };
    start..end
}
