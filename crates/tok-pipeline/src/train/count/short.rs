//! Counts the words that are short enough to be their own keys, which is nearly all of them in most languages.
//!
//! ```text
//!            byte 0                                    14   byte 15
//!          +----------------------------------------------+---------+
//! " cat"   | 20 63 61 74 00 00 00 00 00 00 00 00 00 00 00 |    4    |
//!          +----------------------------------------------+---------+
//! ```
//!
//! A slot has the key and the count, so counting a word reads one cache line. That line is on its way from memory
//! while the words before it are counted.

use prefetch_index::prefetch_index;

use super::seen::Seen;
use crate::cache::slots::{Slot, Slots};

/// The longest word that is its own key.
pub(super) const MAX_SHORT: usize = 15;
/// A word's slot is asked for this many words before its turn.
const AHEAD: usize = 128;

/// For each length, ones over a word's bytes.
const MASKS: [u128; MAX_SHORT + 1] = {
    let mut masks = [0; MAX_SHORT + 1];
    let mut len = 0;
    while len <= MAX_SHORT {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

/// A short word, in two halves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key([u64; 2]);

impl Key {
    /// The word that is the first `len` of `bytes`.
    #[inline(always)]
    pub(super) fn new(bytes: [u8; 16], len: usize) -> Self {
        let key = u128::from_le_bytes(bytes) & MASKS[len] | (len as u128) << 120;
        Self([key as u64, (key >> 64) as u64])
    }

    /// No word is empty, so only a free slot has zeros where the length is.
    #[inline(always)]
    fn is_free(self) -> bool {
        self.0[1] == 0
    }

    /// The word's bytes, and how many of them count.
    pub(super) fn bytes(self) -> ([u8; 16], usize) {
        let bytes: [u8; 16] = bytemuck::cast(self.0.map(u64::to_le_bytes));
        (bytes, bytes[MAX_SHORT].into())
    }
}

/// Hashes keys from a random seed, so that no text can be made to collide on purpose.
#[derive(Clone, Copy)]
pub(super) struct Seed([u64; 2]);

impl Default for Seed {
    fn default() -> Self {
        let random = ahash::RandomState::new();
        Self([random.hash_one(0), random.hash_one(1)])
    }
}

impl Seed {
    #[inline(always)]
    pub(super) fn hash(self, key: Key) -> usize {
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        let mixed = fold(key.0[0] ^ self.0[0], key.0[1] ^ self.0[1]);
        // After one product, some seeds leave similar words in neighbouring slots.
        fold(mixed, 0x9E37_79B9_7F4A_7C15) as usize
    }
}

/// A short word and its count.
#[derive(Clone, Copy)]
pub(super) struct Short {
    pub(super) key: Key,
    pub(super) seen: Seen,
}

impl Short {
    #[inline(always)]
    fn pack(self) -> Slot {
        [self.key.0[0], self.key.0[1], self.seen.count, self.seen.first]
    }

    #[inline(always)]
    fn unpack([low, high, count, first]: Slot) -> Self {
        Self { key: Key([low, high]), seen: Seen { count, first } }
    }
}

/// A hash table that is at most half full. A word whose home is taken has the nearest free slot.
pub(super) struct ShortWords {
    slots: Slots,
    len: usize,
    seed: Seed,
}

impl Default for ShortWords {
    fn default() -> Self {
        Self { slots: Slots::Heap(Vec::new()), len: 0, seed: Seed::default() }
    }
}

impl ShortWords {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Short> {
        self.slots.get().iter().map(|&slot| Short::unpack(slot)).filter(|word| !word.key.is_free())
    }

    /// Forgets the words, and keeps the room.
    pub(super) fn clear(&mut self) {
        self.slots.get_mut().fill(Slot::default());
        self.len = 0;
    }

    pub(super) fn add_all(&mut self, words: &[Short]) {
        let needed = 2 * (self.len + words.len());
        if needed > self.slots.get().len() {
            self.grow(needed.next_power_of_two());
        }
        let slots = self.slots.get_mut();
        let seed = self.seed;
        let ask_for = |slots: &[Slot], word: &Short| {
            let home = seed.hash(word.key) & (slots.len() - 1);
            prefetch_index(slots, home);
            home
        };

        let mut homes = [0; AHEAD];
        for (home, word) in homes.iter_mut().zip(words) {
            *home = ask_for(slots, word);
        }
        let mut new = 0;
        for (at, &word) in words.iter().enumerate() {
            let home = homes[at % AHEAD];
            if let Some(later) = words.get(at + AHEAD) {
                homes[at % AHEAD] = ask_for(slots, later);
            }
            new += usize::from(add(slots, word, home));
        }
        self.len += new;
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let mut grown = Slots::empty(len);
        let slots = grown.get_mut();
        // Reading a fresh page before writing it would take two faults.
        slots.fill(Slot::default());
        for word in self.iter() {
            add(slots, word, self.seed.hash(word.key) & (len - 1));
        }
        self.slots = grown;
    }
}

/// Returns whether the word is new.
#[inline(always)]
fn add(slots: &mut [Slot], word: Short, home: usize) -> bool {
    let mut step = 0;
    loop {
        // Unlike a sum, this tries the other slot of the same cache line first.
        let at = home ^ step;
        let mut known = Short::unpack(slots[at]);
        if known.key == word.key {
            known.seen.add(word.seen);
            slots[at] = known.pack();
            return false;
        }
        if known.key.is_free() {
            slots[at] = word.pack();
            return true;
        }
        step += 1;
    }
}
