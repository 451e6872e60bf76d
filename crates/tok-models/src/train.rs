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
mod options;
mod progress;
mod unigram;

use std::cmp::Reverse;

pub use self::bpe::{Criterion, bpe, bpe_in_alphabet, extend_bpe, wordpiece};
pub use self::counts::{Dropped, WordCounts};
pub use self::options::{Options, Ties};
use self::progress::report;
pub use self::progress::{Monitor, Phase, Progress, unwatched};
pub use self::unigram::unigram;
use crate::{Error, Vocab};

/// The reserved tokens, and then the commonest words. Ties go to the word seen first.
///
/// # Errors
/// If there are no words, or the options can't be met on them.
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
