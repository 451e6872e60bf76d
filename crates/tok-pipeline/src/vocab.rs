//! Adapting a vocabulary: how a corpus uses it, which tokens serve no text, pruning, and the way back to the old ids.
//!
//! ```
//! use tok_pipeline::train::{self, Config, Kind};
//! use tok_pipeline::vocab::Usage;
//!
//! let old = train::train(Config::new(Kind::ByteBpe), ["low low new new"], &mut train::unwatched)?.tokenizer;
//! let mut usage = Usage::new(&old);
//! usage.add(&["low low"])?;
//! let new = usage.prune(None)?;
//! assert!(new.vocab_size() < old.vocab_size());
//! let old_ids = new.old_ids(&old)?;
//! assert_eq!(old_ids[new.encode("low")?[0] as usize], old.encode("low")?);
//! # Ok::<(), tok_pipeline::Error>(())
//! ```
//!
//! [`train::Kind::Extend`](crate::train::Kind::Extend) grows one.

mod old_ids;
mod prune;
mod shape;
mod unreachable;

pub(crate) use self::shape::{Affixes, byte_of};
use crate::{EncodeOptions, Error, Tokenizer};

/// How some texts use a tokenizer's tokens, without the template.
#[derive(Clone, Debug)]
pub struct Usage {
    tokenizer: Tokenizer,
    counts: Vec<u64>,
    bytes: u64,
    words: u64,
}

/// The totals of a [`Usage`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The bytes of the texts.
    pub bytes: u64,
    /// Their runs of characters between whitespace.
    pub words: u64,
    /// Their tokens.
    pub tokens: u64,
    /// How many of those are the unknown token.
    pub unknown: u64,
    /// How many are fallback bytes, or in a byte-level model hold part of a character.
    pub fallback: u64,
    /// How many different tokens occur.
    pub used: usize,
}

impl Usage {
    /// With no text counted yet.
    pub fn new(tokenizer: &Tokenizer) -> Self {
        Self { tokenizer: tokenizer.clone(), counts: vec![0; tokenizer.vocab_size()], bytes: 0, words: 0 }
    }

    /// Counts more texts, on rayon's current thread pool.
    ///
    /// # Errors
    /// As for [`Tokenizer::encode_batch`]. None of these texts is then counted.
    pub fn add<S: AsRef<str> + Sync>(&mut self, texts: &[S]) -> Result<(), Error> {
        let (mut ids, options) = (Vec::new(), EncodeOptions::new().add_special_tokens(false));
        let (encoded, words) = rayon::join(
            || self.tokenizer.encode_batch_into(texts, &options, &mut ids, &mut Vec::new()),
            || texts.iter().map(|text| text.as_ref().split_whitespace().count() as u64).sum::<u64>(),
        );
        encoded?;
        ids.into_iter().for_each(|id| self.counts[id as usize] += 1);
        self.bytes += texts.iter().map(|text| text.as_ref().len() as u64).sum::<u64>();
        self.words += words;
        Ok(())
    }

    /// How often each id occurs.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The figures by which to compare tokenizers.
    pub fn totals(&self) -> Totals {
        let (model, mut totals) = (&self.tokenizer.spec().model, Totals::default());
        let unknown = model.unknown();
        for (id, &count) in (0..).zip(&self.counts).filter(|(_, count)| **count > 0) {
            let is_part = self.tokenizer.token_bytes(id).is_some_and(|bytes| str::from_utf8(bytes).is_err());
            totals.fallback += count * u64::from(is_part || byte_of(model, id).is_some());
            totals.unknown += count * u64::from(Some(id) == unknown);
            (totals.tokens, totals.used) = (totals.tokens + count, totals.used + 1);
        }
        Totals { bytes: self.bytes, words: self.words, ..totals }
    }
}
