//! What decides how a spec is compiled, and never what it gives.

use tok_models::Merge;

/// Which code a tokenizer runs on. All three give the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Every shortcut that the pipeline and the processor allow.
    #[default]
    Fast,
    /// The same shortcuts, on the instructions that every processor of this architecture has.
    Portable,
    /// No shortcuts: regexes, textbook algorithms and no cache. It is slow, and quadratic on long words.
    Reference,
}

/// Tables that are slow to work out from a spec. A file can store them to load faster, and can do without.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tables {
    /// The merges of a BPE model that has no list of its own.
    pub merges: Option<Vec<Merge>>,
    /// The trie of a Unigram model.
    pub trie: Option<Vec<u8>>,
}
