//! The block of ranges that a splitter fills.

use std::ops::Range;

use fearless_simd::prelude::*;

/// A splitter stops at about this many ranges, which keeps a block in the first-level cache.
const ENOUGH: usize = 1024;

/// For each byte, the numbers of its set bits.
#[cfg(target_arch = "x86_64")]
static SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0usize);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        // The place is the number of set bits below. A clear bit's number is overwritten or never read.
        table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        at += 1;
    }
    table
};

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Writes `base + i` for each set bit `i`, eight bits at a time, and anything after those.
    #[inline(always)]
    fn list_by_table(avx2: Avx2, base: usize, bits: u64, room: &mut [usize]) {
        use std::arch::x86_64::{_mm_cvtsi32_si128, _mm256_cvtepu8_epi64};

        use fearless_simd::u64x4;

        let (room, mut listed, mut base) = (&mut room[..64], 0, u64x4::splat(avx2, base as u64));
        for byte in bits.to_le_bytes() {
            for (half, &four) in SET_BITS[usize::from(byte)].as_chunks().0.iter().enumerate() {
                let four: u64x4<_> =
                    _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(i32::from_le_bytes(four))).simd_into(avx2);
                (four + base).store_slice(bytemuck::cast_slice_mut(&mut room[listed + 4 * half..][..4]));
            }
            (listed, base) = (listed + byte.count_ones() as usize, base + 8);
        }
    }
);

/// A reusable block of byte ranges, stored as a column of starts and a column of ends.
/// [`Splitter::split_block`](crate::Splitter::split_block) fills it.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    pub(crate) starts: Column,
    /// Empty when each range ends where the next starts; `starts` then has one more entry than there are ranges.
    pub(crate) ends: Column,
    /// Working memory for the automaton.
    pub(crate) labels: Vec<u8>,
    /// Working memory for the splitters that don't work in blocks.
    listed: Vec<Range<usize>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    /// Only the first `len` count.
    positions: Vec<usize>,
    pub(crate) len: usize,
}

impl Column {
    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.len >= ENOUGH
    }

    /// The next 64 entries.
    #[inline(always)]
    fn room(&mut self) -> &mut [usize] {
        if self.positions.len() < self.len + 64 {
            self.grow();
        }
        &mut self.positions[self.len..self.len + 64]
    }

    #[cold]
    fn grow(&mut self) {
        self.positions.resize(2 * (self.len + 64), 0);
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, position: usize) {
        self.room()[0] = position;
        self.len += 1;
    }

    fn replace(&mut self, positions: impl Iterator<Item = usize>) {
        self.positions.clear();
        self.positions.extend(positions);
        self.len = self.positions.len();
    }

    #[inline(always)]
    pub(crate) fn last(&self) -> usize {
        self.positions[self.len - 1]
    }

    /// Appends `base + i` for each set bit `i`. It writes in fixed groups and then advances by the true count,
    /// because a branch for each bit would be mispredicted once in every window.
    #[inline(always)]
    pub(crate) fn push_bits<S: Simd>(&mut self, simd: S, base: usize, mut bits: u64) {
        let count = bits.count_ones() as usize;
        #[cfg(target_arch = "x86_64")]
        if simd.level().as_avx512().is_some() {
            use fearless_simd::{mask8x64, u8x64};

            // One instruction lists them all.
            let all = u8x64::from_fn(simd, |at| at as u8);
            let listed: [u8; 64] = simd.compress_u8x64(all, mask8x64::from_bitmask(simd, bits)).into();
            let (room, listed) = (self.room().split_at_mut(24), listed.split_at(24));
            room.0.iter_mut().zip(listed.0).for_each(|(position, &at)| *position = base + usize::from(at));
            if count > 24 {
                room.1
                    .iter_mut()
                    .zip(listed.1)
                    .for_each(|(position, &at)| *position = base + usize::from(at));
            }
            self.len += count;
            return;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            list_by_table(avx2, base, bits, self.room());
            self.len += count;
            return;
        }
        let _ = simd;
        for group in self.room().chunks_exact_mut(16) {
            for position in group {
                *position = base + bits.trailing_zeros() as usize;
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        self.len += count;
    }
}

impl Ranges {
    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        (self.starts.len, self.ends.len) = (0, 0);
    }

    /// Replaces the ranges with those that `list` appends, moved on by `base`.
    pub(crate) fn fill_with<E>(
        &mut self,
        base: usize,
        list: impl FnOnce(&mut Vec<Range<usize>>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.clear();
        self.listed.clear();
        list(&mut self.listed)?;
        self.starts.replace(self.listed.iter().map(|range| base + range.start));
        self.ends.replace(self.listed.iter().map(|range| base + range.end));
        Ok(())
    }

    /// The start of each range.
    #[inline]
    pub fn starts(&self) -> &[usize] {
        &self.starts.positions[..self.ends().len()]
    }

    /// The end of each range.
    #[inline]
    pub fn ends(&self) -> &[usize] {
        match self.ends.len {
            0 => self.starts.positions.get(1..self.starts.len).unwrap_or_default(),
            len => &self.ends.positions[..len],
        }
    }

    /// The ranges, in order.
    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.starts().iter().zip(self.ends()).map(|(&start, &end)| start..end)
    }
}
