//! One language's rules, as data.

use ahash::AHashMap;

use super::affixes::{self, Affixes};
use crate::words::python::Regex;
use crate::words::sieve::Sieve;
use crate::words::trie::Trie;

/// One language's rules for spaCy's algorithm. [`WordTokenizer::spacy`](crate::words::WordTokenizer::spacy) runs them.
///
/// ```
/// use tok_pretokenize::words::{Spacy, Step};
///
/// let mut rules = Spacy::english();
/// rules.add_exception(&["gim", "me"])?;
/// let steps: Vec<Step> = rules.explain("(gimme)")?.iter().map(|token| token.step).collect();
/// assert_eq!(steps, [Step::Prefix, Step::Exception(1), Step::Exception(2), Step::Suffix]);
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
