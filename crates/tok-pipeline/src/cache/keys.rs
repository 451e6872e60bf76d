//! Turns a word into its key in the table.
//!
//! ```text
//!            byte 0                                    14   byte 15
//!          +---------------------------------------------+-------------+
//! " cat"   | 20 63 61 74 00 00 00 00 00 00 00 00 00 00 00 | 0x80 + 4    |   before the seed is mixed in
//!          +-----------------------+---------------------+-------------+
//! long     | hash                  | length, a constant  | 0xC0        |
//!          +-----------------------+---------------------+-------------+
//! ```
//!
//! Each cache flips a short key's first 15 bytes by a random seed, and a long word's hash starts from that seed. So no text
//! can be made to collide on purpose.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

/// The longest word that is its own key.
pub(super) const MAX_SHORT: usize = 15;
/// The upper half of a long word's key, less its length. Its bits are well mixed, since a hash multiplies by it.
const LONG_MARK: u64 = 0xC0_9E37_79B9_7F00 << 8;

/// Its upper half is never zero, which is what an empty slot has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key(pub(super) [u64; 2]);

impl Key {
    /// What a long word has in place of its key in the hot loops. No slot has it.
    pub(super) const LONG: Self = Self([u64::MAX; 2]);

    /// Whether it is the word itself.
    #[inline(always)]
    pub(super) fn is_short(self) -> bool {
        self.0[1].to_ne_bytes()[7] < 0xC0
    }

    #[inline(always)]
    pub(super) fn hash(self) -> usize {
        let product = u128::from(self.0[0]) * u128::from(self.0[1]);
        (product as u64 ^ (product >> 64) as u64) as usize
    }
}

/// Makes keys.
#[repr(C, align(16))]
pub(super) struct Keys {
    /// By a word's length. The last is for any long word.
    masks: [Masks; MAX_SHORT + 2],
}

/// A key is `bytes & keep ^ flip`, where `bytes` are the 16 from the word's start.
#[repr(C)]
struct Masks {
    keep: [u8; 16],
    flip: [u8; 16],
}

impl Keys {
    pub(super) fn new() -> Self {
        let hasher = ahash::RandomState::new();
        let seed = (u128::from(hasher.hash_one(0)) << 64 | u128::from(hasher.hash_one(1))) >> 8;
        let masks = std::array::from_fn(|len| match len {
            ..=MAX_SHORT => Masks {
                keep: ((1u128 << (8 * len)) - 1).to_le_bytes(),
                flip: (seed | (0x80 + len as u128) << 120).to_le_bytes(),
            },
            _ => Masks { keep: [0; 16], flip: bytemuck::cast(Key::LONG.0) },
        });
        Self { masks }
    }

    #[inline(always)]
    pub(super) fn of(&self, word: &[u8]) -> Key {
        let Some(last) = word.last_chunk::<16>() else {
            let flip = u128::from_le_bytes(self.masks[word.len()].flip);
            return Key(bytemuck::cast((as_number(word) ^ flip).to_le_bytes()));
        };
        let seed: [u64; 2] = bytemuck::cast(self.masks[0].flip);
        // The last 16 bytes may overlap the chunk before them.
        let (chunks, _) = word[..word.len() - 1].as_chunks();
        let hash = chunks.iter().chain([last]).fold(0, |hash, &bytes| {
            let [low, high]: [u64; 2] = bytemuck::cast(bytes);
            Key([low ^ seed[0] ^ hash, high ^ seed[1]]).hash() as u64
        });
        Key([hash, (LONG_MARK | word.len() as u64).to_le()])
    }

    /// The key of the word that is the first `len` of `bytes`, or [`Key::LONG`].
    #[inline(always)]
    pub(super) fn short<S: Simd>(&self, simd: S, bytes: &[u8; 16], len: usize) -> Key {
        let Masks { keep, flip } = &self.masks[len.min(MAX_SHORT + 1)];
        let [bytes, keep, flip] = [bytes, keep, flip].map(|bytes| u8x16::from_slice(simd, bytes));
        Key(bytemuck::cast(<[u8; 16]>::from(bytes & keep ^ flip)))
    }
}

/// Up to 16 bytes as a little-endian number, from two reads that may overlap. A copy of any length is several times slower.
#[inline(always)]
fn as_number(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << (8 * (len - 8))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))).into()
    } else {
        bytes.iter().rev().fold(0, |later, &byte| later << 8 | u32::from(byte)).into()
    }
}
