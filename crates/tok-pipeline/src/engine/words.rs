//! The way of a text through the cache of words: divide it, look the words up, tokenize the misses, and copy.

use tok_pretokenize::Ranges;

use super::caches::Caches;
use super::isolation::Isolation;
use super::misses::Misses;
use super::part_caches::Divided;
use super::pieces::{Method, ToModel};
use super::plan::WordPlan;
use super::values::values_of;
use super::walk::{Frame, Place, Sink, Walk, frames_for};
use crate::Error;
use crate::cache::{BLOCK_WORDS, Block, Cache, MAX_WORD};
use crate::output::Output;

/// The sink that has the cache in it. Behind the cache are the plan's remaining stages, and then the model.
pub(super) struct CachedWords<'a, const SPANS: bool> {
    pub(super) plan: &'a WordPlan,
    pub(super) caches: &'a mut Caches,
    pub(super) to_model: ToModel<'a, SPANS>,
    pub(super) scratch: &'a mut WordScratch,
}

/// Working memory for one text's words.
#[derive(Default)]
pub(super) struct WordScratch {
    words: Ranges,
    parts: Divided,
    block: BlockScratch,
}

#[derive(Default)]
struct BlockScratch {
    /// One for each stage behind the cache.
    frames: Vec<Frame>,
    missing: Vec<usize>,
    misses: Misses,
    values: Vec<u32>,
}

impl<const SPANS: bool> Sink<SPANS> for CachedWords<'_, SPANS> {
    fn take(&mut self, text: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        let Self { plan, caches, to_model, scratch } = self;
        if plan.is_summed {
            to_model.method = Method::Summed(0.0);
        }
        let first = out.ids.len();
        let mut position = 0;
        while position < text.len() {
            position = plan.finder.split_block(text, position, &mut scratch.words)?;
            let words = Block { text, starts: scratch.words.starts(), ends: scratch.words.ends() };
            if plan.runs_on {
                to_model.encode_run_on_pieces(words, &mut scratch.parts, place, out)?;
                continue;
            }
            let cache = caches.get::<SPANS>();
            let mut done = 0;
            while done < words.len() {
                let block = words.slice(done..words.len().min(done + BLOCK_WORDS));
                let mut encoder = BlockEncoder { plan, block, cache, to_model, scratch: &mut scratch.block };
                let reached = encoder.encode(place, out)?;
                done = words.first_from(done + block.len(), reached);
                position = position.max(reached);
            }
        }
        // These words are only stretches of the model's one piece.
        if SPANS && matches!(plan.isolation, Isolation::WordEnd { .. }) {
            out.starts_piece[first..].iter_mut().skip(1).for_each(|starts_piece| *starts_piece = 0);
        }
        Ok(())
    }
}

struct BlockEncoder<'a, 'm, const SPANS: bool> {
    plan: &'a WordPlan,
    block: Block<'a>,
    cache: &'a mut Cache,
    to_model: &'a mut ToModel<'m, SPANS>,
    scratch: &'a mut BlockScratch,
}

impl<const SPANS: bool> BlockEncoder<'_, '_, SPANS> {
    /// Appends the tokens of the block. A word that can't be encoded on its own takes later text with it, perhaps
    /// from beyond the block, and the result is how far in the text any such word got.
    #[inline]
    fn encode(&mut self, place: &mut Place<'_>, out: &mut Output) -> Result<usize, Error> {
        let skips_clauses = self.plan.skips_clauses;
        self.cache.look_up(self.block, |word| skips_clauses && is_clause(word), &mut self.scratch.missing);
        // No word's running sum is known ahead of its turn.
        if !self.scratch.missing.is_empty() && !self.plan.is_summed {
            self.tokenize_misses(place);
        }
        let mut at = 0;
        let mut reached = 0;
        loop {
            at = match self.plan.is_summed {
                false => self.cache.copy::<SPANS>(self.block, at, out),
                true => self.copy_and_sum(at, out),
            };
            if at == self.block.len() {
                return Ok(reached);
            }
            reached = self.encode_in_turn(at, place, out)?;
            at = self.block.first_from(at + 1, reached);
        }
    }

    #[inline(never)]
    fn tokenize_misses(&mut self, place: &mut Place<'_>) {
        let BlockScratch { frames, missing, misses, .. } = self.scratch;
        let frames = frames_for(&self.plan.behind, frames);
        misses.find_pieces::<SPANS>(self.plan, self.block, missing, frames, place);
        misses.tokenize(self.plan, self.block, self.to_model, self.cache);
    }

    /// [`Cache::copy`], which also adds each word's scores to the running sum, and stops where that may restart.
    #[inline(never)]
    fn copy_and_sum(&mut self, from: usize, out: &mut Output) -> usize {
        let (Some(model), Method::Summed(sum)) =
            (self.to_model.model.running_sum(), &mut self.to_model.method)
        else {
            return from;
        };
        let block = self.block;
        for at in from..block.len() {
            let copied = self.cache.values(at, |values| {
                let ids = values.iter().copied().step_by(if SPANS { 2 } else { 1 });
                // Writing spaces as markers makes a word at most three times as long.
                *sum = model.sum_after(*sum, ids, 3 * block.range(at).len())?;
                out.push_values::<SPANS>(values, block.starts[at]);
                Some(())
            });
            if copied.flatten().is_none() {
                return at;
            }
        }
        block.len()
    }

    /// Sends a word that is still missing down the general path, and caches it if it may. Returns where the text that
    /// it took ends.
    fn encode_in_turn(&mut self, at: usize, place: &mut Place<'_>, out: &mut Output) -> Result<usize, Error> {
        let WordPlan { isolation, behind, .. } = self.plan;
        let block = self.block;
        let word = block.range(at);
        let is_isolated = isolation.holds(block.word(at));
        let stretch = if is_isolated { word.clone() } else { isolation.stretch(block.text, word.clone()) };

        let first = out.ids.len();
        self.to_model.is_cacheable = is_isolated && word.len() <= MAX_WORD;
        let frames = frames_for(behind, &mut self.scratch.frames);
        Walk { place, sink: self.to_model, out }.range(behind, frames, block.text, stretch.clone(), 0)?;
        if self.to_model.is_cacheable && self.cache.is_missing(at) {
            self.cache.fill(block, at, values_of::<SPANS>(out, first, word.start, &mut self.scratch.values));
        }
        Ok(stretch.end)
    }
}

/// Whether a long word ends in a kana or an ideograph. It is then a whole clause, which seldom comes twice.
#[inline]
fn is_clause(word: &[u8]) -> bool {
    matches!(word, [.., 0xE3..=0xE9, _, _])
}
