//! Finds added tokens in text: some in the raw text, and the rest in each normalized stretch between those.

use std::collections::BTreeSet;
use std::ops::Range;

use ahash::AHashMap;
use tok_normalize::Normalizer;
use tok_pretokenize::is_word_char;

use super::search::Search;
use crate::spec::{AddedToken, Spec, Vocab};
use crate::{Error, Mode};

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
    search: Search,
    /// Those that normalize to nothing are last.
    pub(super) tokens: Vec<AddedToken>,
    first_empty: usize,
    longest: usize,
}

impl Added {
    pub(super) fn new(spec: &Spec, normalizers: &[Normalizer], mode: Mode) -> Result<Self, Error> {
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
            Matcher::new(
                tokens.iter().filter(|token| token.normalized == normalized).cloned().collect(),
                mode,
            )
        };
        let raw = matcher(false)?;
        let normalized = matcher(true)?;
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
    fn new(mut tokens: Vec<AddedToken>, mode: Mode) -> Result<Self, Error> {
        tokens.sort_by_key(|token| token.content.is_empty());
        let texts: Vec<&str> =
            tokens.iter().map(|token| &*token.content).filter(|text| !text.is_empty()).collect();
        let longest = texts.iter().map(|text| text.len()).max().unwrap_or(0);
        Ok(Self { search: Search::new(&texts, mode)?, first_empty: texts.len(), longest, tokens })
    }

    /// A matcher for the same tokens but `others`.
    pub(super) fn without(&self, others: &[AddedToken], mode: Mode) -> Result<Self, Error> {
        Self::new(self.tokens.iter().filter(|token| !others.contains(token)).cloned().collect(), mode)
    }

    /// Whether `text` surely has no token.
    #[inline]
    pub(super) fn is_absent(&self, text: &str) -> bool {
        self.first_empty == self.tokens.len() && self.search.rules_out(text)
    }

    /// Whether the text of any token stands in `text`.
    #[inline]
    pub(super) fn occurs_in(&self, text: &str) -> bool {
        self.search.occurs_in(text)
    }

    /// A token that normalizes to nothing matches wherever no other does, as in the reference.
    #[inline]
    fn find(&self, text: &str, range: Range<usize>) -> Option<(&AddedToken, Range<usize>)> {
        let with_token = |(number, found): (usize, Range<usize>)| (&self.tokens[number], found);
        let Some(empty) = self.tokens.get(self.first_empty) else {
            return self.search.find(text, range).map(with_token);
        };
        let start = range.start;
        if start > range.end {
            return None;
        }
        let here = self.search.find(text, start..range.end.min(start + self.longest));
        let here = here.filter(|(_, found)| found.start == start);
        Some(here.map_or((empty, start..start), with_token))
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
        let mut limit = text.len();
        loop {
            let Some((token, range)) = self.find(text, *from..limit) else {
                if limit == text.len() {
                    return None;
                }
                *from = limit.max(*from);
                limit = text.len();
                continue;
            };

            let next_char = text[range.start..].chars().next().map_or(1, char::len_utf8);
            let past = if range.is_empty() { range.end + next_char } else { range.end };
            // A match that reaches into or out of untrusted text must not hide a token in the trusted text.
            match untrusted(token, &range) {
                Some(untrusted) if untrusted.start > range.start => {
                    *from = range.start;
                    limit = untrusted.start;
                }
                Some(untrusted) => *from = past.min(untrusted.end.max(range.start + next_char)),
                None => {
                    *from = past;
                    let in_word = || {
                        text[..range.start].ends_with(is_word_char)
                            || text[range.end..].starts_with(is_word_char)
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
