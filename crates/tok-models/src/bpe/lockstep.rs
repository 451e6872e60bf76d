//! Merges many short pieces in lockstep: each makes one merge, and then each makes its next.
//!
//! ```text
//!            turn 1        turn 2       turn 3
//! lane 0     l o w e r  →  l o w er  →  lo w er  →  low er
//! lane 1     t h e      →  th e      →  the
//! ```
//!
//! A merge makes two new pairs, which must be looked up before that piece can go on. Their buckets load while the other
//! lanes take their turns, so no lookup waits for the one before it, and no branch depends on whether a pair merges.
//!
//! A whole turn still waits for main memory once. So the early merges are made first, from a table that is small enough
//! to stay in the processor's cache. That is right because a piece that has an early pair has an early best pair. Only
//! the last few merges of each piece then need the large table.

use fearless_simd::{Level, Simd, dispatch};

use super::alphabet::ByteIds;
use super::buckets::{Key, NEVER, Reader};
use super::pairs::{EARLY, Pairs};
use super::short::{Candidate, Pair, Symbols, first_candidate};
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
    lanes: [Symbols<WIDTH>; LANES],
    /// How many lanes have a piece.
    len: usize,
    /// The pairs that are still to be looked up, of which there are `queued`. Each key's label is its pair's lane
    /// times [`WIDTH`], plus its position there.
    lookups: [Key; LANES * WIDTH],
    queued: usize,
    /// The lanes that aren't done, each with its next merge.
    live: [(u8, Candidate); LANES],
}

impl Default for Lockstep {
    fn default() -> Self {
        Self {
            lanes: [Symbols::EMPTY; LANES],
            len: 0,
            lookups: [Key::default(); LANES * WIDTH],
            queued: 0,
            live: [(0, 0); LANES],
        }
    }
}

/// Adds a pair to the lookups if it exists, and starts loading its bucket.
///
/// Here and below, `%` by an array's length changes no index. It spares a bounds check.
#[inline(always)]
fn queue(table: Reader<'_>, lookups: &mut [Key; LANES * WIDTH], queued: &mut usize, lane: usize, pair: Pair) {
    let key = std::hint::select_unpredictable(pair.exists, Key::new(pair.left, pair.right), Key::default());
    table.prefetch(key);
    // A pair that doesn't exist is written too, and the next one takes its place.
    lookups[*queued % (LANES * WIDTH)] = key.with_label(lane * WIDTH + pair.at);
    *queued += usize::from(pair.exists);
}

impl Lockstep {
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.len = 0;
        self.queued = 0;
    }

    /// Adds a piece that starts as single bytes, whose pairs have a table of their own and need no lookup.
    #[inline(always)]
    pub(super) fn add_bytes(&mut self, pairs: &Pairs, ids: &ByteIds, bytes: &[u8]) {
        self.lanes[self.len].spell_bytes(pairs, ids, bytes);
        self.len += 1;
    }

    /// Adds a piece that starts as whole characters where it may.
    #[inline(never)]
    pub(super) fn add_chars(&mut self, pairs: &Pairs, ids: &ByteIds, chars: &WholeChars, piece: &str) {
        let table = pairs.early.reader();
        let lane = self.len;
        let mut queued = self.queued;
        let look_up = |pair| queue(table, &mut self.lookups, &mut queued, lane, pair);
        self.lanes[lane].spell_chars(pairs, ids, chars, piece, look_up);
        self.queued = queued;
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn add_symbols(&mut self, pairs: &Pairs, symbols: impl ExactSizeIterator<Item = u32>) {
        let table = pairs.early.reader();
        let lane = self.len;
        self.lanes[lane].spell(symbols);
        self.lanes[lane].for_each_pair(|pair| queue(table, &mut self.lookups, &mut self.queued, lane, pair));
        self.len += 1;
    }

    pub(super) fn merge(&mut self, level: Level, pairs: &Pairs) {
        dispatch!(level, simd => self.merge_with(simd, pairs));
    }

    #[inline(always)]
    fn merge_with<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        self.merge_below::<S, EARLY>(simd, pairs);
        // What is left has only been looked up among the early pairs.
        let table = pairs.all.reader();
        let mut queued = 0;
        for (lane, symbols) in self.lanes[..self.len].iter().enumerate() {
            symbols.for_each_pair(|pair| queue(table, &mut self.lookups, &mut queued, lane, pair));
        }
        self.queued = queued;
        self.merge_below::<S, NEVER>(simd, pairs);
    }

    /// Makes the merges whose priority is below `LIMIT`.
    #[inline(always)]
    fn merge_below<S: Simd, const LIMIT: u32>(&mut self, simd: S, pairs: &Pairs) {
        let table = if LIMIT == EARLY { &pairs.early } else { &pairs.all }.reader();
        let outcome_of = pairs.outcomes();
        let mut live_len = self.len;
        let mut queued = self.queued;
        let asks_first = LIMIT != EARLY && self.len <= FEW;
        let Self { lanes, lookups, live, .. } = self;
        for (lane, live) in (0..).zip(&mut live[..live_len]) {
            live.0 = lane;
        }
        while live_len > 0 {
            // Look up the pairs that the last turn made.
            for &key in lookups[..queued].iter().filter(|&&key| !asks_first || table.may_have(key)) {
                let outcome = outcome_of(table.get(simd, key));
                lanes[key.label() / WIDTH % LANES].set_pair(key.label() % WIDTH, outcome);
            }
            // Find each lane's best pair, and keep the lanes that have one.
            for at in 0..std::mem::take(&mut live_len) {
                let (lane, _) = live[at % LANES];
                let best = lanes[usize::from(lane) % LANES].best(simd);
                live[live_len % LANES] = (lane, best);
                live_len += usize::from(best < first_candidate(LIMIT));
            }
            // Merge it.
            queued = 0;
            for &(lane, best) in &live[..live_len] {
                for pair in lanes[usize::from(lane) % LANES].join(best) {
                    queue(table, lookups, &mut queued, lane.into(), pair);
                }
            }
        }
    }

    /// Appends the tokens of one lane, with `base` added to their positions.
    #[inline(always)]
    pub(super) fn emit(&self, lane: usize, base: usize, tokens: &mut Vec<Token>) {
        self.lanes[lane].emit(base, tokens);
    }
}
