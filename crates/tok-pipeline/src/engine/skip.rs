//! Gets quickly to the first place where an added token may start. The automaton's own guess is a byte or two that it
//! takes to be rare, which in some scripts they are not.

use std::collections::BTreeSet;

use aho_corasick::packed;

pub(super) enum Skip {
    /// A vector search for the tokens' first three bytes.
    Prefixes(packed::Searcher),
    /// For more of those than that takes, or a processor that it has no code for.
    FirstBytes(Box<[bool; 256]>),
}

impl Skip {
    pub(super) fn new<'a>(tokens: impl Iterator<Item = &'a [u8]>) -> Self {
        let starts = tokens.map(|token| &token[..token.len().min(3)]);
        let prefixes: BTreeSet<&[u8]> = starts.filter(|start| !start.is_empty()).collect();
        packed::Searcher::new(&prefixes).map(Self::Prefixes).unwrap_or_else(|| {
            let mut is_first = Box::new([false; 256]);
            prefixes.iter().for_each(|prefix| is_first[usize::from(prefix[0])] = true);
            Self::FirstBytes(is_first)
        })
    }

    /// No token starts in this many of `bytes`.
    #[inline]
    pub(super) fn over(&self, bytes: &[u8]) -> usize {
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
