//! Merges a short piece in fixed arrays: a vector minimum finds the best pair, and a bit mask its neighbours.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::alphabet::{ByteIds, NO_ID};
use super::candidate::{Candidate, NO_PAIR, first_candidate};
use super::early::Early;
use super::pairs::{Outcome, Pairs};
use crate::Token;

/// The most symbols that fit: one bit each, and one for the end.
pub(super) const MAX: usize = 63;

#[inline(always)]
pub(super) fn merge_symbols<S: Simd>(simd: S, pairs: &Pairs, symbols: &[u32], tokens: &mut Vec<Token>) {
    match symbols.len() {
        ..16 => { Symbols::<16>::EMPTY }.merge(simd, pairs, symbols, tokens),
        _ => { Symbols::<64>::EMPTY }.merge(simd, pairs, symbols, tokens),
    }
}

/// A pair to look up. Past a piece's end there is none, and one of its symbols is [`NO_ID`].
pub(super) struct Pair {
    pub(super) at: usize,
    pub(super) left: u32,
    pub(super) right: u32,
    pub(super) exists: bool,
}

/// Fewer than `N` symbols, as they merge. Nothing moves: a token lives at the position of its first symbol.
///
/// This is `lower` after `e`+`r` has merged, where `l`+`o` has priority 7 and no other pair merges:
///
/// ```text
/// position     0        1     2     3     4     5
/// ids          l        o     w     er    -
/// starts       1        1     1     1     0     1
/// candidates   7<<6|0   none  none  none  none
/// results      lo
/// ```
///
/// `%` by `N` changes no position. It spares a bounds check.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct Symbols<const N: usize> {
    /// For the pair that starts at each position.
    candidates: [Candidate; N],
    /// What that pair would become, unless it is early.
    results: [u32; N],
    /// It has [`NO_ID`] at the end, and at the last position, which stands for the place before the first.
    ids: [u32; N],
    len: usize,
    /// A bit where each token starts, and one at the end.
    starts: u64,
}

impl<const N: usize> Symbols<N> {
    pub(super) const EMPTY: Self =
        Self { candidates: [NO_PAIR; N], results: [0; N], ids: [NO_ID; N], len: 0, starts: 1 };

    /// Starts over with `len` tokens of one symbol each, and no pair that merges.
    #[inline(always)]
    fn reset(&mut self, len: usize) {
        self.candidates = [NO_PAIR; N];
        self.ids[len % N] = NO_ID;
        self.len = len;
        self.starts = u64::MAX >> (63 - len);
    }

    /// Starts over with single bytes, and sets their early pairs.
    #[inline(always)]
    pub(super) fn spell_bytes(&mut self, pairs: &Pairs, ids: &ByteIds, bytes: &[u8]) {
        self.reset(bytes.len());
        let of_bytes = pairs.of_bytes();
        // There are fewer than `N`. Saying so spares the loop its bounds checks.
        let bytes = &bytes[..bytes.len().min(N - 1)];
        self.ids[0] = bytes.first().map_or(NO_ID, |&byte| ids.of(byte));
        for (at, pair) in bytes.windows(2).enumerate() {
            self.ids[at + 1] = ids.of(pair[1]);
            self.set_candidate(at, of_bytes([pair[0], pair[1]]));
        }
    }

    /// Starts over with `len` positions, for the symbols that the speller is then given.
    #[inline(always)]
    pub(super) fn speller<'a>(&'a mut self, early: &'a Early, len: usize) -> Speller<'a, N> {
        self.reset(len);
        self.starts = 1 << len;
        Speller { symbols: self, early, latest: NO_ID, latest_at: N - 1 }
    }

    /// Starts over with a symbol at each position, and sets their early pairs.
    #[inline(always)]
    pub(super) fn spell(&mut self, early: &Early, symbols: impl ExactSizeIterator<Item = u32>) {
        let mut speller = self.speller(early, symbols.len());
        symbols.enumerate().for_each(|(at, id)| speller.push(at, id));
    }

    /// `first` is the least candidate of the pair's priority.
    #[inline(always)]
    pub(super) fn set_candidate(&mut self, at: usize, first: Candidate) {
        self.candidates[at % N] = first | at as u32;
    }

    #[inline(always)]
    pub(super) fn set_pair(&mut self, at: usize, outcome: Outcome) {
        self.set_candidate(at, first_candidate(outcome.priority));
        self.results[at % N] = outcome.id;
    }

    /// The token that a candidate from [`set_pair`](Self::set_pair) would make.
    #[inline(always)]
    pub(super) fn result(&self, candidate: Candidate) -> u32 {
        self.results[candidate as usize % N]
    }

    /// Merges one piece on its own.
    #[inline(always)]
    fn merge<S: Simd>(&mut self, simd: S, pairs: &Pairs, symbols: &[u32], tokens: &mut Vec<Token>) {
        self.reset(symbols.len());
        self.ids[..symbols.len()].copy_from_slice(symbols);
        for (at, pair) in symbols.windows(2).enumerate() {
            self.set_pair(at, pairs.get(simd, pair[0], pair[1], true));
        }
        while let best @ ..NO_PAIR = self.best(simd) {
            for pair in self.join(best, self.result(best)) {
                self.set_pair(pair.at, pairs.get(simd, pair.left, pair.right, pair.exists));
            }
        }
        self.emit(0, tokens);
    }

    /// The next pair to merge, or one from `NO_PAIR` up.
    #[inline(always)]
    pub(super) fn best<S: Simd>(&self, simd: S) -> Candidate {
        let mut least = u32x8::from_slice(simd, &self.candidates[..8]);
        for eight in self.candidates[8..].chunks_exact(8) {
            least = least.min(u32x8::from_slice(simd, eight));
        }
        least.reduce_min()
    }

    /// Makes a merge, with no branch. The caller must set the two new pairs.
    #[inline(always)]
    pub(super) fn join(&mut self, best: Candidate, id: u32) -> [Pair; 2] {
        // The tokens around the merge are at `before`, `at`, `right` and `next`, and the middle two become one.
        let at = best as usize % N;
        let later = self.starts & (u64::MAX << at << 1);
        let right = later.trailing_zeros() as usize;
        let next = without_lowest(later).trailing_zeros() as usize;
        // The first token has nothing before it. Its would-be pair goes to the last position, which is spare.
        let earlier = self.starts & !(u64::MAX << at);
        let before = (63 + 64 - earlier.leading_zeros() as usize) % N;
        self.starts ^= 1 << (right % 64);

        self.ids[at] = id;
        self.candidates[right % N] = NO_PAIR;
        [
            Pair { at: before, left: self.ids[before], right: id, exists: earlier != 0 },
            Pair { at, left: id, right: self.ids[next % N], exists: next < self.len },
        ]
    }

    /// Passes each two neighbouring tokens to `take`.
    #[inline(always)]
    pub(super) fn for_each_pair(&self, mut take: impl FnMut(Pair)) {
        let mut at = 0;
        let mut starts = without_lowest(self.starts);
        while let next = starts.trailing_zeros() as usize
            && next < self.len
        {
            take(Pair { at, left: self.ids[at % N], right: self.ids[next % N], exists: true });
            at = next;
            starts = without_lowest(starts);
        }
    }

    #[inline(always)]
    pub(super) fn emit(&self, base: usize, tokens: &mut Vec<Token>) {
        let mut start = 0;
        let mut starts = self.starts;
        tokens.extend((1..starts.count_ones()).map(|_| {
            starts = without_lowest(starts);
            let end = starts.trailing_zeros() as usize;
            let start = std::mem::replace(&mut start, end);
            Token { id: self.ids[start % N], start: base + start, end: base + end }
        }));
    }
}

/// Fills in symbols from left to right, and sets the early pair that each makes with the one before.
pub(super) struct Speller<'a, const N: usize> {
    symbols: &'a mut Symbols<N>,
    early: &'a Early,
    latest: u32,
    latest_at: usize,
}

impl<const N: usize> Speller<'_, N> {
    #[inline(always)]
    pub(super) fn push(&mut self, at: usize, id: u32) {
        self.symbols.set_candidate(self.latest_at, self.early.get(self.latest, id));
        self.symbols.ids[at % N] = id;
        self.symbols.starts |= 1 << (at % N);
        self.latest = id;
        self.latest_at = at;
    }
}

#[inline(always)]
fn without_lowest(bits: u64) -> u64 {
    bits & (bits - 1)
}
