//! Classifies a window of 64 bytes into bit masks.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::class::{CASELESS, CLASSES, LOWER, MARK, OTHER, UPPER};

/// The bits below bit `n`.
#[inline(always)]
pub(super) fn below(n: usize) -> u64 {
    if n >= 64 { u64::MAX } else { (1 << n) - 1 }
}

/// 64 bytes of text in vector registers, with zeros past the text's end.
#[derive(Clone, Copy)]
pub(super) struct Bytes<S: Simd>(u8x64<S>);

impl<S: Simd> Bytes<S> {
    #[inline(always)]
    pub(super) fn load(simd: S, text: &[u8]) -> Self {
        if let Some(window) = text.first_chunk::<64>() {
            return Self(u8x64::from_slice(simd, window));
        }
        let mut padded = [0; 64];
        padded[..text.len()].copy_from_slice(text);
        Self(u8x64::from_slice(simd, &padded))
    }

    #[inline(always)]
    pub(super) fn equal(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    #[inline(always)]
    pub(super) fn within(self, first: u8, last: u8) -> u64 {
        (self.0 - first).simd_le(last - first).to_bitmask()
    }
}

/// The classes of a window. Every byte of a character has the character's class.
pub(super) struct Masks {
    /// How many bytes were classified. The window stops early at a character that it cuts through,
    /// and at a rare one that the bit arithmetic leaves to the scalar matcher.
    pub(super) len: usize,
    pub(super) upper: u64,
    pub(super) lower: u64,
    pub(super) caseless: u64,
    pub(super) digit: u64,
    pub(super) whitespace: u64,
    pub(super) space: u64,
    pub(super) newline: u64,
    pub(super) apostrophe: u64,
    pub(super) slash: u64,
    /// The bytes of a character after its first.
    pub(super) continuation: u64,
}

impl Masks {
    /// With `marks_are_symbols` off, a combining mark is one of the rare characters.
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, text: &[u8], marks_are_symbols: bool) -> Self {
        let bytes = Bytes::load(simd, text);
        let space = bytes.equal(b' ');
        let mut masks = Self {
            len: text.len().min(64),
            upper: bytes.within(b'A', b'Z'),
            lower: bytes.within(b'a', b'z'),
            caseless: 0,
            digit: bytes.within(b'0', b'9'),
            whitespace: space | bytes.within(b'\t', b'\r'),
            space,
            newline: bytes.equal(b'\n') | bytes.equal(b'\r'),
            apostrophe: bytes.equal(b'\''),
            slash: bytes.equal(b'/'),
            continuation: 0,
        };
        let leads = bytes.within(0xC0, 0xFF);
        if leads != 0 {
            masks.continuation = bytes.within(0x80, 0xBF);
            masks.classify_beyond_ascii(simd, text, leads, marks_are_symbols);
        }
        masks
    }

    #[inline(always)]
    fn classify_beyond_ascii<S: Simd>(&mut self, simd: S, text: &[u8], leads: u64, marks_are_symbols: bool) {
        // Each character's class goes at its first byte, and the masks are then read off all at once.
        let (table, mut classes) = (&*CLASSES, [0; 64]);
        let mut rest = leads;
        while rest != 0 {
            let at = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            classes[at] = table.of(decode(&text[at..]));
        }
        let classes = Bytes::load(simd, &classes);
        let (upper, lower, caseless) = (classes.equal(UPPER), classes.equal(LOWER), classes.equal(CASELESS));
        let symbols = classes.equal(OTHER) | if marks_are_symbols { classes.equal(MARK) } else { 0 };
        let rare = leads & !(upper | lower | caseless | symbols);
        if text.get(64).is_some_and(|byte| byte & 0xC0 == 0x80) {
            self.len = 63 - leads.leading_zeros() as usize;
        }
        self.len = self.len.min(rare.trailing_zeros() as usize);
        self.upper |= upper | fill(upper << 1, self.continuation);
        self.lower |= lower | fill(lower << 1, self.continuation);
        self.caseless = caseless | fill(caseless << 1, self.continuation);
    }
}

/// The code point of the multi-byte character that `text` starts with.
#[inline(always)]
fn decode(text: &[u8]) -> u32 {
    let (lead, tail) = (u32::from(text[0]), |i: usize| u32::from(text[i] & 0x3F));
    match lead {
        ..0xE0 => (lead & 0x1F) << 6 | tail(1),
        0xE0..0xF0 => (lead & 0x0F) << 12 | tail(1) << 6 | tail(2),
        _ => (lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3),
    }
}

/// Spreads each seed to the end of the run of ones that it lies in: adding the seed carries through the run.
#[inline(always)]
pub(super) fn fill(seeds: u64, runs: u64) -> u64 {
    let seeds = seeds & runs;
    ((runs.wrapping_add(seeds) ^ runs) | seeds) & runs
}
