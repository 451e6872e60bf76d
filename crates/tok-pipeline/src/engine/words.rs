//! The stages that look words up in the cache, and run the rest of the pipeline only on a miss.

use std::sync::Arc;

use tok_pretokenize::{Scanner, Splitter};

use super::AnyModel;
use super::misses::Misses;
use super::plan::Border;
use super::run::{Frame, Run};
use super::stage::Stage;
use crate::Error;
use crate::cache::{Block, Board, Cache, MAX_WORD, pack_span};

/// How many words are looked up together. The more there are, the more misses share each wait for memory.
pub(super) const BLOCK: usize = 1024;

/// A stage's caches: for ids alone, and for ids with spans.
#[derive(Default)]
pub(super) struct Caches([Option<Box<Cache>>; 2]);

impl Caches {
    #[inline]
    pub(super) fn get<const SPANS: bool>(&mut self, shared: &Shared, level: Level) -> &mut Cache {
        self.0[usize::from(SPANS)].get_or_insert_with(|| {
            Box::new(Cache::new(
                shared.cache_bytes / 2,
                shared.boards[level as usize][usize::from(SPANS)].clone(),
            ))
        })
    }
}

/// A pipeline has two stages with caches at most.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Words,
    Parts,
}

/// What all of a tokenizer's caches have in common.
#[derive(Default)]
pub(crate) struct Shared {
    /// For the two levels together.
    pub(crate) cache_bytes: usize,
    /// By level, and by whether there are spans.
    boards: [[Arc<Board>; 2]; 2],
}

impl Shared {
    pub(crate) fn new(cache_bytes: usize) -> Self {
        Self { cache_bytes, ..Self::default() }
    }
}

/// What comes after a cache.
#[derive(Clone, Copy)]
pub(super) struct Behind<'a> {
    pub(super) border: &'a Border,
    pub(super) stages: &'a [Stage],
}

impl<const SPANS: bool> Run<'_, '_, SPANS> {
    pub(super) fn scan_cached(
        &mut self,
        scanner: &Scanner,
        behind: Behind<'_>,
        frame: &mut Frame,
        deeper: &mut [Frame],
        text: &str,
    ) -> Result<(), Error> {
        let cuts_one_piece = matches!(behind.border, Border::Marker(_));
        let has_running_sum =
            matches!(&*self.engine.model, AnyModel::Unigram(unigram) if unigram.has_running_sum());
        self.sum = (cuts_one_piece && has_running_sum).then_some(0.0);

        let (spans, cache) =
            (frame.spans.get_or_insert_default(), frame.caches.get::<SPANS>(self.shared, Level::Words));
        let (first, mut at) = (self.out.ids.len(), 0);
        while at < text.len() {
            let scanned = scanner.scan(text, at, spans);
            let block = Block { text, starts: spans.starts(), ends: spans.ends() };
            at = scanned.max(self.cached(block, behind, cache, &mut frame.misses, deeper)?);
        }
        if SPANS && cuts_one_piece {
            self.out.words[first..].iter_mut().skip(1).for_each(|starts_word| *starts_word = 0);
        }
        Ok(())
    }

    pub(super) fn split_cached(
        &mut self,
        splitter: &Splitter,
        stages: &[Stage],
        frame: &mut Frame,
        deeper: &mut [Frame],
        text: &str,
    ) -> Result<(), Error> {
        frame.pieces.clear();
        splitter.split_into(text, &mut frame.pieces)?;
        let (behind, cache) = (
            Behind { border: &Border::Always, stages },
            frame.caches.get::<SPANS>(self.shared, Level::Words),
        );
        for pieces in frame.pieces.chunks(BLOCK) {
            frame.cuts.clear();
            frame
                .cuts
                .extend(pieces.iter().map(|piece| piece.start).chain(pieces.iter().map(|piece| piece.end)));
            let (starts, ends) = frame.cuts.split_at(pieces.len());
            self.cached(Block { text, starts, ends }, behind, cache, &mut frame.misses, deeper)?;
        }
        Ok(())
    }

    /// Appends the tokens of a block. A word that can't be encoded on its own takes later text with it, perhaps
    /// from beyond the block, and the result is how far any such word got.
    fn cached(
        &mut self,
        block: Block<'_>,
        behind: Behind<'_>,
        cache: &mut Cache,
        misses: &mut Misses,
        deeper: &mut [Frame],
    ) -> Result<usize, Error> {
        cache.look_up(block, &mut misses.missing);
        if !misses.missing.is_empty() && self.sum.is_none() {
            self.fill_words(block, behind, cache, misses, deeper);
        }
        let (mut at, mut encoded) = (0, 0);
        loop {
            at = match self.sum {
                None => cache.copy::<SPANS>(block, at, self.out),
                Some(_) => self.copy_adding_up(block, at, cache),
            };
            if at == block.starts.len() {
                return Ok(encoded);
            }
            // What is still missing goes through the stages, in its turn.
            let (word, first, uncacheable) = (block.range(at), self.out.ids.len(), self.uncacheable);
            let holds = behind.border.holds(&block.text[word.clone()], behind.stages)?;
            let stretch = if holds { word.clone() } else { behind.border.stretch(block.text, word.clone()) };
            encoded = stretch.end;
            self.piece(behind.stages, deeper, block.text, stretch, 0)?;
            if holds
                && self.uncacheable == uncacheable
                && word.len() <= MAX_WORD
                && cache.values(at, |_| ()).is_none()
            {
                self.remember(block, at, first, cache);
            }
            at += 1;
            while block.starts.get(at).is_some_and(|&start| start < encoded) {
                at += 1;
            }
        }
    }

    /// [`Cache::copy`] that keeps SentencePiece's running sum, and also stops at a word that the sum might change.
    fn copy_adding_up(&mut self, block: Block<'_>, from: usize, cache: &Cache) -> usize {
        let (AnyModel::Unigram(unigram), Some(sum)) = (&*self.engine.model, &mut self.sum) else {
            return from;
        };
        let mut copy = |at: usize, values: &[u32]| {
            let ids = values.iter().copied().step_by(1 + usize::from(SPANS));
            // Escaping makes a word at most three times as long.
            *sum = unigram.sum_after(*sum, ids, 3 * block.range(at).len())?;
            self.out.extend_from_values::<SPANS>(values, block.starts[at]);
            Some(())
        };
        let stops = |&at: &usize| cache.values(at, |values| copy(at, values)).flatten().is_none();
        (from..block.starts.len()).find(stops).unwrap_or(block.starts.len())
    }

    /// Caches the tokens from `first` on as those of one of the block's words.
    fn remember(&mut self, block: Block<'_>, at: usize, first: usize, cache: &mut Cache) {
        if !SPANS {
            return cache.fill(block, at, &self.out.ids[first..]);
        }
        let (values, start) = (&mut self.scratch.values, block.starts[at]);
        values.clear();
        for at in first..self.out.ids.len() {
            let span = &self.out.spans[at];
            values.extend([
                self.out.ids[at],
                pack_span(span.start - start..span.end - start, self.out.words[at]),
            ]);
        }
        cache.fill(block, at, values);
    }
}
