//! Merges many short pieces in lockstep, one merge each in turn. No lookup then waits for the one before it, and no
//! branch depends on whether a pair merges.

use fearless_simd::prelude::*;

use super::alphabet::ByteIds;
use super::pairs::{Lookup, Pairs};
use super::short::{NO_PAIR, Symbols};
use crate::Token;

const WIDTH: usize = 32;
/// The most pieces that are merged together.
pub(super) const LANES: usize = 64;
/// The most symbols that each can have.
pub(super) const MAX_SYMBOLS: usize = WIDTH - 1;

#[derive(Debug)]
pub(super) struct Lockstep {
    pieces: [Symbols<WIDTH>; LANES],
    len: usize,
    /// The pairs that may merge and are still to be looked up, each with its piece and its position there.
    lookups: [(Lookup, u8, u8); LANES * WIDTH],
    pending: usize,
}

impl Default for Lockstep {
    fn default() -> Self {
        let lookups = [Default::default(); LANES * WIDTH];
        Self { pieces: [Symbols::EMPTY; LANES], len: 0, lookups, pending: 0 }
    }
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

    #[inline(always)]
    pub(super) fn add_symbols(&mut self, pairs: &Pairs, units: &[Token]) {
        self.pieces[self.len].spell(units.iter().map(|unit| unit.id));
        for (at, pair) in units.windows(2).enumerate() {
            let (lookup, may_merge) = pairs.locate(pair[0].id, pair[1].id);
            self.lookups[self.pending] = (lookup, self.len as u8, at as u8);
            self.pending += usize::from(may_merge);
        }
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn merge<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        let (pieces, lookups, mut pending) = (&mut self.pieces, &mut self.lookups, self.pending);
        // The pieces that aren't done, each with the key of its next merge.
        let mut live: [(u8, u32); LANES] = std::array::from_fn(|piece| (piece as u8, 0));
        let mut count = self.len;
        while count > 0 {
            for &(lookup, piece, at) in &lookups[..pending] {
                pieces[usize::from(piece) % LANES].set_pair(at.into(), pairs.read(simd, lookup));
            }
            for at in 0..std::mem::take(&mut count) {
                let piece = live[at % LANES].0;
                let key = pieces[usize::from(piece) % LANES].best(simd);
                live[count % LANES] = (piece, key);
                count += usize::from(key < NO_PAIR);
            }
            pending = 0;
            for &(piece, key) in &live[..count] {
                for pair in pieces[usize::from(piece) % LANES].join(key) {
                    let (lookup, may_merge) = pairs.locate(pair.left, pair.right);
                    lookups[pending % (LANES * WIDTH)] = (lookup, piece, pair.at as u8);
                    pending += usize::from(may_merge & pair.exists);
                }
            }
        }
    }

    /// Appends the tokens of one of the pieces, with `base` added to their positions.
    #[inline]
    pub(super) fn emit(&self, piece: usize, base: usize, tokens: &mut Vec<Token>) {
        self.pieces[piece].emit(base, tokens);
    }
}
