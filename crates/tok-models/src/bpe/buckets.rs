//! A hash table from a pair of symbols to a number.
//!
//! Whether a pair is there is a coin toss to the branch predictor, so a lookup has no branch on that: it compares
//! all eight entries of one cache line at once.

use ahash::AHashMap;
use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use crate::pages::Pages;

/// The value of a pair that isn't there. Real ones are lower.
pub(super) const NEVER: u32 = (1 << 24) - 1;
const EMPTY: u32 = 0;

/// A pair of symbols, mixed, in the top 42 bits. The lowest 21 are the caller's, and no lookup reads them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Key(pub(super) u64);

impl Key {
    /// Symbols are below 2²¹, so a pair of them is a 42-bit number. Multiplying by an odd number permutes those.
    #[inline(always)]
    pub(super) fn new(left: u32, right: u32) -> Self {
        Self((u64::from(left) << 21 | u64::from(right)).wrapping_mul(0x278_DDE6_E5FD << 22))
    }

    /// The lower 31 of the 42 bits. The bucket's number has the other 11, so in a bucket equal tags mean equal pairs.
    #[inline(always)]
    fn tag(self) -> u32 {
        (self.0 >> 21) as u32 | 1
    }
}

/// One cache line: eight tags, and their values.
type Bucket = [[u32; 8]; 2];
const TAGS: usize = 0;
const VALUES: usize = 1;

pub(super) struct Buckets {
    buckets: Pages<Bucket>,
    /// For each bucket, how many entries it has, below a bit for each of their tags. A new pair is then only
    /// written, with no wait for its bucket to be read, which would be most of the time to load.
    summaries: Vec<u32>,
    /// Leaves a key's bucket.
    shift: u32,
    /// The pairs that found their bucket full.
    overflow: AHashMap<u64, u32>,
}

/// What a loop of lookups keeps in registers.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    buckets: &'a [Bucket],
    shift: u32,
    overflow: &'a AHashMap<u64, u32>,
}

impl Buckets {
    pub(super) fn with_capacity(pairs: usize) -> Self {
        let len = (pairs / 4).next_power_of_two().max(1 << 11);
        let (buckets, summaries) = (Pages::zeroed(len), vec![0; len]);
        Self { buckets, summaries, shift: 64 - len.ilog2(), overflow: AHashMap::new() }
    }

    /// Of two values for one pair, the later counts.
    #[inline]
    pub(super) fn insert(&mut self, key: Key, value: u32) {
        let (at, tag) = ((key.0 >> self.shift) as usize, key.tag());
        let (bucket, summary, bit) = (&mut self.buckets[at], &mut self.summaries[at], 16 << (tag / 2 % 28));
        let earlier = (*summary & bit != 0).then(|| bucket[TAGS].iter().position(|&it| it == tag)).flatten();
        *summary |= bit;
        match earlier.unwrap_or(*summary as usize % 16) {
            slot @ ..8 => {
                (bucket[TAGS][slot], bucket[VALUES][slot]) = (tag, value);
                *summary += u32::from(earlier.is_none());
            }
            _ => drop(self.overflow.insert(key.0 >> 22, value)),
        }
    }

    #[inline(always)]
    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { buckets: &self.buckets, shift: self.shift, overflow: &self.overflow }
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn bucket(self, key: Key) -> &'a Bucket {
        &self.buckets[(key.0 >> self.shift) as usize]
    }

    /// Reads the keys' buckets in a loop so short that the processor waits for all of them at once.
    #[inline(always)]
    pub(super) fn fetch(self, keys: &[Key]) {
        std::hint::black_box(keys.iter().fold(0, |all, &key| all | self.bucket(key)[TAGS][0]));
    }

    #[inline(always)]
    pub(super) fn get<S: Simd>(self, simd: S, key: Key) -> u32 {
        let bucket = self.bucket(key);
        let found = u32x8::from_slice(simd, &bucket[TAGS]).simd_eq(key.tag()).to_bitmask();
        // One branch, and a rare one: the bucket is full and doesn't have the pair.
        if found | u64::from(!bucket[TAGS][7] & 1) == 0 {
            return overflowed(self.overflow, key);
        }
        std::hint::select_unpredictable(
            found == 0,
            NEVER,
            bucket[VALUES][found.trailing_zeros() as usize & 7],
        )
    }

    /// The same as [`get`](Self::get), without vectors.
    #[inline]
    pub(super) fn get_scalar(self, key: Key) -> u32 {
        let (bucket, tag) = (self.bucket(key), key.tag());
        match bucket[TAGS].iter().position(|&found| found == tag || found == EMPTY) {
            Some(at) if bucket[TAGS][at] == tag => bucket[VALUES][at],
            Some(_) => NEVER,
            None => overflowed(self.overflow, key),
        }
    }
}

#[cold]
fn overflowed(overflow: &AHashMap<u64, u32>, key: Key) -> u32 {
    overflow.get(&(key.0 >> 22)).copied().unwrap_or(NEVER)
}
