//! The second cache, for the parts of a piece between borders that no token crosses.
//!
//! A run of ideographs, or a word with the punctuation around it, seldom comes twice. Its parts do.

use std::ops::Range;

use tok_models::{Bpe, Model};

use super::AnyModel;
use super::misses::{Misses, to_values};
use super::run::{Frame, ModelScratch, Run};
use super::words::{BLOCK, Level};
use crate::Error;
use crate::cache::{Block, Cache};

/// A piece up to this long is looked up as a part even if it has no cuts, where pieces have punctuation in them.
const SHORT: usize = 15;

/// Whether a piece that a splitter has made is worth cutting: it is long, or has characters of three bytes or more.
#[inline]
fn wants_cuts(piece: &str) -> bool {
    piece.len() > 31
        || piece.len() > 11 && after_lead(piece).iter().fold(0, |most, &byte| most.max(byte)) >= 0xE0
}

/// A marker or a quotation mark may lead any word.
#[inline]
fn after_lead(piece: &str) -> &[u8] {
    piece.as_bytes().get(3..).unwrap_or_default()
}

impl<const SPANS: bool> Run<'_, '_, SPANS> {
    /// If a piece of `text` is best looked up in parts, appends where each starts.
    #[inline]
    pub(super) fn cut(&self, text: &str, range: Range<usize>, starts: &mut Vec<usize>) -> bool {
        let (piece, first) = (&text[range.clone()], starts.len());
        let has_punctuation = match &*self.engine.model {
            AnyModel::Bpe(bpe) if self.engine.unsplit || wants_cuts(piece) => {
                starts.push(range.start);
                bpe.cuts(piece, range.start, starts);
                self.engine.unsplit
            }
            // In other scripts the parts are mostly single characters, or as rare as the piece.
            AnyModel::Unigram(unigram) if !unigram.has_running_sum() && after_lead(piece).is_ascii() => {
                starts.push(range.start);
                unigram.cuts(piece, range.start, starts);
                true
            }
            _ => return false,
        };
        let in_parts = (starts.len() > first + 1) | has_punctuation & (piece.len() <= SHORT);
        starts.truncate(if in_parts { starts.len() } else { first });
        in_parts
    }

    /// Looks a block of parts up, and fills in as many of the missing ones as it can.
    pub(super) fn look_up_parts(&mut self, block: Block<'_>, cache: &mut Cache, misses: &mut Misses) {
        let (Misses { missing, uncut, .. }, ModelScratch { model, tokens, values }) =
            (misses, &mut *self.scratch);
        cache.look_up(block, missing);
        if let AnyModel::Unigram(unigram) = &*self.engine.model {
            for &at in &*missing {
                let part = &block.text[block.range(at)];
                tokens.clear();
                values.clear();
                if unigram.tokenize_part(part, model, tokens)
                    && to_values::<SPANS>(self.engine, part, tokens, 0, values)
                {
                    cache.fill(block, at, values);
                }
            }
            return;
        }
        uncut.ranges.clear();
        uncut.ranges.extend(missing.iter().map(|&at| block.range(at)));
        uncut.fill(&self.engine.model, block.text, true, model);
        for (&at, tokens) in missing.iter().zip((0..).map_while(|at| uncut.get(at))) {
            values.clear();
            if to_values::<SPANS>(self.engine, block.text, tokens, block.starts[at], values) {
                cache.fill(block, at, values);
            }
        }
    }

    /// Appends the tokens of one piece of any length.
    pub(super) fn bpe(&mut self, bpe: &Bpe, frame: &mut Frame, piece: &str) -> Result<(), Error> {
        let Frame { cuts, caches, misses, .. } = frame;
        cuts.clear();
        if !self.cut(piece, 0..piece.len(), cuts) {
            self.scratch.tokens.clear();
            bpe.tokenize(piece, &mut self.scratch.model, &mut self.scratch.tokens)?;
            self.emit(piece);
            return Ok(());
        }
        cuts.push(piece.len());
        let cache = caches.get::<SPANS>(self.shared, Level::Parts);
        for (starts, ends) in cuts[..cuts.len() - 1].chunks(BLOCK).zip(cuts[1..].chunks(BLOCK)) {
            let block = Block { text: piece, starts, ends };
            self.look_up_parts(block, cache, misses);
            let mut at = cache.copy::<SPANS>(block, 0, self.out);
            while at < starts.len() {
                let (part, first) = (&piece[block.range(at)], self.out.ids.len());
                self.scratch.tokens.clear();
                bpe.merge(part, &mut self.scratch.model, &mut self.scratch.tokens);
                self.emit(part);
                self.shift(first, starts[at]);
                at = cache.copy::<SPANS>(block, at + 1, self.out);
            }
        }
        Ok(())
    }
}
