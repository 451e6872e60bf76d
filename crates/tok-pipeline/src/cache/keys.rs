//! Turns a word into its key in the table.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::entry::SHORT;
use super::table::Key;

/// Makes keys. The top byte of one says what it is: 0x80 plus the length for a short word, and 0xC0 for a long one.
#[derive(Clone)]
#[repr(C, align(16))]
pub(super) struct Keys {
    /// By a word's length, the bits of 16 loaded bytes to keep, and the bits to flip.
    shapes: [[[u8; 16]; 2]; SHORT + 2],
}

/// What a long word has in place of its key in the hot loops. No slot has it.
pub(super) const LONG: Key = Key([u64::MAX; 2]);

impl Keys {
    pub(super) fn new() -> Self {
        let hasher = ahash::RandomState::new();
        let seed = (u128::from(hasher.hash_one(0)) << 64 | u128::from(hasher.hash_one(1))) >> 8;
        let shapes = std::array::from_fn(|len| match len {
            ..=SHORT => [(1 << (8 * len)) - 1, seed | (0x80 | len as u128) << 120].map(u128::to_le_bytes),
            _ => [[0; 16], bytemuck::cast(LONG.0)],
        });
        Self { shapes }
    }

    /// A long word's key holds its length and its hash.
    #[inline(always)]
    pub(super) fn of(&self, word: &[u8]) -> Key {
        let Some(last) = word.last_chunk::<16>() else {
            let mut bytes = [0; 16];
            bytes[..word.len()].copy_from_slice(word);
            return dispatch!(Level::baseline(), simd => self.short(simd, &bytes, word.len()));
        };
        let seed: [u64; 2] = bytemuck::cast(self.shapes[0][1]);
        let hash = word[..word.len() - 1].as_chunks().0.iter().chain([last]).fold(0, |hash, &bytes| {
            let [low, high]: [u64; 2] = bytemuck::cast(bytes);
            Key([low ^ seed[0] ^ hash, high ^ seed[1]]).hash() as u64
        });
        Key([hash, (0xC0_9E37_79B9_7F00 << 8 | word.len() as u64).to_le()])
    }

    /// The key of the word that is the first `len` of `bytes`, or [`LONG`].
    #[inline(always)]
    pub(super) fn short<S: Simd>(&self, simd: S, bytes: &[u8; 16], len: usize) -> Key {
        let [keep, flip] = &self.shapes[len.min(SHORT + 1)];
        let [bytes, keep, flip] = [bytes, keep, flip].map(|bytes| u8x16::from_slice(simd, bytes));
        Key(bytemuck::cast(<[u8; 16]>::from(bytes & keep ^ flip)))
    }
}
