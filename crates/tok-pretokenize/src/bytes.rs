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
/// 64 bytes of `text`, and returns their first bytes. No branch depends on the length of one in the Basic
/// Multilingual Plane.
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
    let (basic, beyond) = (bytes.within(0xC0, 0xEF), bytes.within(0xF0, 0xFF));
    // Decoding at every byte takes only a few vector instructions.
    let decode = |at: usize| {
        let [first, second, third] = [0, 1, 2].map(|next| u16::from(window[at + next]));
        let two_bytes = (first & 0x1F) << 6 | second & 0x3F;
        if first < 0xE0 { two_bytes } else { two_bytes << 6 | third & 0x3F }
    };
    if basic != 0 {
        let mut code_points = [0; 64];
        for (at, code_point) in code_points.iter_mut().enumerate() {
            *code_point = decode(at);
        }
        for_each_bit(basic, |at| each(at, 2 + usize::from(window[at] >= 0xE0), code_points[at].into()));
    }
    for_each_bit(beyond, |at| {
        let later = window[at + 1..at + 4].iter();
        each(at, 4, later.fold(u32::from(window[at] & 7), |bits, &byte| bits << 6 | u32::from(byte & 0x3F)));
    });
    basic | beyond
}

#[inline(always)]
fn for_each_bit(mut bits: u64, mut each: impl FnMut(usize)) {
    while bits != 0 {
        each(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// Spreads each seed to the end of the run of ones that it lies in: adding the seed carries through the run.
#[inline(always)]
pub(crate) fn fill(seeds: u64, runs: u64) -> u64 {
    let seeds = seeds & runs;
    ((runs.wrapping_add(seeds) ^ runs) | seeds) & runs
}
