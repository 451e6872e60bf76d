//! The strategy for SentencePiece's Unigram behind the cache.
//!
//! SentencePiece adds up scores in `f32` over the whole text, so which of two nearly equal spellings wins depends on the
//! sum so far. The words therefore go strictly in turn, and a cached one still adds its scores.

use tok_models::Unigram;

use super::guard::SpecialGuard;
use super::model::AnyModel;
use super::strategy::{ModelScratch, Strategy};
use super::walk::{Frame, Place};
use super::words::{Missed, WordStrategy};
use crate::Error;
use crate::cache::{Block, Cache, write_values};
use crate::output::Output;

/// It needs words that are stretches of one piece, whose ends no token crosses.
pub(super) struct RunningSum<'a> {
    unigram: &'a Unigram,
    scratch: &'a mut ModelScratch,
    sum: f32,
    before_last_word: f32,
}

impl<'a> RunningSum<'a> {
    pub(super) fn new(unigram: &'a Unigram, scratch: &'a mut ModelScratch) -> Self {
        Self { unigram, scratch, sum: 0.0, before_last_word: 0.0 }
    }
}

impl<const SPANS: bool> Strategy<SPANS> for RunningSum<'_> {
    fn encode(&mut self, word: &str, out: &mut Output) -> Result<bool, Error> {
        let Self { unigram, scratch, sum, before_last_word } = self;
        *before_last_word = *sum;
        scratch
            .emit::<SPANS, _>(word, out, |scratch, tokens| unigram.tokenize_after(word, sum, scratch, tokens))
    }

    fn encode_safely(&mut self, guard: &SpecialGuard, word: &str, out: &mut Output) -> Result<(), Error> {
        let AnyModel::Unigram(unigram) = guard.safe_model()? else {
            unreachable!("the guard's model is of the same kind")
        };
        let mut safely = RunningSum { sum: self.before_last_word, ..RunningSum::new(unigram, self.scratch) };
        Strategy::<SPANS>::encode(&mut safely, word, out)?;
        self.sum = safely.sum;
        Ok(())
    }
}

impl<const SPANS: bool> WordStrategy<SPANS> for RunningSum<'_> {
    fn start(&mut self) {
        self.sum = 0.0;
    }

    /// No word's sum is known ahead of its turn.
    fn fill(&mut self, _: Missed<'_>, _: &mut [Frame], _: &mut Place<'_>) {}

    /// It also stops at a word in which the sum may restart.
    fn copy(&mut self, cache: &Cache, block: Block<'_>, from: usize, out: &mut Output) -> usize {
        let mut copy = |at: usize, values: &[u32]| {
            let ids = values.iter().copied().step_by(1 + usize::from(SPANS));
            // Escaping makes a word at most three times as long.
            self.sum = self.unigram.sum_after(self.sum, ids, 3 * block.range(at).len())?;
            write_values::<SPANS>(values, block.starts[at], out);
            Some(())
        };
        let stops = |&at: &usize| cache.values(at, |values| copy(at, values)).flatten().is_none();
        (from..block.starts.len()).find(stops).unwrap_or(block.starts.len())
    }
}
