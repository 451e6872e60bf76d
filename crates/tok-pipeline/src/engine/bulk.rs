//! The usual strategy behind the cache: it encodes all the words that a block's lookup missed together.
//!
//! Tokenizing one word is a chain of lookups, each waiting on memory for the one before. Several words' chains
//! overlap. Any word that is out of the ordinary, by an error or a special token for example, is simply left missing,
//! and then goes through the stages in its turn.

use std::ops::Range;

use tok_models::TokenLists;

use super::guard::SpecialGuard;
use super::isolation::Isolation;
use super::model::AnyModel;
use super::parts::{ByParts, to_values};
use super::strategy::Strategy;
use super::walk::{Frame, Place, Sink, Walk};
use super::words::{Missed, WordStrategy};
use crate::Error;
use crate::cache::{Block, Cache, pack_span, unpack_span};
use crate::output::Output;

/// It needs what [`ByParts`] does, since it tokenizes words out of turn.
pub(super) struct InBulk<'a, const SPANS: bool> {
    pub(super) by_parts: ByParts<'a, SPANS>,
    pub(super) scratch: &'a mut BulkScratch,
}

/// Working memory for a block's misses.
#[derive(Default)]
pub(super) struct BulkScratch {
    /// For each word that is taken on, its place in the block and the number of pieces up to its end.
    words: Vec<(usize, usize)>,
    pieces: Collected,
    /// For each piece, the number of parts up to its end. One that is not divided has none.
    parts_to: Vec<usize>,
    part_starts: Vec<usize>,
    part_ends: Vec<usize>,
    /// The other pieces, and their tokens.
    undivided: Vec<Range<usize>>,
    lists: TokenLists,
    values: Vec<u32>,
}

/// A sink that keeps its pieces for later.
#[derive(Default)]
struct Collected {
    text: String,
    /// Of `text`, or of the block's own text where there is no stage behind the cache.
    ranges: Vec<Range<usize>>,
}

impl Sink<false> for Collected {
    #[inline]
    fn take(&mut self, piece: &str, _: &mut Place<'_>, _: &mut Output) -> Result<(), Error> {
        self.ranges.push(self.text.len()..self.text.len() + piece.len());
        self.text.push_str(piece);
        Ok(())
    }
}

impl<const SPANS: bool> Strategy<SPANS> for InBulk<'_, SPANS> {
    fn encode(&mut self, piece: &str, out: &mut Output) -> Result<bool, Error> {
        self.by_parts.encode(piece, out)
    }

    fn encode_safely(&mut self, guard: &SpecialGuard, piece: &str, out: &mut Output) -> Result<(), Error> {
        self.by_parts.encode_safely(guard, piece, out)
    }
}

impl<const SPANS: bool> WordStrategy<SPANS> for InBulk<'_, SPANS> {
    #[inline]
    fn copy(&mut self, cache: &Cache, block: Block<'_>, at: usize, out: &mut Output) -> usize {
        cache.copy::<SPANS>(block, at, out)
    }

    /// One that ends in a kana or an ideograph is a whole clause, and BPE finds its parts in their own cache.
    #[inline]
    fn is_rare(&self, word: &[u8]) -> bool {
        matches!((word, self.by_parts.model), ([.., 0xE3..=0xE9, _, _], AnyModel::Bpe(_)))
    }

    #[inline(never)]
    fn fill(&mut self, missed: Missed<'_>, frames: &mut [Frame], place: &mut Place<'_>) {
        self.find_pieces(&missed, frames, place);
        let (Missed { plan, cache, block, .. }, by_parts) = (missed, &mut self.by_parts);
        let BulkScratch { words, pieces, parts_to, part_starts, part_ends, undivided, lists, values } =
            self.scratch;
        let text = if plan.behind.is_empty() { block.text } else { &pieces.text };

        parts_to.clear();
        part_starts.clear();
        part_ends.clear();
        undivided.clear();
        for piece in &pieces.ranges {
            let first = part_starts.len();
            by_parts.model.part_starts(&text[piece.clone()], piece.start, by_parts.unsplit, part_starts);
            if part_starts.len() > first {
                part_ends.extend_from_slice(&part_starts[first + 1..]);
                part_ends.push(piece.end);
            } else {
                undivided.push(piece.clone());
            }
            parts_to.push(part_starts.len());
        }
        lists.clear();
        by_parts.model.get().tokenize_all(text, undivided, &mut by_parts.scratch.model, lists);
        let (guard, parts) = (by_parts.guard, Block { text, starts: part_starts, ends: part_ends });
        let part_cache = (!part_starts.is_empty()).then(|| by_parts.look_up(parts));

        // Each word's values are those of its pieces, each from its list or from its parts.
        let (mut next_piece, mut next_part, mut next_list) = (0, 0, 0);
        for &(at, pieces_end) in &*words {
            values.clear();
            let mut complete = true;
            let own = std::mem::replace(&mut next_piece, pieces_end)..pieces_end;
            for (piece, &parts_end) in own.clone().zip(&parts_to[own]) {
                let base = if SPANS { pieces.ranges[piece].start } else { 0 };
                let parts = std::mem::replace(&mut next_part, parts_end)..parts_end;
                match part_cache.filter(|_| !parts.is_empty()) {
                    None => {
                        complete &= to_values::<SPANS>(guard, text, lists.get(next_list), base, values);
                        next_list += 1;
                    }
                    Some(cache) if !SPANS => complete &= cache.append(parts, values) == next_part,
                    Some(cache) => {
                        for part in parts {
                            let first = values.len();
                            complete &= cache.append(part..part + 1, values) > part;
                            move_spans(&mut values[first..], part_starts[part] - base, 0);
                        }
                    }
                }
            }
            // With spans a word is one piece, which may have a marker in front.
            if SPANS && complete && !values.is_empty() {
                move_spans(values, 0, pieces.ranges[pieces_end - 1].len() - block.range(at).len());
                values[1] |= pack_span(0..0, 1);
            }
            if complete {
                cache.fill(block, at, values);
            }
        }
    }
}

impl<const SPANS: bool> InBulk<'_, SPANS> {
    /// Runs the stages up to the model on the missing words.
    fn find_pieces(&mut self, missed: &Missed<'_>, frames: &mut [Frame], place: &mut Place<'_>) {
        let (Missed { plan, block, .. }, BulkScratch { words, pieces, .. }) = (missed, &mut *self.scratch);
        words.clear();
        pieces.text.clear();
        pieces.ranges.clear();
        if plan.behind.is_empty() && matches!(plan.isolation, Isolation::Always) {
            pieces.ranges.extend(missed.words.iter().map(|&at| block.range(at)));
            return words.extend(missed.words.iter().enumerate().map(|(before, &at)| (at, before + 1)));
        }
        let (out, added) = (&mut Output::default(), plan.matches_added().then_some(&place.added.normalized));
        for &at in missed.words {
            let (word, start) = (&block.text[block.range(at)], pieces.text.len());
            if !plan.isolation.holds(word) {
                continue;
            } else if plan.behind.is_empty() {
                pieces.ranges.push(block.range(at));
            } else if plan.ascii.as_ref().is_some_and(|ascii| ascii.push(word, &mut pieces.text)) {
                if added.is_some_and(|added| added.occurs_in(&pieces.text[start..])) {
                    continue;
                }
                pieces.ranges.push(start..pieces.text.len());
            } else if SPANS {
                // Offsets are carried back through the stages on the way out of them, so they need the tokens at once.
                continue;
            } else {
                let first = pieces.ranges.len();
                let walked =
                    Walk { place, sink: pieces, out }.range(&plan.behind, frames, word, 0..word.len(), 0);
                // What comes out beside the pieces is added tokens.
                if walked.is_err() || !out.ids.is_empty() {
                    out.ids.clear();
                    pieces.ranges.truncate(first);
                    continue;
                }
            }
            words.push((at, pieces.ranges.len()));
        }
    }
}

/// Moves the spans in `values` on by `by` bytes, and then back over a marker, which counts as the byte after it.
#[inline]
fn move_spans(values: &mut [u32], by: usize, marker: usize) {
    for packed in values.iter_mut().skip(1).step_by(2) {
        let (span, _) = unpack_span(*packed, by);
        let end = span.end.saturating_sub(marker).max(usize::from(marker > 0));
        *packed = pack_span(span.start.saturating_sub(marker)..end, 0);
    }
}
