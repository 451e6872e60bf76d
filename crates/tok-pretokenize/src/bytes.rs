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

/// The code point and the length of the multi-byte character that `text` starts with.
#[inline(always)]
pub(crate) fn decode(text: &[u8]) -> (u32, usize) {
    let (lead, tail) = (u32::from(text[0]), |i: usize| u32::from(text[i] & 0x3F));
    match lead {
        ..0xE0 => ((lead & 0x1F) << 6 | tail(1), 2),
        0xE0..0xF0 => ((lead & 0x0F) << 12 | tail(1) << 6 | tail(2), 3),
        _ => ((lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 4),
    }
}

/// Spreads each seed to the end of the run of ones that it lies in: adding the seed carries through the run.
#[inline(always)]
pub(crate) fn fill(seeds: u64, runs: u64) -> u64 {
    let seeds = seeds & runs;
    ((runs.wrapping_add(seeds) ^ runs) | seeds) & runs
}
