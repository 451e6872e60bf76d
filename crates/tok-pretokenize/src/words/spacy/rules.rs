//! One language's rules, as data.

use ahash::AHashMap;

use super::affixes::{self, Affixes};
use crate::words::python::Regex;
use crate::words::sieve::Sieve;
use crate::words::trie::Trie;

/// One language's rules for spaCy's algorithm. [`WordTokenizer::spacy`](crate::words::WordTokenizer::spacy) runs them.
///
/// ```
/// let rules = tok_pretokenize::words::Spacy::english();
/// let steps = Vec::from_iter(rules.explain("(don't)")?.into_iter().map(|token| token.step));
/// assert_eq!(steps, ["PREFIX", "SPECIAL-1", "SPECIAL-2", "SUFFIX"]);
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spacy {
    pub(super) prefixes: Affixes,
    pub(super) suffixes: Affixes,
    pub(super) infixes: Affixes,
    pub(super) token_match: Option<Regex>,
    pub(super) urls: Urls,
    /// The lengths of each exception's tokens.
    pub(super) exceptions: AHashMap<Box<str>, Box<[usize]>>,
    pub(super) longest_exception: usize,
    pub(super) exception_sieve: Sieve,
    /// Exceptions as the affix rules alone would cut them, to find those that sit inside a chunk or span several.
    pub(super) phrases: Trie,
}

#[derive(Clone, Debug)]
pub(super) enum Urls {
    None,
    Standard,
    Matching(Regex),
}

impl Spacy {
    pub(super) fn empty() -> Self {
        Self {
            prefixes: Affixes::new(affixes::Side::Prefix),
            suffixes: Affixes::new(affixes::Side::Suffix),
            infixes: Affixes::new(affixes::Side::Infix),
            token_match: None,
            urls: Urls::Standard,
            exceptions: AHashMap::new(),
            longest_exception: 0,
            exception_sieve: Sieve::new(),
            phrases: Trie::new(),
        }
    }
}
