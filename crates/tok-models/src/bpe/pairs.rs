//! The table that says what a pair of symbols merges into, and how soon.

use std::fmt;

use ahash::AHashMap;
use fearless_simd::Simd;

use super::Merge;
use super::alphabet::ByteIds;
use super::buckets::{Buckets, Key, NEVER};
use super::candidate::{Candidate, NO_PAIR, priority_of};
use super::early::Early;

/// What a pair becomes. The lowest priority merges first, and [`NEVER`] doesn't merge.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub(super) priority: u32,
    pub(super) id: u32,
}

pub(super) struct Pairs {
    pub(super) all: Buckets,
    /// The early pairs again.
    pub(super) early: Early,
    /// The outcome of each value. It is empty in the usual case, where the value is both the priority and the id.
    outcomes: Vec<Outcome>,
    /// What `early` has for every pair of single bytes, which is where a byte-level piece starts.
    byte_pairs: Vec<Candidate>,
}

impl Pairs {
    fn with_capacity(pairs: usize, outcomes: Vec<Outcome>) -> Self {
        Self { all: Buckets::with_capacity(pairs), early: Early::new(), outcomes, byte_pairs: Vec::new() }
    }

    /// A table whose values are places in `merges`, of which there are fewer than [`NEVER`].
    pub(super) fn listed(merges: &[Merge]) -> Self {
        let outcomes = (0..).zip(merges).map(|(priority, merge)| Outcome { priority, id: merge.result });
        let mut pairs = Self::with_capacity(merges.len(), outcomes.collect());
        for (place, merge) in (0..).zip(merges) {
            pairs.all.insert(Key::new(merge.left, merge.right), place);
        }
        for (place, merge) in (0..priority_of(pairs.early.limit())).zip(merges) {
            // A later place may have overruled this one.
            if pairs.get_scalar(merge.left, merge.right).priority == place {
                pairs.early.insert(merge.left, merge.right, place, merge.result);
            }
        }
        pairs
    }

    /// An empty table whose values will be the ids of the results. Each id has the priority that `priorities` gives
    /// it, or if that is empty, its own.
    pub(super) fn by_result(ids: usize, priorities: impl Iterator<Item = u32>) -> Self {
        Self::with_capacity(
            ids,
            (0..).zip(priorities).map(|(id, priority)| Outcome { priority, id }).collect(),
        )
    }

    /// For a table by result with priorities.
    pub(super) fn set_priority(&mut self, id: u32, priority: u32) {
        self.outcomes[id as usize].priority = priority;
    }

    /// For a table by result.
    #[inline]
    pub(super) fn insert(&mut self, merge: Merge) {
        self.all.insert(Key::new(merge.left, merge.right), merge.result);
        self.early.insert(merge.left, merge.right, self.outcome(merge.result).priority, merge.result);
    }

    /// Fills in what [`of_bytes`](Self::of_bytes) reads.
    pub(super) fn index_bytes(&mut self, ids: &ByteIds, merges: &[Merge]) {
        let bytes: AHashMap<u32, usize> = (0..=255).map(|byte| (ids.of(byte), usize::from(byte))).collect();
        let last = (0..=255).filter(|&byte| ids.cover(&[byte])).map(|byte| ids.of(byte)).max().unwrap_or(0);
        self.byte_pairs = vec![NO_PAIR; 1 << 16];
        for merge in merges.iter().filter(|merge| merge.left.max(merge.right) <= last) {
            if let (Some(left), Some(right)) = (bytes.get(&merge.left), bytes.get(&merge.right)) {
                self.byte_pairs[right << 8 | left] = self.early.get(merge.left, merge.right);
            }
        }
    }

    #[inline(always)]
    pub(super) fn outcome(&self, value: u32) -> Outcome {
        self.outcomes()(value)
    }

    /// [`outcome`](Self::outcome) for a loop, which can then tell once which kind of table this is.
    #[inline(always)]
    pub(super) fn outcomes(&self) -> impl Fn(u32) -> Outcome + Copy {
        let outcomes = &self.outcomes[..];
        move |value| {
            let Some(last) = outcomes.len().checked_sub(1) else {
                return Outcome { priority: value, id: value };
            };
            let outcome = outcomes[last.min(value as usize)];
            Outcome {
                priority: std::hint::select_unpredictable(value == NEVER, NEVER, outcome.priority),
                id: outcome.id,
            }
        }
    }

    /// [`Early::get`] for a pair of bytes.
    #[inline(always)]
    pub(super) fn of_bytes(&self) -> impl Fn([u8; 2]) -> Candidate + Copy {
        let candidates = &self.byte_pairs[..1 << 16];
        move |bytes| candidates[usize::from(u16::from_le_bytes(bytes))]
    }

    /// A pair that doesn't exist never merges, whatever its symbols.
    #[inline(always)]
    pub(super) fn get<S: Simd>(&self, simd: S, left: u32, right: u32, exists: bool) -> Outcome {
        // All such pairs read one bucket, which is then at hand.
        let key = std::hint::select_unpredictable(exists, Key::new(left, right), Key::default());
        self.outcome(std::hint::select_unpredictable(exists, self.all.reader().get(simd, key), NEVER))
    }

    /// The same as [`get`](Self::get), without vectors.
    #[inline]
    pub(super) fn get_scalar(&self, left: u32, right: u32) -> Outcome {
        self.outcome(self.all.reader().get_scalar(Key::new(left, right)))
    }
}

impl fmt::Debug for Pairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pairs")
    }
}
