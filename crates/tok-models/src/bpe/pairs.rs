//! The table that says what a pair of symbols merges into, and how soon.
//!
//! Whether a pair merges is a coin toss to the branch predictor, so a lookup has no branch on that: it compares
//! all eight entries of one cache line at once.

use std::fmt;

use ahash::AHashMap;
use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::Merge;
use super::alphabet::ByteIds;
use crate::Error;
use crate::pages::Pages;

/// The priority of a pair that doesn't merge. Real ones are lower.
pub(super) const NEVER: u32 = (1 << 24) - 1;
/// Symbols are below 2²¹, so a pair of them is a 42-bit number. This is an odd number, shifted so that a product
/// fills the top 42 bits of 64.
const MIX: u64 = 0x278_DDE6_E5FD << 22;
const EMPTY: u32 = 0;

/// What a pair becomes. The lowest priority merges first.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub(super) priority: u32,
    pub(super) id: u32,
}

/// A pair, as where to look for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lookup {
    bucket: u32,
    tag: u32,
}

/// One cache line: eight tags, and their values.
type Bucket = [[u32; 8]; 2];
const TAGS: usize = 0;
const VALUES: usize = 1;

pub(super) struct Pairs {
    /// The last is always empty, and stands in for a bucket that need not be read.
    buckets: Pages<Bucket>,
    /// For each bucket, a bit for each of its tags. Most pairs don't merge, and this tells nine in ten of those
    /// from the processor's cache, where their bucket would not be.
    filter: Vec<u32>,
    /// How many entries each bucket has.
    used: Vec<u8>,
    /// Leaves a mixed pair's bucket, and below that five bits for the filter.
    shift: u32,
    /// The pairs that found their bucket full.
    overflow: AHashMap<Lookup, u32>,
    /// The outcome of each value. It is empty in the usual case, where the value is the priority and
    /// the id is the value plus `first_id`.
    outcomes: Vec<Outcome>,
    first_id: u32,
    /// The value for every pair of single bytes, which is where a byte-level piece starts.
    byte_pairs: Vec<u32>,
}

impl Pairs {
    fn with_capacity(pairs: usize, outcomes: Vec<Outcome>, first_id: u32) -> Self {
        // With 2¹¹ buckets or more, a tag needs at most 31 bits.
        let len = (pairs / 4).next_power_of_two().max(1 << 11);
        Self {
            buckets: Pages::zeroed(len + 1),
            filter: vec![0; len],
            used: vec![0; len],
            shift: 64 - 5 - len.ilog2(),
            overflow: AHashMap::new(),
            outcomes,
            first_id,
            byte_pairs: Vec::new(),
        }
    }

    /// A table whose values are places in `merges`.
    pub(super) fn listed(merges: &[Merge]) -> Result<Self, Error> {
        if merges.len() >= NEVER as usize {
            return Err(Error::Invalid(format!(
                "there are {} merges; the limit is {}",
                merges.len(),
                NEVER - 1
            )));
        }
        let first_id = merges.first().map_or(0, |merge| merge.result);
        let outcomes = (0..).zip(merges).map(|(priority, merge)| Outcome { priority, id: merge.result });
        let in_step = outcomes.clone().all(|outcome| outcome.id == first_id + outcome.priority);
        let mut pairs = Self::with_capacity(
            merges.len(),
            if in_step { Vec::new() } else { outcomes.collect() },
            first_id,
        );
        (0..).zip(merges).for_each(|(place, merge)| pairs.insert(merge.left, merge.right, place));
        Ok(pairs)
    }

    /// An empty table whose values will be the ids of the results. The best score merges first, or else the lowest id.
    pub(super) fn by_result(ids: usize, scores: Option<&[f32]>) -> Self {
        let scores = scores.unwrap_or_default();
        let mut sorted = scores.to_vec();
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        let priority = |score: &f32| sorted.partition_point(|other| other.total_cmp(score).is_gt()) as u32;
        let outcomes = (0..).zip(scores).map(|(id, score)| Outcome { priority: priority(score), id });
        Self::with_capacity(ids, outcomes.collect(), 0)
    }

    /// Where a pair is, and its bit of the filter. Multiplying by an odd number permutes the 42-bit numbers, and the
    /// bucket and the tag together hold all 42 bits, so equal tags mean equal pairs.
    #[inline(always)]
    fn place(&self, left: u32, right: u32) -> (Lookup, u32) {
        let mixed = (u64::from(left) << 21 | u64::from(right)).wrapping_mul(MIX);
        let top = (mixed >> self.shift) as u32;
        (Lookup { bucket: top >> 5, tag: (mixed >> 21) as u32 | 1 }, top % 32)
    }

    /// A new pair is only written, with no wait for its bucket to be read, which is most of the time to load.
    #[inline]
    pub(super) fn insert(&mut self, left: u32, right: u32, value: u32) {
        let (lookup, bit) = self.place(left, right);
        let (at, tag, bit) = (lookup.bucket as usize, lookup.tag, 1 << bit);
        let (bucket, used) = (&mut self.buckets[at], &mut self.used[at]);
        let earlier = (self.filter[at] & bit != 0)
            .then(|| bucket[TAGS].iter().position(|&found| found == tag))
            .flatten();
        self.filter[at] |= bit;
        match earlier.unwrap_or(usize::from(*used)) {
            slot @ ..8 => {
                (bucket[TAGS][slot], bucket[VALUES][slot], *used) =
                    (tag, value, *used + u8::from(earlier.is_none()))
            }
            _ => drop(self.overflow.insert(lookup, value)),
        }
    }

    /// Fills in what [`of_bytes`](Self::of_bytes) reads.
    pub(super) fn index_bytes(&mut self, ids: &ByteIds, merges: &[Merge]) {
        let bytes: AHashMap<u32, usize> = (0..=255).map(|byte| (ids.of(byte), usize::from(byte))).collect();
        let last = (0..=255).filter(|&byte| ids.cover(&[byte])).map(|byte| ids.of(byte)).max().unwrap_or(0);
        self.byte_pairs = vec![NEVER; 1 << 16];
        for merge in merges.iter().filter(|merge| merge.left.max(merge.right) <= last) {
            if let (Some(left), Some(right)) = (bytes.get(&merge.left), bytes.get(&merge.right)) {
                self.byte_pairs[left << 8 | right] = self.value(merge.left, merge.right);
            }
        }
    }

    #[inline(always)]
    fn outcome(&self, value: u32) -> Outcome {
        let Some(last) = self.outcomes.len().checked_sub(1) else {
            return Outcome { priority: value, id: value + self.first_id };
        };
        let outcome = self.outcomes[last.min(value as usize)];
        Outcome {
            priority: std::hint::select_unpredictable(value == NEVER, NEVER, outcome.priority),
            id: outcome.id,
        }
    }

    #[inline(always)]
    pub(super) fn of_bytes(&self, left: u8, right: u8) -> Outcome {
        self.outcome(self.byte_pairs[usize::from(left) << 8 | usize::from(right)])
    }

    /// A pair that doesn't exist never merges, whatever its symbols.
    #[inline(always)]
    pub(super) fn get<S: Simd>(&self, simd: S, left: u32, right: u32, exists: bool) -> Outcome {
        let (lookup, may_merge) = self.locate(left, right);
        let bucket =
            std::hint::select_unpredictable(may_merge & exists, lookup.bucket, self.filter.len() as u32);
        self.read(simd, Lookup { bucket, ..lookup })
    }

    /// The first half of a lookup, which reads no bucket. It also tells whether the second half is needed.
    #[inline(always)]
    pub(super) fn locate(&self, left: u32, right: u32) -> (Lookup, bool) {
        let (lookup, bit) = self.place(left, right);
        (lookup, self.filter[lookup.bucket as usize] >> bit & 1 == 1)
    }

    #[inline(always)]
    pub(super) fn read<S: Simd>(&self, simd: S, lookup: Lookup) -> Outcome {
        let bucket = &self.buckets[lookup.bucket as usize];
        let found = u32x8::from_slice(simd, &bucket[TAGS]).simd_eq(lookup.tag).to_bitmask();
        // One branch, and a rare one: the bucket is full and doesn't have the pair.
        if found | u64::from(!bucket[TAGS][7] & 1) == 0 {
            return self.outcome(self.overflowed(lookup));
        }
        let value = bucket[VALUES][found.trailing_zeros() as usize & 7];
        self.outcome(std::hint::select_unpredictable(found == 0, NEVER, value))
    }

    /// The same as [`get`](Self::get), without vectors.
    #[inline]
    pub(super) fn get_scalar(&self, left: u32, right: u32) -> Outcome {
        self.outcome(self.value(left, right))
    }

    #[inline]
    fn value(&self, left: u32, right: u32) -> u32 {
        let (lookup, _) = self.place(left, right);
        let (bucket, tag) = (&self.buckets[lookup.bucket as usize], lookup.tag);
        match bucket[TAGS].iter().position(|&found| found == tag || found == EMPTY) {
            Some(at) if bucket[TAGS][at] == tag => bucket[VALUES][at],
            Some(_) => NEVER,
            None => self.overflowed(lookup),
        }
    }

    #[cold]
    fn overflowed(&self, lookup: Lookup) -> u32 {
        self.overflow.get(&lookup).copied().unwrap_or(NEVER)
    }
}

impl fmt::Debug for Pairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pairs({} buckets)", self.buckets.len())
    }
}
