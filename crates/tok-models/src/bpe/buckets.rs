//! A hash table from a pair of symbols to a number.
//!
//! Whether a pair is there is a coin toss to the branch predictor, so a lookup has no branch on that: it compares
//! all the entries of one cache line at once.

use ahash::AHashMap;
use fearless_simd::prelude::*;
use fearless_simd::u32x8;
use prefetch_index::prefetch_index;

use crate::pages::Pages;

/// The value of a pair that isn't there. Real ones are lower.
pub(super) const NEVER: u32 = (1 << 24) - 1;

/// A pair of symbols, mixed so that any of its bits can number a bucket.
///
/// ```text
///  63          53 52                        22 21 20            0
/// +--------------+----------------------------+--+---------------+
/// |  11 bits     |  31 bits: the tag          |0 |  a label      |
/// +--------------+----------------------------+--+---------------+
///  the top bits, 11 or more, number the bucket
/// ```
///
/// Every bit of the pair is in the bucket's number or in the tag, so within a bucket equal tags mean equal pairs. The
/// label is the caller's, and no lookup reads it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Key(u64);

impl Key {
    /// Symbols are below 2²¹, so a pair of them is a 42-bit number. Multiplying by an odd number permutes those.
    #[inline(always)]
    pub(super) fn new(left: u32, right: u32) -> Self {
        Self((u64::from(left) << 21 | u64::from(right)).wrapping_mul(0x278_DDE6_E5FD << 22))
    }

    /// `label` must be below 2²¹.
    #[inline(always)]
    pub(super) fn with_label(self, label: usize) -> Self {
        Self(self.0 | label as u64)
    }

    #[inline(always)]
    pub(super) fn label(self) -> usize {
        self.0 as usize % (1 << 21)
    }

    /// The lowest bit is set, so that no tag is an empty slot's zero.
    #[inline(always)]
    fn tag(self) -> u32 {
        (self.0 >> 21) as u32 | 1
    }

    /// Which bit of its bucket's filter it sets. No table has enough buckets to be numbered by these bits.
    #[inline(always)]
    fn filter_bit(self) -> u32 {
        (self.0 >> 36) as u32 % 32
    }
}

/// One cache line, for up to seven pairs.
///
/// ```text
/// tags     | t0 | t1 | t2 | t3 | t4 | t5 | t6 | unused |
/// values   | v0 | v1 | v2 | v3 | v4 | v5 | v6 | other  |
/// ```
///
/// A lookup compares all the tags at once, and reads the value under the first that matches, or else `other`. Values
/// are stored with the bits of [`NEVER`] flipped, so a bucket of zeros answers `NEVER` to everything. Where an eighth
/// pair belongs in the bucket, `other` is [`OVERFLOWED`].
type Bucket = [[u32; 8]; 2];
const TAGS: usize = 0;
const VALUES: usize = 1;
const OTHER: usize = 7;
const OVERFLOWED: u32 = u32::MAX;

pub(super) struct Buckets {
    buckets: Pages<Bucket>,
    /// For each bucket, a bit for each of its keys, which rules most pairs out without reading the bucket.
    filters: Vec<u32>,
    /// How many entries each bucket has. A new pair is then only written, with no wait for its bucket to be read,
    /// which would be most of the time to load.
    lens: Vec<u8>,
    /// Leaves a key's bucket.
    shift: u32,
    /// The pairs that found their bucket full.
    overflow: AHashMap<u64, u32>,
}

/// What a loop of lookups keeps in registers.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    buckets: &'a [Bucket],
    filters: &'a [u32],
    shift: u32,
    overflow: &'a AHashMap<u64, u32>,
}

impl Buckets {
    pub(super) fn with_capacity(pairs: usize) -> Self {
        let len = (pairs / 4).next_power_of_two().max(1 << 11);
        Self {
            buckets: Pages::zeroed(len),
            filters: vec![0; len],
            lens: vec![0; len],
            shift: 64 - len.ilog2(),
            overflow: AHashMap::new(),
        }
    }

    /// Of two values for one pair, the later counts.
    #[inline]
    pub(super) fn insert(&mut self, key: Key, value: u32) {
        let at = (key.0 >> self.shift) as usize;
        let bucket = &mut self.buckets[at];
        let bit = 1 << key.filter_bit();
        let may_be_there = self.filters[at] & bit != 0;
        self.filters[at] |= bit;
        let earlier = if may_be_there { bucket[TAGS].iter().position(|&tag| tag == key.tag()) } else { None };
        match earlier.unwrap_or(self.lens[at].into()) {
            slot @ ..OTHER => {
                bucket[TAGS][slot] = key.tag();
                bucket[VALUES][slot] = value ^ NEVER;
                self.lens[at] += u8::from(earlier.is_none());
            }
            _ => {
                bucket[VALUES][OTHER] = OVERFLOWED;
                self.overflow.insert(key.0 >> 22, value);
            }
        }
    }

    #[inline(always)]
    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { buckets: &self.buckets, filters: &self.filters, shift: self.shift, overflow: &self.overflow }
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn bucket(self, key: Key) -> &'a Bucket {
        &self.buckets[(key.0 >> self.shift) as usize]
    }

    /// Whether the key may be in the table, which is known without its bucket.
    #[inline(always)]
    pub(super) fn may_have(self, key: Key) -> bool {
        self.filters[(key.0 >> self.shift) as usize] >> key.filter_bit() & 1 == 1
    }

    /// Starts loading a key's bucket.
    #[inline(always)]
    pub(super) fn prefetch(self, key: Key) {
        prefetch_index(self.buckets, (key.0 >> self.shift) as usize);
    }

    #[inline(always)]
    pub(super) fn get<S: Simd>(self, simd: S, key: Key) -> u32 {
        let bucket = self.bucket(key);
        let found = u32x8::from_slice(simd, &bucket[TAGS]).simd_eq(key.tag()).to_bitmask();
        self.value(key, bucket[VALUES][(found | 1 << OTHER).trailing_zeros() as usize])
    }

    /// The same as [`get`](Self::get), without vectors.
    #[inline]
    pub(super) fn get_scalar(self, key: Key) -> u32 {
        let bucket = self.bucket(key);
        let slot = bucket[TAGS].iter().position(|&tag| tag == key.tag()).unwrap_or(OTHER);
        self.value(key, bucket[VALUES][slot])
    }

    #[inline(always)]
    fn value(self, key: Key, stored: u32) -> u32 {
        if stored == OVERFLOWED { overflowed(self.overflow, key) } else { stored ^ NEVER }
    }
}

#[cold]
fn overflowed(overflow: &AHashMap<u64, u32>, key: Key) -> u32 {
    overflow.get(&(key.0 >> 22)).copied().unwrap_or(NEVER)
}
