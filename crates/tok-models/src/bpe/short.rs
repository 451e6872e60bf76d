//! Merges a short piece in fixed arrays: a vector minimum finds the best pair, and a bit mask its neighbours.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::alphabet::ByteIds;
use super::buckets::NEVER;
use super::pairs::{Outcome, Pairs};
use super::whole_chars::WholeChars;
use crate::Token;

/// The most symbols that fit: one bit each, and one for the end.
pub(super) const MAX: usize = 63;
const NO_PAIR: Candidate = first_candidate(NEVER);

/// A pair's priority, and below it six bits for its position. The least is the best pair, and the leftmost of equals.
pub(super) type Candidate = u32;

/// The least candidate of this priority.
pub(super) const fn first_candidate(priority: u32) -> Candidate {
    priority << 6
}

#[inline(always)]
pub(super) fn merge_bytes<S: Simd>(
    simd: S,
    pairs: &Pairs,
    ids: &ByteIds,
    bytes: &[u8],
    tokens: &mut Vec<Token>,
) {
    match bytes.len() {
        ..16 => { Symbols::<16>::EMPTY }.spell_bytes(pairs, ids, bytes).merge(simd, pairs, tokens),
        16..32 => { Symbols::<32>::EMPTY }.spell_bytes(pairs, ids, bytes).merge(simd, pairs, tokens),
        _ => { Symbols::<64>::EMPTY }.spell_bytes(pairs, ids, bytes).merge(simd, pairs, tokens),
    }
}

#[inline(always)]
pub(super) fn merge_symbols<S: Simd>(simd: S, pairs: &Pairs, symbols: &[u32], tokens: &mut Vec<Token>) {
    match symbols.len() {
        ..16 => { Symbols::<16>::EMPTY }.spell_symbols(simd, pairs, symbols).merge(simd, pairs, tokens),
        _ => { Symbols::<64>::EMPTY }.spell_symbols(simd, pairs, symbols).merge(simd, pairs, tokens),
    }
}

/// A pair to look up. Past a piece's end there is none, and its symbols mean nothing.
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
    /// What that pair would become.
    results: [u32; N],
    ids: [u32; N],
    len: usize,
    /// A bit where each token starts, and one at the end.
    starts: u64,
}

impl<const N: usize> Symbols<N> {
    pub(super) const EMPTY: Self =
        Self { candidates: [NO_PAIR; N], results: [0; N], ids: [0; N], len: 0, starts: 1 };

    /// Starts over with `len` tokens of one symbol each, and no pair that merges.
    #[inline(always)]
    fn reset(&mut self, len: usize) {
        self.candidates = [NO_PAIR; N];
        self.len = len;
        self.starts = u64::MAX >> (63 - len);
    }

    /// Starts over with these symbols, whose pairs are yet to be set.
    #[inline(always)]
    pub(super) fn spell(&mut self, symbols: impl ExactSizeIterator<Item = u32>) {
        self.reset(symbols.len());
        self.ids.iter_mut().zip(symbols).for_each(|(id, symbol)| *id = symbol);
    }

    #[inline(always)]
    pub(super) fn spell_bytes(&mut self, pairs: &Pairs, ids: &ByteIds, bytes: &[u8]) -> &mut Self {
        self.reset(bytes.len());
        let of_bytes = pairs.of_bytes();
        // There are fewer than `N`. Saying so spares the loop its bounds checks.
        let bytes = &bytes[..bytes.len().min(N - 1)];
        self.ids[0] = bytes.first().map_or(0, |&byte| ids.of(byte));
        for (at, pair) in bytes.windows(2).enumerate() {
            self.ids[at + 1] = ids.of(pair[1]);
            self.set_pair(at, of_bytes([pair[0], pair[1]]));
        }
        self
    }

    /// Starts over with whole characters where it may, and else with bytes. It sets the pairs inside a
    /// character, and passes the others to `unset`.
    #[inline(always)]
    pub(super) fn spell_chars(
        &mut self,
        pairs: &Pairs,
        ids: &ByteIds,
        chars: &WholeChars,
        piece: &str,
        mut unset: impl FnMut(Pair),
    ) {
        self.reset(piece.len());
        let of_bytes = pairs.of_bytes();
        let bytes = piece.as_bytes();
        let mut starts = 1 << piece.len();
        // The latest symbol, and its position.
        let (mut left, mut last) = (0, 0);
        chars.spell(
            piece,
            #[inline(always)]
            |start, len, whole| {
                let right = whole.unwrap_or_else(|| ids.of(bytes[start]));
                unset(Pair { at: last, left, right, exists: start > 0 });
                self.ids[start % N] = right;
                (left, last) = (right, start);
                starts |= 1 << start;
                if whole.is_none() {
                    for at in start + 1..start + len {
                        self.set_pair(last, of_bytes([bytes[last], bytes[at]]));
                        (left, last) = (ids.of(bytes[at]), at);
                        self.ids[at % N] = left;
                        starts |= 1 << at;
                    }
                }
            },
        );
        self.starts = starts;
    }

    #[inline(always)]
    fn spell_symbols<S: Simd>(&mut self, simd: S, pairs: &Pairs, symbols: &[u32]) -> &mut Self {
        self.spell(symbols.iter().copied());
        for (at, pair) in symbols.windows(2).enumerate() {
            self.set_pair(at, pairs.get(simd, pair[0], pair[1], true));
        }
        self
    }

    #[inline(always)]
    pub(super) fn set_pair(&mut self, at: usize, outcome: Outcome) {
        self.candidates[at % N] = first_candidate(outcome.priority) | at as u32;
        self.results[at % N] = outcome.id;
    }

    #[inline(always)]
    fn merge<S: Simd>(&mut self, simd: S, pairs: &Pairs, tokens: &mut Vec<Token>) {
        while let best @ ..NO_PAIR = self.best(simd) {
            for pair in self.join(best) {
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

    /// Makes a merge, with no branch. The two new pairs count as not merging until set.
    #[inline(always)]
    pub(super) fn join(&mut self, best: Candidate) -> [Pair; 2] {
        // The tokens around the merge are at `before`, `at`, `right` and `next`, and the middle two become one.
        let at = best as usize % N;
        let later = self.starts & (u64::MAX << at << 1);
        let right = later.trailing_zeros() as usize;
        let next = without_lowest(later).trailing_zeros() as usize;
        // The first token has nothing before it. Its would-be pair goes to the last position, which is spare.
        let earlier = self.starts & !(u64::MAX << at);
        let before = (63 + 64 - earlier.leading_zeros() as usize) % N;
        self.starts ^= 1 << (right % 64);

        let id = self.results[at];
        self.ids[at] = id;
        self.candidates[before] = NO_PAIR;
        self.candidates[at] = NO_PAIR;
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

#[inline(always)]
fn without_lowest(bits: u64) -> u64 {
    bits & (bits - 1)
}
