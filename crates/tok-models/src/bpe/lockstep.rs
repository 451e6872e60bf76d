//! Merges many short pieces in lockstep, one merge each in turn. No lookup then waits for the one before it, and no
//! branch depends on whether a pair merges.
//!
//! Each turn still waits for memory once. So the early merges are made first, from their small table. That is right
//! because while a piece has an early pair, its best pair is early. Few turns are then left for the large table.

use fearless_simd::{Level, Simd, dispatch};

use super::alphabet::ByteIds;
use super::buckets::{Key, NEVER, Reader};
use super::pairs::{EARLY, Pairs};
use super::short::{Pair, Symbols, first_key};
use super::whole_chars::WholeChars;
use crate::Token;

const WIDTH: usize = 32;
/// So few pieces have no work to do while a bucket loads, so it pays to ask first whether a late pair can be there.
const FEW: usize = 4;
/// The most pieces that are merged together.
pub(super) const LANES: usize = 64;
/// The most symbols that each can have.
pub(super) const MAX_SYMBOLS: usize = WIDTH - 1;

#[derive(Debug)]
pub(super) struct Lockstep {
    pieces: [Symbols<WIDTH>; LANES],
    len: usize,
    /// The pairs that are still to be looked up. Each key's spare bits have its piece and its position there.
    lookups: [Key; LANES * WIDTH],
    pending: usize,
    /// The pieces that aren't done, each with the key of its next merge.
    live: [(u8, u32); LANES],
}

impl Default for Lockstep {
    fn default() -> Self {
        let lookups = [Key::default(); LANES * WIDTH];
        Self { pieces: [Symbols::EMPTY; LANES], len: 0, lookups, pending: 0, live: [(0, 0); LANES] }
    }
}

/// Adds a pair to the lookups if it exists. Its bucket loads while the other pieces take their turns.
#[inline(always)]
fn queue(
    table: Reader<'_>,
    lookups: &mut [Key; LANES * WIDTH],
    pending: &mut usize,
    piece: usize,
    pair: Pair,
) {
    let key = std::hint::select_unpredictable(pair.exists, Key::new(pair.left, pair.right), Key::default());
    table.prefetch(key);
    lookups[*pending % (LANES * WIDTH)] = Key(key.0 | (piece * WIDTH + pair.at) as u64);
    *pending += usize::from(pair.exists);
}

impl Lockstep {
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        (self.len, self.pending) = (0, 0);
    }

    #[inline(always)]
    pub(super) fn add_bytes(&mut self, pairs: &Pairs, ids: &ByteIds, bytes: &[u8]) {
        self.pieces[self.len].spell_bytes(pairs, ids, bytes);
        self.len += 1;
    }

    #[inline(never)]
    pub(super) fn add_chars(&mut self, pairs: &Pairs, ids: &ByteIds, chars: &WholeChars, piece: &str) {
        let (table, lane, mut pending) = (pairs.early.reader(), self.len, self.pending);
        self.pieces[lane].spell_chars(pairs, ids, chars, piece, |pair| {
            queue(table, &mut self.lookups, &mut pending, lane, pair)
        });
        (self.len, self.pending) = (lane + 1, pending);
    }

    #[inline(always)]
    pub(super) fn add_symbols(&mut self, pairs: &Pairs, symbols: impl ExactSizeIterator<Item = u32>) {
        self.pieces[self.len].spell(symbols);
        let table = pairs.early.reader();
        self.pieces[self.len]
            .pairs(|pair| queue(table, &mut self.lookups, &mut self.pending, self.len, pair));
        self.len += 1;
    }

    pub(super) fn merge(&mut self, level: Level, pairs: &Pairs) {
        dispatch!(level, simd => self.merge_with(simd, pairs));
    }

    #[inline(always)]
    fn merge_with<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        self.merge_below::<S, EARLY>(simd, pairs);
        let (table, mut pending) = (pairs.all.reader(), 0);
        for (at, piece) in self.pieces[..self.len].iter().enumerate() {
            piece.pairs(|pair| queue(table, &mut self.lookups, &mut pending, at, pair));
        }
        self.pending = pending;
        self.merge_below::<S, NEVER>(simd, pairs);
    }

    /// Makes the merges whose priority is below `LIMIT`.
    #[inline(always)]
    fn merge_below<S: Simd, const LIMIT: u32>(&mut self, simd: S, pairs: &Pairs) {
        let table = if LIMIT == EARLY { &pairs.early } else { &pairs.all }.reader();
        let (mut count, mut pending, Self { pieces, lookups, live, .. }) = (self.len, self.pending, self);
        let (outcome, asks_first) = (pairs.outcomes(), LIMIT != EARLY && count <= FEW);
        (0..).zip(&mut live[..count]).for_each(|(piece, live)| live.0 = piece);
        while count > 0 {
            for &key in lookups[..pending].iter().filter(|&&key| !asks_first || table.may_have(key)) {
                let outcome = outcome(table.get(simd, key));
                pieces[key.0 as usize / WIDTH % LANES].set_pair(key.0 as usize % WIDTH, outcome);
            }
            for at in 0..std::mem::take(&mut count) {
                let piece = live[at % LANES].0;
                let key = pieces[usize::from(piece) % LANES].best(simd);
                live[count % LANES] = (piece, key);
                count += usize::from(key < first_key(LIMIT));
            }
            pending = 0;
            for &(piece, key) in &live[..count] {
                for pair in pieces[usize::from(piece) % LANES].join(key) {
                    queue(table, lookups, &mut pending, piece.into(), pair);
                }
            }
        }
    }

    /// Appends the tokens of one of the pieces, with `base` added to their positions.
    #[inline(always)]
    pub(super) fn emit(&self, piece: usize, base: usize, tokens: &mut Vec<Token>) {
        self.pieces[piece].emit(base, tokens);
    }
}
