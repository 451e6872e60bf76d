//! Merges a short piece in fixed arrays: a vector minimum finds the best pair, and a bit mask its neighbours.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::alphabet::ByteIds;
use super::pairs::{NEVER, Outcome, Pairs};
use crate::Token;

/// The most symbols that fit: one bit each, and one for the end.
pub(super) const MAX: usize = 63;
const NO_PAIR: u32 = NEVER << 6;

#[inline(always)]
pub(super) fn merge_bytes<S: Simd>(
    simd: S,
    pairs: &Pairs,
    ids: &ByteIds,
    bytes: &[u8],
    tokens: &mut Vec<Token>,
) {
    let (symbol, pair) =
        (|at: usize| ids.of(bytes[at]), |at: usize| pairs.of_bytes(bytes[at], bytes[at + 1]));
    match bytes.len() {
        ..16 => Word::<16>::new(bytes.len(), symbol, pair).merge(simd, pairs, tokens),
        16..32 => Word::<32>::new(bytes.len(), symbol, pair).merge(simd, pairs, tokens),
        _ => Word::<64>::new(bytes.len(), symbol, pair).merge(simd, pairs, tokens),
    }
}

#[inline(always)]
pub(super) fn merge_symbols<S: Simd>(simd: S, pairs: &Pairs, symbols: &[u32], tokens: &mut Vec<Token>) {
    let symbol = |at: usize| symbols[at];
    let pair = {
        #[inline(always)]
        |at: usize| pairs.get(simd, symbols[at], symbols[at + 1])
    };
    match symbols.len() {
        ..16 => Word::<16>::new(symbols.len(), symbol, pair).merge(simd, pairs, tokens),
        _ => Word::<64>::new(symbols.len(), symbol, pair).merge(simd, pairs, tokens),
    }
}

/// Fewer than `N` symbols. A token lives at the position of its first symbol.
struct Word<const N: usize> {
    ids: [u32; N],
    /// For the pair that starts at each position, its priority above the position: the least is the next to merge.
    keys: [u32; N],
    results: [u32; N],
    len: usize,
}

impl<const N: usize> Word<N> {
    #[inline(always)]
    fn new(len: usize, symbol: impl Fn(usize) -> u32, pair: impl Fn(usize) -> Outcome) -> Self {
        let mut word = Self { ids: [0; N], keys: [NO_PAIR; N], results: [0; N], len };
        for at in 1..len {
            word.ids[(at - 1) % N] = symbol(at - 1);
            word.set_pair(at - 1, pair(at - 1), true);
        }
        if let Some(last) = len.checked_sub(1) {
            word.ids[last % N] = symbol(last);
        }
        word
    }

    #[inline(always)]
    fn set_pair(&mut self, at: usize, outcome: Outcome, exists: bool) {
        self.keys[at % N] = select_unpredictable(exists, outcome.priority << 6 | at as u32, NO_PAIR);
        self.results[at % N] = outcome.id;
    }

    #[inline(always)]
    fn merge<S: Simd>(mut self, simd: S, pairs: &Pairs, tokens: &mut Vec<Token>) {
        // A bit where each token starts, and one at the end.
        let mut starts = u64::MAX >> (63 - self.len);
        loop {
            let mut least = u32x8::splat(simd, NO_PAIR);
            for keys in self.keys.chunks_exact(8) {
                least = least.min(u32x8::from_slice(simd, keys));
            }
            let key = least.reduce_min();
            if key >= NO_PAIR {
                break;
            }
            let at = key as usize % N;
            let later = starts & u64::MAX << at << 1;
            let (right, next) =
                (later.trailing_zeros() as usize, (later & (later - 1)).trailing_zeros() as usize);
            // The first token has nothing before it. Its would-be pair goes to the last position, which is spare.
            let earlier = starts & !(u64::MAX << at);
            let before = (63 + 64 - earlier.leading_zeros() as usize) % 64 % N;
            starts ^= 1 << right;

            let id = self.results[at];
            self.ids[at] = id;
            self.keys[right % N] = NO_PAIR;
            self.set_pair(before, pairs.get(simd, self.ids[before], id), earlier != 0);
            self.set_pair(at, pairs.get(simd, id, self.ids[next % N]), next < self.len);
        }
        let mut start = 0;
        while start < self.len {
            starts &= starts - 1;
            let end = starts.trailing_zeros() as usize;
            tokens.push(Token { id: self.ids[start % N], start, end });
            start = end;
        }
    }
}
