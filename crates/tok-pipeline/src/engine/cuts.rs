//! Finds places where a text can be cut and its two sides encoded apart, with the same ids as the whole.
//!
//! Threads, counting, keeping the first tokens, appending and training all rest on this. A few characters on each side
//! of a place are followed through the stages. Each stage must promise not to read across the place, given those
//! characters, until one is reached that is sure to cut there.
//!
//! The second side is encoded with the characters before the cut in front, whose tokens are then dropped. So whatever a
//! pipeline does at the start of a text, such as adding a space, happens to them.

use ahash::AHashSet;
use tok_models::WordEnds;
use tok_normalize::{Normalizer, Scope};
use tok_pretokenize::{Boundary, Splitter};

use super::added::{Added, Matcher};
use super::plain_chars::{is_plain, is_plain_letter};
use super::report::Reason;
use super::stage::Stage;

/// The second side starts at `at`, and is encoded from `context` on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cut {
    pub(crate) context: usize,
    pub(crate) at: usize,
}

/// In bytes. No cut is made after a longer word where a stage reads whole words.
const LONGEST_WORD: usize = 64;

pub(crate) struct Cuts {
    checks: Vec<Check>,
    /// How many characters on each side are followed.
    reach: usize,
    /// On the first side they are counted from the start of the word, since a stage reads all of it.
    whole_word: bool,
}

/// A stage, as far as cuts go.
enum Check {
    Added(TokenEdges),
    Rewrite(Normalizer, Scope),
    Split(Splitter),
    /// The model gets whole texts. It may know the marker for a space, and which characters end a word before one.
    Model(Option<(char, WordEnds)>),
}

/// The characters that are known to stand on the two sides of a place.
struct Sides {
    text: String,
    at: usize,
}

impl Cuts {
    /// `stages` are the pipeline's own, in order. Without `model_forgets`, the model's choices depend on all the text
    /// before, and only a splitter can cut.
    pub(super) fn new(
        stages: &[Stage],
        added: &Added,
        word_end: Option<(char, WordEnds)>,
        model_forgets: bool,
    ) -> Result<Self, Reason> {
        let mut checks = vec![Check::Added(TokenEdges::new(&added.raw)?)];
        for stage in stages {
            checks.push(match stage {
                Stage::Rewrite(normalizer) | Stage::Charsmap(normalizer) => {
                    Check::Rewrite(normalizer.clone(), normalizer.properties().scope)
                }
                // It acts at the start of a piece, and a piece starts at the place only after a splitter has cut there.
                Stage::Prefix(_) => continue,
                Stage::Added => Check::Added(TokenEdges::new(&added.normalized)?),
                Stage::Split(splitter) => Check::Split(splitter.clone()),
            });
        }
        checks.extend(model_forgets.then_some(Check::Model(word_end)));
        let blurring = checks
            .iter()
            .filter(|check| matches!(check, Check::Rewrite(_, scope) if reads_neighbours(scope)));
        let whole_word = checks.iter().any(|check| matches!(check, Check::Rewrite(_, Scope::Word)));
        let cuts = Self { reach: (1 + blurring.count()).max(2), whole_word, checks };

        // Searching is pointless where not even the plainest text has a cut.
        let mut outcomes = ['e', 'q', 'z', '中'].into_iter().flat_map(|letter| {
            let (word, cuts) = (letter.to_string().repeat(cuts.reach), &cuts);
            let word = [&*word; 2].join(" ");
            [(" ", 0), ("\n", 0), ("\n", 1), (".", 0)].map(|(between, past)| {
                cuts.check(Sides { text: [&word, between, &word].concat(), at: word.len() + past })
            })
        });
        let first = outcomes.next().unwrap_or(Ok(()));
        first.or_else(|reason| outcomes.find(Result::is_ok).unwrap_or(Err(reason)))?;
        drop(outcomes);
        Ok(cuts)
    }

    /// The first cut after `from`.
    pub(crate) fn next(&self, text: &str, from: usize) -> Option<Cut> {
        let from = (from..text.len()).find(|&at| text.is_char_boundary(at))?;
        let mut chars = text[from..].char_indices();
        let mut before = chars.next()?.1;
        chars.find_map(|(at, after)| {
            self.between(text, from + at, std::mem::replace(&mut before, after), after)
        })
    }

    /// The last cut in `text`.
    pub(crate) fn last(&self, text: &str) -> Option<Cut> {
        let mut chars = text.char_indices().rev();
        let mut after = chars.next()?;
        chars.find_map(|before| {
            let (at, after) = std::mem::replace(&mut after, before);
            self.between(text, at, before.1, after)
        })
    }

    /// The cut at `at`, if there is one. Only the likely places are tried: a word's two ends, and a line's.
    #[inline]
    fn between(&self, text: &str, at: usize, before: char, after: char) -> Option<Cut> {
        let is_likely = match (before.is_whitespace(), after.is_whitespace()) {
            (true, after_is_blank) => before == '\n' && !after_is_blank,
            (false, true) => true,
            (false, false) => is_plain_letter(before) != is_plain_letter(after),
        };
        if is_likely { self.around(text, at) } else { None }
    }

    fn around(&self, text: &str, at: usize) -> Option<Cut> {
        let word_len = || text[..at].bytes().rev().take(LONGEST_WORD).position(|byte| byte == b' ');
        let start = if self.whole_word { at - word_len()? } else { at };
        let (context, _) = text[..start].char_indices().nth_back(self.reach - 1)?;
        let (last_at, last) = text[at..].char_indices().nth(self.reach - 1)?;
        let sides =
            Sides { text: text[context..at + last_at + last.len_utf8()].to_owned(), at: at - context };
        self.check(sides).ok().map(|()| Cut { context, at })
    }

    fn check(&self, mut sides: Sides) -> Result<(), Reason> {
        for check in &self.checks {
            let (before, after) = sides.pair().ok_or("a normalizer deletes the text around a cut")?;
            match check {
                Check::Added(edges) if edges.may_touch(&sides, before, after) => {
                    return Err("added tokens may cross any cut");
                }
                Check::Added(_) => {}
                Check::Rewrite(normalizer, scope) => {
                    sides =
                        sides.rewritten(normalizer, scope).ok_or("a normalizer may read across any cut")?;
                }
                Check::Split(splitter) => match splitter.boundary(Some(before), Some(after)) {
                    Boundary::Cut => return Ok(()),
                    Boundary::Joined => {}
                    _ => return Err("a splitter doesn't promise where it cuts"),
                },
                Check::Model(word_end) => {
                    let word_end =
                        word_end.as_ref().filter(|&&(marker, _)| after == marker && before != marker);
                    return word_end
                        .filter(|(_, ends_word)| ends_word(before))
                        .map(drop)
                        .ok_or("tokens may cross any cut");
                }
            }
        }
        Err("the model's ties depend on all the text before")
    }
}

/// Whether what a stage makes of a character can depend on the next one, on either side.
fn reads_neighbours(scope: &Scope) -> bool {
    matches!(scope, Scope::Combining | Scope::Grapheme | Scope::Spacing | Scope::Word)
}

impl Sides {
    fn pair(&self) -> Option<(char, char)> {
        self.text[..self.at].chars().next_back().zip(self.text[self.at..].chars().next())
    }

    /// What is known to stand on the two sides after a normalizer, if it doesn't read across the place.
    fn rewritten(self, normalizer: &Normalizer, scope: &Scope) -> Option<Self> {
        let (before, after) = self.pair()?;
        let (left, right) = self.text.split_at(self.at);
        let ends_word = || self.text.chars().all(is_plain) && after == ' ' && is_plain_letter(before);
        let is_safe = match scope {
            Scope::Literal(text) => {
                text.chars().nth(1).is_none() || !self.text.contains(|c| text.contains(c))
            }
            Scope::Char | Scope::Combining | Scope::Grapheme => self.text.chars().all(is_plain),
            Scope::Spacing => ends_word(),
            Scope::Word => ends_word() && left.contains(' '),
            _ => false,
        };
        let new_left = is_safe.then(|| normalizer.normalize(left))?.ok()?;
        let all = normalizer.normalize(&self.text).ok()?;
        let (mut new_left, mut new_right) = (&*new_left, all.strip_prefix(&*new_left)?);
        if reads_neighbours(scope) {
            // The outermost character of each side has a neighbour that we don't know: an `e` may yet become `é`.
            let sure = |old: &str, new: &str| old.chars().count().min(new.chars().count()).checked_sub(2);
            new_left = &new_left[new_left.char_indices().nth_back(sure(left, new_left)?)?.0..];
            new_right = &new_right[..new_right.char_indices().nth(sure(right, new_right)? + 1)?.0];
        }
        Some(Self { text: [new_left, new_right].concat(), at: new_left.len() })
    }
}

/// The characters by which some added tokens could reach a place.
struct TokenEdges {
    firsts: AHashSet<char>,
    lasts: AHashSet<char>,
    /// The neighbours inside a token.
    pairs: AHashSet<(char, char)>,
}

impl TokenEdges {
    fn new(matcher: &Matcher) -> Result<Self, Reason> {
        let texts = || matcher.tokens.iter().map(|token| token.content.chars());
        if texts().any(|text| text.as_str().is_empty()) {
            return Err("an added token normalizes to nothing, and so matches anywhere");
        }
        Ok(Self {
            firsts: texts().filter_map(|mut text| text.next()).collect(),
            lasts: texts().filter_map(|mut text| text.next_back()).collect(),
            pairs: texts().flat_map(|text| text.clone().zip(text.skip(1))).collect(),
        })
    }

    /// A token must not cross the place, and must not end in the context, where the second side would miss that a new
    /// gap has begun. One that takes the whitespace beside it must not reach the place through that either.
    fn may_touch(&self, sides: &Sides, before: char, after: char) -> bool {
        let left = &sides.text[..sides.at];
        let through_whitespace =
            || left.trim().is_empty() || after.is_whitespace() || self.firsts.contains(&after);
        self.pairs.contains(&(before, after))
            || left.contains(|c| self.lasts.contains(&c))
            || before.is_whitespace() && !self.firsts.is_empty() && through_whitespace()
    }
}
