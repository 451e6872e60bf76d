//! The sink that divides its text into words, looks them up in the cache, and runs the later stages only on a miss.

use tok_pretokenize::{Ranges, Splitter};

use super::ascii::AsciiTable;
use super::caches::BLOCK;
use super::isolation::Isolation;
use super::stage::Stage;
use super::strategy::{Guarded, Strategy};
use super::walk::{Frame, Place, Sink, Walk};
use crate::Error;
use crate::cache::{Block, Cache, MAX_WORD, pack_span};
use crate::output::Output;

/// What a word is, and what happens to one that isn't cached.
pub(super) struct WordPlan {
    /// Its pieces are the words.
    pub(super) finder: Splitter,
    pub(super) isolation: Isolation,
    /// The stages between a word and the model. None of them depends on where the word stands.
    pub(super) behind: Vec<Stage>,
    pub(super) ascii: Option<AsciiTable>,
}

impl WordPlan {
    /// Whether added tokens are matched behind the cache. All the stages are then behind it.
    pub(super) fn matches_added(&self) -> bool {
        self.behind.iter().any(|stage| matches!(stage, Stage::Added))
    }
}

/// A strategy that can work behind the cache.
pub(super) trait WordStrategy<const SPANS: bool>: Strategy<SPANS> {
    /// A new text is about to be divided into words.
    fn start(&mut self) {}

    /// Whether a long word is so unlikely to come again, and so quick to encode, that it isn't worth keeping.
    fn is_rare(&self, _word: &[u8]) -> bool {
        false
    }

    /// Fills in any of the block's missing words ahead of their turn.
    fn fill(&mut self, missed: Missed<'_>, frames: &mut [Frame], place: &mut Place<'_>);

    /// Appends the cached tokens of the block's words from `at` on. Returns the first word that it can't do so for.
    fn copy(&mut self, cache: &Cache, block: Block<'_>, at: usize, out: &mut Output) -> usize;
}

/// The words of a block that the cache doesn't have, one of each.
pub(super) struct Missed<'a> {
    pub(super) plan: &'a WordPlan,
    pub(super) cache: &'a mut Cache,
    pub(super) block: Block<'a>,
    pub(super) words: &'a [usize],
}

/// Working memory for looking words up.
#[derive(Default)]
pub(super) struct WordScratch {
    missing: Vec<usize>,
    values: Vec<u32>,
}

pub(super) struct CachedWords<'a, S> {
    pub(super) ranges: &'a mut Ranges,
    pub(super) blocks: Blocks<'a, S>,
}

/// Encodes one block of words after another.
pub(super) struct Blocks<'a, S> {
    pub(super) plan: &'a WordPlan,
    pub(super) cache: &'a mut Cache,
    pub(super) model: Guarded<'a, S>,
    /// One for each stage behind the cache.
    pub(super) frames: &'a mut [Frame],
    pub(super) scratch: &'a mut WordScratch,
}

impl<S: WordStrategy<SPANS>, const SPANS: bool> Sink<SPANS> for CachedWords<'_, S> {
    fn take(&mut self, text: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        let Self { ranges, blocks } = self;
        blocks.model.strategy.start();
        let (first, mut at) = (out.ids.len(), 0);
        while at < text.len() {
            at = blocks.plan.finder.split_block(text, at, ranges)?;
            let (mut starts, mut ends) = (ranges.starts(), ranges.ends());
            while !starts.is_empty() {
                let len = starts.len().min(BLOCK);
                let encoded =
                    blocks.encode(Block { text, starts: &starts[..len], ends: &ends[..len] }, place, out)?;
                let done = len + starts[len..].iter().take_while(|&&start| start < encoded).count();
                (starts, ends, at) = (&starts[done..], &ends[done..], at.max(encoded));
            }
        }
        // These words are only stretches of the model's one piece.
        if SPANS && matches!(blocks.plan.isolation, Isolation::WordEnd { .. }) {
            out.words[first..].iter_mut().skip(1).for_each(|starts_word| *starts_word = 0);
        }
        Ok(())
    }
}

impl<S> Blocks<'_, S> {
    /// Appends the tokens of a block. A word that can't be encoded on its own takes later text with it, perhaps
    /// from beyond the block, and the result is how far any such word got.
    #[inline]
    fn encode<const SPANS: bool>(
        &mut self,
        block: Block<'_>,
        place: &mut Place<'_>,
        out: &mut Output,
    ) -> Result<usize, Error>
    where
        S: WordStrategy<SPANS>,
    {
        self.cache.look_up(block, |word| self.model.strategy.is_rare(word), &mut self.scratch.missing);
        if !self.scratch.missing.is_empty() {
            let missed = Missed { plan: self.plan, cache: self.cache, block, words: &self.scratch.missing };
            self.model.strategy.fill(missed, self.frames, place);
        }
        let (mut at, mut encoded) = (0, 0);
        loop {
            at = self.model.strategy.copy(self.cache, block, at, out);
            if at == block.starts.len() {
                return Ok(encoded);
            }
            encoded = self.encode_in_turn(block, at, place, out)?;
            at += 1 + block.starts[at + 1..].iter().take_while(|&&start| start < encoded).count();
        }
    }

    /// Runs a word that is still missing through the stages, caches it if it may, and returns where the text that it
    /// took ends.
    fn encode_in_turn<const SPANS: bool>(
        &mut self,
        block: Block<'_>,
        at: usize,
        place: &mut Place<'_>,
        out: &mut Output,
    ) -> Result<usize, Error>
    where
        S: WordStrategy<SPANS>,
    {
        let (word, first, WordPlan { isolation, behind, .. }) = (block.range(at), out.ids.len(), self.plan);
        let is_isolated = isolation.holds(&block.text[word.clone()]);
        let stretch = if is_isolated { word.clone() } else { isolation.stretch(block.text, word.clone()) };
        self.model.cacheable = is_isolated && word.len() <= MAX_WORD;
        Walk { place, sink: &mut self.model, out }.range(
            behind,
            self.frames,
            block.text,
            stretch.clone(),
            0,
        )?;
        if !self.model.cacheable || self.cache.values(at, |_| ()).is_some() {
            return Ok(stretch.end);
        }
        if SPANS {
            let tokens = out.ids[first..].iter().zip(&out.spans[first..]).zip(&out.words[first..]);
            let values = &mut self.scratch.values;
            values.clear();
            for ((&id, span), &starts_word) in tokens {
                values.extend([id, pack_span(span.start - word.start..span.end - word.start, starts_word)]);
            }
            self.cache.fill(block, at, values);
        } else {
            self.cache.fill(block, at, &out.ids[first..]);
        }
        Ok(stretch.end)
    }
}
