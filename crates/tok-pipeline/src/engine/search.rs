//! Searches a text for the leftmost of some strings, and the longest of those that start there.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind, packed};
use memchr::memmem;

use crate::{Error, Mode};

pub(super) enum Search {
    Nothing,
    /// The plain twin tries each place in turn. It has the strings by their first byte, longest first, with their numbers.
    Plain(BTreeMap<u8, Vec<(String, usize)>>),
    Fast(Box<Fast>),
}

pub(super) struct Fast {
    automaton: AhoCorasick,
    /// Finds the bytes that every string starts with, if they share some.
    lead: Option<memmem::Finder<'static>>,
    skip: Skip,
}

impl Search {
    /// None of `strings` may be empty. Of two that are the same, the first is found.
    pub(super) fn new(strings: &[&str], mode: Mode) -> Result<Self, Error> {
        if strings.is_empty() {
            return Ok(Self::Nothing);
        }
        if mode == Mode::Reference {
            let mut by_first_byte: BTreeMap<u8, Vec<(String, usize)>> = BTreeMap::new();
            for (number, string) in strings.iter().enumerate() {
                by_first_byte.entry(string.as_bytes()[0]).or_default().push((string.to_string(), number));
            }
            for strings in by_first_byte.values_mut() {
                strings.sort_by_key(|(string, _)| std::cmp::Reverse(string.len()));
            }
            return Ok(Self::Plain(by_first_byte));
        }
        // The skip does the work of its prefilter.
        let automaton =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).prefilter(false).build(strings);
        let automaton =
            automaton.map_err(|error| Error::Spec(format!("the added tokens are too many: {error}")))?;
        let bytes = || strings.iter().map(|string| string.as_bytes());
        let lead =
            bytes().reduce(|lead, other| &lead[..lead.iter().zip(other).take_while(|(a, b)| a == b).count()]);
        let lead = lead.filter(|lead| !lead.is_empty()).map(|lead| memmem::Finder::new(lead).into_owned());
        Ok(Self::Fast(Box::new(Fast { automaton, lead, skip: Skip::new(bytes()) })))
    }

    /// Whether `text` surely has none of the strings. On a short text, this is much quicker than starting a search.
    #[inline]
    pub(super) fn rules_out(&self, text: &str) -> bool {
        let lacks = |lead: &memmem::Finder<'_>| {
            let first = memchr::memchr(lead.needle()[0], text.as_bytes());
            first.is_none_or(|first| lead.find(&text.as_bytes()[first..]).is_none())
        };
        match self {
            Self::Nothing => true,
            Self::Plain(_) => false,
            Self::Fast(fast) => fast.lead.as_ref().is_some_and(lacks),
        }
    }

    #[inline]
    pub(super) fn occurs_in(&self, text: &str) -> bool {
        match self {
            Self::Fast(fast) => fast.automaton.is_match(text),
            _ => self.find(text, 0..text.len()).is_some(),
        }
    }

    /// The number of the string that is found within `range`, and where it is.
    #[inline]
    pub(super) fn find(&self, text: &str, range: Range<usize>) -> Option<(usize, Range<usize>)> {
        let bytes = text.as_bytes().get(range.clone())?;
        match self {
            Self::Nothing => None,
            Self::Plain(by_first_byte) => (0..bytes.len()).find_map(|at| {
                let mut candidates = by_first_byte.get(&bytes[at])?.iter();
                let (string, number) =
                    candidates.find(|(string, _)| bytes[at..].starts_with(string.as_bytes()))?;
                let start = range.start + at;
                Some((*number, start..start + string.len()))
            }),
            Self::Fast(fast) => fast.find(&text.as_bytes()[..range.end], range.start),
        }
    }
}

impl Fast {
    /// The automaton is slow beside the skip, so after a false start it only gets a short stretch.
    #[inline]
    fn find(&self, text: &[u8], mut start: usize) -> Option<(usize, Range<usize>)> {
        let longest = self.automaton.max_pattern_len();
        while start < text.len() {
            start += self.skip.over(&text[start..]);
            // A string that starts before `next` ends within the stretch.
            let next = start + longest;
            let found = self.automaton.find(Input::new(text).range(start..text.len().min(next + longest)));
            if let Some(found) = found.filter(|found| found.start() < next) {
                return Some((found.pattern().as_usize(), found.range()));
            }
            start = next;
        }
        None
    }
}

/// Gets quickly to the first place where a string may start. The automaton's own guess is a byte or two that it takes to be
/// rare, which in some scripts they are not.
enum Skip {
    /// A vector search for the tokens' first three bytes, or for two if that makes them few enough.
    Prefixes(packed::Searcher),
    /// For more of those than that takes, or a processor that it has no code for.
    FirstBytes(Box<[bool; 256]>),
}

impl Skip {
    fn new<'a>(tokens: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let prefixes = |len: usize| -> BTreeSet<&[u8]> {
            tokens
                .clone()
                .filter(|token| !token.is_empty())
                .map(|token| &token[..token.len().min(len)])
                .collect()
        };
        let searcher = [3, 2].into_iter().find_map(|len| packed::Searcher::new(prefixes(len)));
        searcher.map(Self::Prefixes).unwrap_or_else(|| {
            let mut is_first = Box::new([false; 256]);
            prefixes(1).iter().for_each(|prefix| is_first[usize::from(prefix[0])] = true);
            Self::FirstBytes(is_first)
        })
    }

    /// No token starts in this many of `bytes`.
    #[inline]
    fn over(&self, bytes: &[u8]) -> usize {
        match self {
            Self::Prefixes(searcher) => searcher.find(bytes).map_or(bytes.len(), |found| found.start()),
            Self::FirstBytes(is_first) => {
                let has_none = |bytes: &&[u8; 8]| {
                    !bytes.iter().fold(false, |any, &byte| any | is_first[usize::from(byte)])
                };
                let far = bytes.as_chunks().0.iter().take_while(has_none).count() * 8;
                far + bytes[far..].iter().take_while(|&&byte| !is_first[usize::from(byte)]).count()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_false_start_hides_no_string() {
        let strings = ["<ab>", "<abcdef>", "f>>"];
        let [fast, plain] = [Mode::Fast, Mode::Reference].map(|mode| Search::new(&strings, mode).unwrap());
        for (gap, end) in
            (0..30).flat_map(|gap| ["<ab>", "<abcdef>>", "<abcdf>>", "<abcde"].map(|end| (gap, end)))
        {
            let text = format!("<ab{}{end}", "x".repeat(gap));
            assert_eq!(fast.find(&text, 0..text.len()), plain.find(&text, 0..text.len()), "{text}");
        }
    }

    #[test]
    fn it_stops_at_the_first_token() {
        let many: Vec<String> = (0..900).map(|number| format!("{number:03}x")).collect();
        for tokens in [vec!["<｜end｜>", "｜DSML｜", "", "\n"], many.iter().map(String::as_str).collect()]
        {
            let skip = Skip::new(tokens.iter().map(|token| token.as_bytes()));
            for (before, token) in (0..80).zip(tokens.iter().filter(|token| !token.is_empty()).cycle()) {
                let text = "я".repeat(before / 2) + &"a".repeat(before % 2);
                assert_eq!(skip.over(text.as_bytes()), before);
                assert_eq!(skip.over(format!("{text}{token}").as_bytes()), before);
                assert_eq!(skip.over(format!("{text}{token}{text}{token}").as_bytes()), before);
            }
        }
    }
}
