//! Encodes the words that a block's lookup missed, all together.
//!
//! Tokenizing one word is a chain of lookups, each waiting on memory for the one before. Several words' chains
//! overlap. Any word that is out of the ordinary, by an error or a special token for example, is simply left missing,
//! and then goes through the stages in its turn.

use std::ops::Range;

use tok_models::Token;

use super::run::{Frame, Run};
use super::words::{Behind, Level};
use super::{AnyModel, Engine, whole_chars};
use crate::cache::{Block, Cache, pack_span, unpack_span};

/// What the model gets for some words.
#[derive(Default)]
pub(super) struct Pieces {
    pub(super) text: String,
    /// Of `text`, or of the block's own text where no stage rewrites.
    pub(super) ranges: Vec<Range<usize>>,
}

impl Pieces {
    pub(super) fn push(&mut self, piece: &str) {
        self.ranges.push(self.text.len()..self.text.len() + piece.len());
        self.text.push_str(piece);
    }
}

/// The tokens of several ranges of one text, with positions in that text.
#[derive(Default)]
pub(super) struct Tokenized {
    pub(super) ranges: Vec<Range<usize>>,
    tokens: Vec<Token>,
    /// 0, and then the length of `tokens` after each range.
    ends: Vec<usize>,
}

impl Tokenized {
    /// Tokenizes `self.ranges`, which may be `parts` of pieces for BPE. It stops at an error.
    pub(super) fn fill(
        &mut self,
        model: &AnyModel,
        text: &str,
        parts: bool,
        scratch: &mut tok_models::Scratch,
    ) {
        let Self { ranges, tokens, ends } = self;
        tokens.clear();
        ends.clear();
        ends.push(0);
        if let AnyModel::Bpe(bpe) = model {
            return bpe.tokenize_many(text, ranges, parts, scratch, tokens, ends);
        }
        for range in ranges {
            let first = tokens.len();
            if model.get().tokenize(&text[range.clone()], scratch, tokens).is_err() {
                return;
            }
            for token in &mut tokens[first..] {
                (token.start, token.end) = (token.start + range.start, token.end + range.start);
            }
            ends.push(tokens.len());
        }
    }

    #[inline]
    pub(super) fn get(&self, at: usize) -> Option<&[Token]> {
        Some(&self.tokens[*self.ends.get(at)?..*self.ends.get(at + 1)?])
    }
}

/// Working memory for a block's misses.
#[derive(Default)]
pub(super) struct Misses {
    pub(super) missing: Vec<usize>,
    /// For each word that is taken on, its place in the block and the number of pieces up to its end.
    words: Vec<(usize, usize)>,
    pieces: Pieces,
    /// For each piece, the parts that it is cut into, if any.
    parts_of: Vec<Range<usize>>,
    part_starts: Vec<usize>,
    part_ends: Vec<usize>,
    pub(super) uncut: Tokenized,
}

/// Appends `tokens` of `text` in the cache's form, with spans that count from `base`. It fails on a special token,
/// which must stay out of the cache, where untrusted text would find it.
#[inline]
pub(super) fn to_values<const SPANS: bool>(
    engine: &Engine,
    text: &str,
    tokens: &[Token],
    base: usize,
    values: &mut Vec<u32>,
) -> bool {
    let mut special = false;
    for token in tokens {
        special |= engine.is_model_special(token.id);
        values.push(token.id);
        if SPANS {
            let span = whole_chars(text, token);
            values.push(pack_span(span.start - base..span.end - base, 0));
        }
    }
    !special
}

impl<const SPANS: bool> Run<'_, '_, SPANS> {
    /// Fills the cache in with as many of `misses.missing` as it can.
    pub(super) fn fill_words(
        &mut self,
        block: Block<'_>,
        behind: Behind<'_>,
        cache: &mut Cache,
        misses: &mut Misses,
        deeper: &mut [Frame],
    ) {
        self.find_pieces(block, behind, misses, deeper);
        let Misses { words, pieces, parts_of, part_starts, part_ends, uncut, .. } = misses;
        let text = if behind.stages.is_empty() { block.text } else { &pieces.text };

        let Frame { caches, misses: part_misses, .. } = &mut deeper[behind.stages.len()];
        parts_of.clear();
        part_starts.clear();
        part_ends.clear();
        uncut.ranges.clear();
        for piece in &pieces.ranges {
            let first = part_starts.len();
            if self.cut(text, piece.clone(), part_starts) {
                part_ends.extend_from_slice(&part_starts[first + 1..]);
                part_ends.push(piece.end);
            } else {
                uncut.ranges.push(piece.clone());
            }
            parts_of.push(first..part_starts.len());
        }
        uncut.fill(&self.engine.model, text, false, &mut self.scratch.model);
        let part_cache = (!part_starts.is_empty()).then(|| {
            let cache = caches.get::<SPANS>(self.shared, Level::Parts);
            self.look_up_parts(Block { text, starts: part_starts, ends: part_ends }, cache, part_misses);
            &*cache
        });

        let (values, mut next_piece, mut next_uncut) = (&mut self.scratch.values, 0, 0);
        for &(at, pieces_end) in &*words {
            values.clear();
            let mut complete = true;
            for piece in std::mem::replace(&mut next_piece, pieces_end)..pieces_end {
                let base = pieces.ranges[piece].start;
                if parts_of[piece].is_empty() {
                    let tokens = uncut.get(next_uncut);
                    complete &= tokens
                        .is_some_and(|tokens| to_values::<SPANS>(self.engine, text, tokens, base, values));
                    next_uncut += 1;
                }
                for (part, start) in parts_of[piece].clone().zip(&part_starts[parts_of[piece].clone()]) {
                    let first = values.len();
                    complete &= part_cache.is_some_and(|cache| cache.append(part, values));
                    if SPANS {
                        move_spans(&mut values[first..], start - base, 0);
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

    /// Runs the stages up to the model on the missing words.
    fn find_pieces(
        &mut self,
        block: Block<'_>,
        behind: Behind<'_>,
        misses: &mut Misses,
        deeper: &mut [Frame],
    ) {
        let Misses { missing, words, pieces, .. } = misses;
        words.clear();
        pieces.text.clear();
        pieces.ranges.clear();
        for &at in &*missing {
            let word = &block.text[block.range(at)];
            if !behind.border.holds(word, behind.stages).unwrap_or(false) {
                continue;
            }
            if behind.stages.is_empty() {
                pieces.ranges.push(block.range(at));
            } else if !self.engine.ascii.as_ref().is_some_and(|ascii| ascii.push(word, pieces)) {
                // Offsets are carried back through the stages on the way out of them, so they need the tokens at once.
                if SPANS {
                    continue;
                }
                let first = pieces.ranges.len();
                self.put_off = Some(std::mem::take(pieces));
                let result = self.stages(behind.stages, deeper, word, 0);
                *pieces = self.put_off.take().unwrap_or_default();
                if result.is_err() {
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
