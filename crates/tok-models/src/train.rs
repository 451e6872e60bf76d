//! Learns a vocabulary from [`WordCounts`]. The result depends only on the words, their order and the options.
//!
//! ```
//! use tok_models::BpeOptions;
//! use tok_models::train::{self, Options, WordCounts};
//!
//! let words = WordCounts::from_iter([("low", 5), ("lower", 2), ("newest", 6), ("widest", 3)]);
//! let mut options = Options::default();
//! options.max_merges = Some(2);
//! let (vocab, merges) = train::bpe(&words, &BpeOptions::default(), &options, &mut train::unwatched)?;
//! assert_eq!(vocab.token(merges[1].result), Some(&b"est"[..]));
//! # Ok::<(), tok_models::Error>(())
//! ```

mod alphabet;
mod bpe;
mod counts;
mod unigram;

use std::cmp::Reverse;
use std::ops::ControlFlow;

pub use self::bpe::{Criterion, Ties, bpe, extend_bpe, wordpiece};
pub use self::counts::{Dropped, WordCounts};
pub use self::unigram::unigram;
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
    fn room(&self, reserved: usize, alphabet: usize) -> Result<usize, Error> {
        let asked = self.vocab_size.unwrap_or(Vocab::MAX_ID as usize + 1);
        asked.checked_sub(reserved + alphabet).ok_or(Error::VocabTooSmall { asked, reserved, alphabet })
    }

    /// Checks the size at which the corpus ran out.
    fn accept(&self, most: usize) -> Result<(), Error> {
        match self.vocab_size {
            Some(asked) if most < asked && !self.allow_smaller => Err(Error::VocabTooLarge { asked, most }),
            _ => Ok(()),
        }
    }
}

/// A stretch of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Counting words, in bytes of text.
    Counting,
    /// Merging pairs, in merges.
    Merging,
    /// Finding Unigram's seed vocabulary, in steps.
    Seeding,
    /// Estimating and pruning Unigram's vocabulary, in rounds.
    Pruning,
}

/// How far training has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is under way.
    pub phase: Phase,
    /// How much of it is done.
    pub done: u64,
    /// How much there is at most, if that is known.
    pub total: Option<u64>,
}

impl Progress {
    /// The progress of counting words, which is the caller's work, for the monitor that the trainer gets too.
    pub fn counting(done: u64, total: Option<u64>) -> Self {
        Self { phase: Phase::Counting, done, total }
    }
}

/// Is told of progress, on the caller's thread. `Break` ends training with [`Error::Cancelled`].
pub type Monitor<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The [`Monitor`] that lets training run.
pub fn unwatched(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn report(monitor: Monitor<'_>, phase: Phase, done: usize, total: Option<usize>) -> Result<(), Error> {
    let progress = Progress { phase, done: done as u64, total: total.map(|total| total as u64) };
    monitor(progress).continue_value().ok_or(Error::Cancelled)
}

/// The reserved tokens, and then the commonest words. Ties go to the word seen first.
pub fn wordlevel(words: &WordCounts, options: &Options) -> Result<Vocab, Error> {
    options.check()?;
    words.check()?;
    let reserved = || options.reserved.iter().map(String::as_str);
    let fits = |&(word, count): &(&str, u64)| {
        count >= options.min_frequency.unwrap_or(1)
            && word.len() <= Vocab::MAX_TOKEN_LEN
            && options.max_token_length.is_none_or(|most| word.chars().count() <= most)
            && reserved().all(|token| token != word)
    };
    let mut ranked: Vec<(&str, u64)> = words.iter().filter(fits).collect();
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    ranked.truncate(options.room(options.reserved.len(), 0)?);
    options.accept(options.reserved.len() + ranked.len())?;
    Vocab::from_tokens(reserved().chain(ranked.iter().map(|&(word, _)| word)))
}
