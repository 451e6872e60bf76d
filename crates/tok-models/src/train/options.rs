//! The options that all trainers share.

use crate::{Error, Vocab};

/// What to learn. A trainer ignores the options that it has no use for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The number of ids, reserved tokens included. Unigram needs it. Without it or `max_merges`, merging goes on
    /// until no pair repeats, and WordLevel takes every word.
    pub vocab_size: Option<usize>,
    /// A corpus that can't fill `vocab_size` gives a smaller vocabulary, and not an error.
    pub allow_smaller: bool,
    /// Stop after this many merges.
    pub max_merges: Option<usize>,
    /// Tokens that take the first ids, such as special tokens. Nothing that is learned spells one of them.
    pub reserved: Vec<String>,
    /// For [`extend_bpe`](super::extend_bpe): the model's end-of-word suffix, which no new token may have as text.
    pub extended_suffix: String,
    /// The fewest occurrences that make a pair, a seed or a word into a token. The default is 2 for Unigram and for
    /// merging with no other limit, and otherwise 1.
    pub min_frequency: Option<u64>,
    /// The most characters in a learned token, or bytes in BPE over bytes. A prefix or a glued suffix doesn't count.
    /// For Unigram the default is 16 and the most is 64.
    pub max_token_length: Option<usize>,
    /// Characters that get a token even if the corpus lacks them.
    pub initial_alphabet: Vec<char>,
    /// The share of the corpus that the alphabet must cover. The rarest characters beyond it get no token.
    /// By default all get one.
    pub coverage: Option<f64>,
    /// Which of two equally good pairs merges first.
    pub ties: Ties,
    /// Run the textbook algorithm, which gives the same result far more slowly.
    pub plain: bool,
    /// The most bytes for a trainer's tables, besides the words and the vocabulary. Past it, the trainer stops with
    /// [`Error::OverMemory`], at the same point on any machine with 64-bit addresses.
    pub max_memory: Option<usize>,
}

impl Options {
    /// Checks the options before there is a corpus. Each trainer starts with this.
    ///
    /// # Errors
    /// If no corpus could satisfy them.
    pub fn check(&self) -> Result<(), Error> {
        let limit = Vocab::MAX_ID as usize + 1;
        let mut seen = ahash::AHashSet::new();
        let fault = if let Some(size) = self.vocab_size.filter(|&size| size > limit) {
            format!("a vocabulary of {size} is too large: the size can be at most {limit}")
        } else if let Some(coverage) = self.coverage.filter(|&share| !(share > 0.0 && share <= 1.0)) {
            format!("the character coverage is {coverage}, and must be above 0 and at most 1")
        } else if self.max_token_length == Some(0) {
            "the maximum token length must be at least 1".into()
        } else if self.reserved.iter().any(String::is_empty) {
            "a special token is empty".into()
        } else if let Some(token) = self.reserved.iter().find(|&token| !seen.insert(token)) {
            format!("the special token {token:?} is given twice")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }

    /// How many tokens may be learned on top of those that a vocabulary starts with.
    pub(super) fn room(&self, reserved: usize, alphabet: usize) -> Result<usize, Error> {
        let asked = self.vocab_size.unwrap_or(Vocab::MAX_ID as usize + 1);
        asked.checked_sub(reserved + alphabet).ok_or(Error::VocabTooSmall { asked, reserved, alphabet })
    }

    /// Checks what a trainer holds, or is about to.
    pub(super) fn afford(&self, needed: usize) -> Result<(), Error> {
        self.max_memory
            .filter(|&limit| needed > limit)
            .map_or(Ok(()), |limit| Err(Error::OverMemory { needed, limit }))
    }

    /// Checks the size at which the corpus ran out.
    pub(super) fn accept(&self, most: usize) -> Result<(), Error> {
        match self.vocab_size {
            Some(asked) if most < asked && !self.allow_smaller => Err(Error::VocabTooLarge { asked, most }),
            _ => Ok(()),
        }
    }
}

/// Which of two equally good pairs merges first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ties {
    /// The one that comes first in the words, as they are merged so far.
    #[default]
    FirstSeen,
    /// The one with the lower ids, as in tokenizers.
    LowestIds,
}
