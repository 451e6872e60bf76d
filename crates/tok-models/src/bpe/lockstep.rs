//! Merges many short pieces in lockstep: each makes one merge, and then each makes its next.
//!
//! ```text
//!            turn 1        turn 2       turn 3
//! lane 0     l o w e r  →  l o w er  →  lo w er  →  low er
//! lane 1     t h e      →  th e      →  the
//! ```
//!
//! A merge makes two new pairs, which must be looked up before that piece can go on. The other lanes take their turns
//! meanwhile, so no lookup waits for the one before it, and no branch depends on whether a pair merges.
//!
//! The [early](super::early) merges are made first, from their own small table. That is right because a piece that has an
//! early pair has an early best pair. Only the last few merges of each piece then need the large table, whose buckets are
//! loaded a turn ahead.

use fearless_simd::{Level, Simd, dispatch};

use super::buckets::{Key, Reader};
use super::candidate::{Candidate, NO_PAIR};
use super::pairs::Pairs;
use super::short::{Pair, Symbols};
use crate::Token;

const WIDTH: usize = 32;
/// So few pieces have no work to do while a bucket loads, so it pays to ask first whether a late pair can be there.
const FEW: usize = 4;
/// The most pieces that are merged together.
pub(super) const LANES: usize = 64;
/// The most symbols that each can have.
pub(super) const MAX_SYMBOLS: usize = WIDTH - 1;

pub(super) type Lane = Symbols<WIDTH>;

#[derive(Debug)]
pub(super) struct Lockstep {
    lanes: [Lane; LANES],
    /// How many lanes have a piece.
    len: usize,
    /// The late pairs that are still to be looked up. Each key's label is its pair's lane times [`WIDTH`], plus its
    /// position there.
    lookups: [Key; LANES * WIDTH],
    live: Live,
}

/// The lanes that aren't done, each with its next merge.
type Live = [(u8, Candidate); LANES];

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

/// Makes the first `len` lanes live.
#[inline(always)]
fn revive(live: &mut Live, len: usize) {
    for (lane, live) in (0..).zip(&mut live[..len]) {
        live.0 = lane;
    }
}

/// Finds the best pair of each of `len` live lanes, and keeps those where it is below `limit`. Returns how many they are.
#[inline(always)]
fn choose<S: Simd>(simd: S, lanes: &[Lane; LANES], live: &mut Live, len: usize, limit: Candidate) -> usize {
    let mut kept = 0;
    for at in 0..len.min(LANES) {
        let (lane, _) = live[at];
        let best = lanes[usize::from(lane) % LANES].best(simd);
        live[kept % LANES] = (lane, best);
        kept += usize::from(best < limit);
    }
    kept
}

impl Lockstep {
    /// Inlined, it would give each of its callers a stack frame of its own size.
    #[inline(never)]
    pub(super) fn new() -> Box<Self> {
        let lookups = [Key::default(); LANES * WIDTH];
        Box::new(Self { lanes: [Symbols::EMPTY; LANES], len: 0, lookups, live: [(0, 0); LANES] })
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds the piece that `spell` puts in a lane, with its early pairs set, unless that returns `false`.
    #[inline(always)]
    pub(super) fn add(&mut self, spell: impl FnOnce(&mut Lane) -> bool) -> bool {
        let is_spelled = spell(&mut self.lanes[self.len]);
        self.len += usize::from(is_spelled);
        is_spelled
    }

    #[inline(always)]
    pub(super) fn add_symbols(&mut self, pairs: &Pairs, symbols: impl ExactSizeIterator<Item = u32>) {
        self.lanes[self.len].spell(&pairs.early, symbols);
        self.len += 1;
    }

    pub(super) fn merge(&mut self, level: Level, pairs: &Pairs) {
        dispatch!(level, simd => self.merge_early(simd, pairs));
        dispatch!(level, simd => self.merge_late(simd, pairs));
    }

    #[inline(always)]
    fn merge_early<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        let Self { lanes, live, len, .. } = self;
        let early = &pairs.early;
        let mut live_len = *len;
        revive(live, live_len);
        while live_len > 0 {
            live_len = choose(simd, lanes, live, live_len, early.limit());
            for &(lane, best) in &live[..live_len] {
                let symbols = &mut lanes[usize::from(lane) % LANES];
                for pair in symbols.join(best, early.result(best)) {
                    symbols.set_candidate(pair.at, early.get(pair.left, pair.right));
                }
            }
        }
    }

    #[inline(always)]
    fn merge_late<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        let Self { lanes, lookups, live, len } = self;
        let table = pairs.all.reader();
        let outcome_of = pairs.outcomes();
        let asks_first = *len <= FEW;
        let mut live_len = *len;
        revive(live, live_len);
        // What is left has only been looked up among the early pairs.
        let mut queued = 0;
        for (lane, symbols) in lanes[..live_len].iter().enumerate() {
            symbols.for_each_pair(|pair| queue(table, lookups, &mut queued, lane, pair));
        }
        while live_len > 0 {
            for &key in lookups[..queued].iter().filter(|&&key| !asks_first || table.may_have(key)) {
                let outcome = outcome_of(table.get(simd, key));
                lanes[key.label() / WIDTH % LANES].set_pair(key.label() % WIDTH, outcome);
            }
            live_len = choose(simd, lanes, live, live_len, NO_PAIR);
            queued = 0;
            for &(lane, best) in &live[..live_len] {
                let symbols = &mut lanes[usize::from(lane) % LANES];
                for pair in symbols.join(best, symbols.result(best)) {
                    // Until it has been looked up, it counts as not merging.
                    symbols.set_candidate(pair.at, NO_PAIR);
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
