//! Tokenizes together all the words of a block that the cache lacks.
//!
//! Tokenizing one word is a chain of lookups, each waiting on memory for the one before. Several words' chains overlap.
//!
//! ```text
//! missed words      "Selfie"     "self.name"
//! pieces            "▁selfie"    "▁self.name"          after the stages behind the cache
//! parts                          "▁self" "." "name"    where the model divides a piece
//! tokens from       the model    the cache of parts
//! ```
//!
//! A word that is out of the ordinary, by an error or a special token for example, is simply left missing. It then takes
//! the general path in its turn.

use std::ops::Range;

use tok_models::TokenLists;

use super::isolation::Isolation;
use super::part_caches::Divided;
use super::pieces::ToModel;
use super::plan::WordPlan;
use super::values::{fill, piece_to_word, push_values, shift_spans};
use super::walk::{Frame, Place, Sink, Walk};
use crate::Error;
use crate::cache::{Block, Cache};
use crate::output::Output;

/// A block's misses on their way to the cache.
#[derive(Default)]
pub(super) struct Misses {
    words: Vec<MissedWord>,
    pieces: Pieces,
    parts: Divided,
    /// For each piece, the number of parts up to its end. One that is not divided has none.
    parts_through: Vec<usize>,
    /// The pieces that are not divided, and their tokens.
    undivided: Vec<Range<usize>>,
    lists: TokenLists,
    values: Vec<u32>,
}

#[derive(Clone, Copy)]
struct MissedWord {
    /// Its place in the block.
    at: usize,
    /// The number of pieces up to its end.
    pieces_through: usize,
}

/// A sink that keeps its pieces for later.
#[derive(Default)]
struct Pieces {
    text: String,
    /// Of `text`, or of the block's own text where there is no stage behind the cache.
    ranges: Vec<Range<usize>>,
}

impl Sink<false> for Pieces {
    #[inline]
    fn take(&mut self, piece: &str, _: &mut Place<'_>, _: &mut Output) -> Result<(), Error> {
        self.ranges.push(self.text.len()..self.text.len() + piece.len());
        self.text.push_str(piece);
        Ok(())
    }
}

impl Misses {
    /// Runs the stages behind the cache on the block's `missing` words.
    pub(super) fn find_pieces<const SPANS: bool>(
        &mut self,
        plan: &WordPlan,
        block: Block<'_>,
        missing: &[usize],
        frames: &mut [Frame],
        place: &mut Place<'_>,
    ) {
        self.words.clear();
        self.pieces.text.clear();
        self.pieces.ranges.clear();
        if plan.behind.is_empty() && matches!(plan.isolation, Isolation::Always) {
            self.pieces.ranges.extend(missing.iter().map(|&at| block.range(at)));
            self.words.extend(
                missing.iter().zip(1..).map(|(&at, pieces_through)| MissedWord { at, pieces_through }),
            );
            return;
        }
        let added = plan.matches_added().then_some(&place.added.normalized);
        let mut added_ids = Output::default();
        for &at in missing {
            let word = block.word(at);
            let text_start = self.pieces.text.len();
            let first_piece = self.pieces.ranges.len();
            // No plain character shares a grapheme with a space.
            let is_found = if plan
                .chars
                .as_ref()
                .is_some_and(|chars| chars.push::<SPANS>(word, &mut self.pieces.text))
            {
                self.pieces.ranges.push(text_start..self.pieces.text.len());
                added.is_none_or(|added| !added.occurs_in(&self.pieces.text[text_start..]))
            } else if !plan.isolation.holds(word) {
                false
            } else if plan.behind.is_empty() {
                self.pieces.ranges.push(block.range(at));
                true
            } else if SPANS {
                // Offsets are carried back through the stages on the way out of them, so they need the tokens at once.
                false
            } else {
                added_ids.ids.clear();
                let mut walk = Walk { place, sink: &mut self.pieces, out: &mut added_ids };
                walk.range(&plan.behind, frames, word, 0..word.len(), 0).is_ok() && added_ids.ids.is_empty()
            };
            if is_found {
                self.words.push(MissedWord { at, pieces_through: self.pieces.ranges.len() });
            } else {
                self.pieces.ranges.truncate(first_piece);
            }
        }
    }

    /// Tokenizes the pieces that were found, and gives their words' values to the cache.
    pub(super) fn tokenize<const SPANS: bool>(
        &mut self,
        plan: &WordPlan,
        block: Block<'_>,
        to_model: &mut ToModel<'_, SPANS>,
        cache: &mut Cache,
    ) {
        let Self { words, pieces, parts, parts_through, undivided, lists, values } = self;
        let text = if plan.behind.is_empty() { block.text } else { &pieces.text };

        parts.clear();
        parts_through.clear();
        undivided.clear();
        for piece in &pieces.ranges {
            to_model.model.part_starts(
                &text[piece.clone()],
                piece.start,
                to_model.unsplit,
                &mut parts.starts,
            );
            if parts.starts.len() > parts.ends.len() {
                parts.close(piece.end);
            } else {
                undivided.push(piece.clone());
            }
            parts_through.push(parts.starts.len());
        }

        lists.clear();
        to_model.model.tokenize_all(text, undivided, &mut to_model.scratch.model, lists);
        let guard = to_model.guard;
        let parts = parts.of(text);
        let part_cache = (parts.len() > 0).then(|| to_model.look_up_parts(parts));

        // A word's values are those of its pieces, each from its list or from its parts.
        let mut next_piece = 0;
        let mut next_part = 0;
        let mut lists = lists.iter();
        for &MissedWord { at, pieces_through } in &*words {
            // Most words are one piece, whose ids need no copy.
            if !SPANS && pieces_through == next_piece + 1 && parts_through[next_piece] == next_part {
                fill::<SPANS>(cache, block, at, guard, lists.next().unwrap_or_default(), values);
                next_piece = pieces_through;
                continue;
            }
            values.clear();
            let mut is_complete = true;
            let own_pieces = next_piece..pieces_through;
            for (piece, &parts_end) in own_pieces.clone().zip(&parts_through[own_pieces]) {
                let base = if SPANS { pieces.ranges[piece].start } else { 0 };
                if let Some(part_cache) = part_cache.filter(|_| parts_end > next_part) {
                    is_complete &= push_parts::<SPANS>(part_cache, parts, next_part..parts_end, base, values);
                    next_part = parts_end;
                } else {
                    is_complete &=
                        push_values::<SPANS>(guard, text, lists.next().unwrap_or_default(), base, values);
                }
            }
            next_piece = pieces_through;
            if is_complete {
                if SPANS {
                    // With spans a word is one piece, which may have a marker in front.
                    piece_to_word(
                        values,
                        block.word(at),
                        pieces.ranges[pieces_through - 1].len() - block.range(at).len(),
                    );
                }
                cache.fill(block, at, values);
            }
        }
    }
}

/// Appends the values of one piece's parts, with spans that count from `base`. Returns whether the cache had them all.
#[inline]
fn push_parts<const SPANS: bool>(
    cache: &Cache,
    parts: Block<'_>,
    mut own: Range<usize>,
    base: usize,
    values: &mut Vec<u32>,
) -> bool {
    if !SPANS {
        return cache.append(own.clone(), values) == own.end;
    }
    own.all(|part| {
        let first = values.len();
        let is_cached = cache.append(part..part + 1, values) > part;
        shift_spans(&mut values[first..], parts.starts[part] - base);
        is_cached
    })
}
