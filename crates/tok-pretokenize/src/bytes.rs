//! Tests on 64 bytes at a time, which give bit masks.
//!
//! In every mask, bit `i` stands for byte `i`, so `mask << 1` reads "the byte before is".

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

/// The bits below bit `n`.
#[inline(always)]
pub(crate) fn below(n: usize) -> u64 {
    if n >= 64 { u64::MAX } else { (1 << n) - 1 }
}

/// 64 bytes of text in vector registers, with zeros past the text's end.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<S: Simd>(u8x64<S>);

impl<S: Simd> Bytes<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, text: &[u8]) -> Self {
        if let Some(window) = text.first_chunk::<64>() {
            return Self(u8x64::from_slice(simd, window));
        }
        let mut padded = [0; 64];
        padded[..text.len()].copy_from_slice(text);
        Self(u8x64::from_slice(simd, &padded))
    }

    #[inline(always)]
    pub(crate) fn equal(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn within(self, first: u8, last: u8) -> u64 {
        (self.0 - first).simd_le(last - first).to_bitmask()
    }
}

/// Passes `each` the position, the length and the code point of every character beyond ASCII that starts in the first
/// 64 bytes of `text`, and returns their first bytes. It takes one length after another, which spares a branch for each.
#[inline(always)]
pub(crate) fn wide_chars<S: Simd>(simd: S, text: &[u8], mut each: impl FnMut(usize, usize, u32)) -> u64 {
    let mut padded;
    let window = match text.first_chunk::<67>() {
        Some(window) => window,
        None => {
            padded = [0; 67];
            padded[..text.len()].copy_from_slice(text);
            &padded
        }
    };
    let bytes = Bytes::load(simd, window);
    let (two, three, four) = (bytes.within(0xC0, 0xDF), bytes.within(0xE0, 0xEF), bytes.within(0xF0, 0xFF));
    decode_each::<2>(window, two, &mut each);
    decode_each::<3>(window, three, &mut each);
    decode_each::<4>(window, four, &mut each);
    two | three | four
}

#[inline(always)]
fn decode_each<const LEN: usize>(
    window: &[u8; 67],
    mut leads: u64,
    each: &mut impl FnMut(usize, usize, u32),
) {
    while leads != 0 {
        let at = leads.trailing_zeros() as usize;
        leads &= leads - 1;
        let first = u32::from(window[at] & 0x7F >> LEN);
        each(at, LEN, (1..LEN).fold(first, |bits, next| bits << 6 | u32::from(window[at + next] & 0x3F)));
    }
}

/// Spreads each seed to the end of the run of ones that it lies in: adding the seed carries through the run.
#[inline(always)]
pub(crate) fn fill(seeds: u64, runs: u64) -> u64 {
    let seeds = seeds & runs;
    ((runs.wrapping_add(seeds) ^ runs) | seeds) & runs
}
