//! The cache's table for words that are too long to be their own key.

use tok_models::pages::Pages;

use super::{FIRST_SLOTS, Kind, MAX_WORD};

pub(super) struct LongWords {
    /// Open addressing. A slot is zeros, or a word's hash and one more than its place in `records`.
    slots: Pages<[u32; 2]>,
    used: usize,
    /// For each word: its length and kind, the count of its values, its bytes, and its values.
    records: Vec<u32>,
    hasher: ahash::RandomState,
    bytes: usize,
}

fn header(word: &[u8], kind: Kind) -> u32 {
    (word.len() as u32) << 8 | kind as u32
}

impl LongWords {
    pub(super) fn new(bytes: usize, hasher: ahash::RandomState) -> Self {
        Self {
            slots: Pages::zeroed(FIRST_SLOTS),
            used: 0,
            records: Vec::new(),
            hasher,
            bytes: bytes.min(1 << 30),
        }
    }

    #[inline]
    pub(super) fn hash(&self, word: &[u8]) -> u32 {
        self.hasher.hash_one(word) as u32
    }

    /// Where a lookup starts, to prefetch.
    #[inline]
    pub(super) fn slot_address(&self, hash: u32) -> *const [u32; 2] {
        &self.slots[hash as usize & (self.slots.len() - 1)]
    }

    /// Where it most likely goes next.
    #[inline]
    pub(super) fn record_address(&self, hash: u32) -> *const u32 {
        let [found, place] = self.slots[hash as usize & (self.slots.len() - 1)];
        self.records.as_ptr().wrapping_add(if found == hash { place as usize } else { 0 })
    }

    #[inline]
    pub(super) fn get(&self, hash: u32, word: &[u8], kind: Kind) -> Option<&[u32]> {
        if word.len() > MAX_WORD {
            return None;
        }
        let slots = &*self.slots;
        let mut at = hash as usize;
        loop {
            at &= slots.len() - 1;
            let [found, place] = slots[at];
            let place = place.checked_sub(1)? as usize;
            if found == hash && self.records[place] == header(word, kind) {
                let (bytes, values) = self.records[place + 2..].split_at(word.len().div_ceil(4));
                if bytemuck::cast_slice::<u32, u8>(bytes)[..word.len()] == *word {
                    return Some(&values[..self.records[place + 1] as usize]);
                }
            }
            at += 1;
        }
    }

    pub(super) fn insert(&mut self, hash: u32, word: &[u8], kind: Kind, values: &[u32]) {
        if word.len() > MAX_WORD {
            return;
        }
        if self.records.len() * 4 > self.bytes / 3 * 2 || self.used * 2 >= self.slots.len() {
            self.make_room();
        }
        let place = self.records.len();
        self.records.extend([header(word, kind), values.len() as u32]);
        self.records.resize(place + 2 + word.len().div_ceil(4), 0);
        bytemuck::cast_slice_mut(&mut self.records[place + 2..])[..word.len()].copy_from_slice(word);
        self.records.extend_from_slice(values);
        self.place([hash, place as u32 + 1]);
        self.used += 1;
    }

    fn place(&mut self, slot: [u32; 2]) {
        let slots = &mut *self.slots;
        let mut at = slot[0] as usize & (slots.len() - 1);
        while slots[at][1] != 0 {
            at = (at + 1) & (slots.len() - 1);
        }
        slots[at] = slot;
    }

    #[cold]
    fn make_room(&mut self) {
        let larger = self.slots.len() * 4;
        if self.used * 2 < self.slots.len() || larger * 8 > self.bytes / 3 {
            self.slots.fill([0; 2]);
            self.records.clear();
            self.used = 0;
            return;
        }
        for &slot in
            std::mem::replace(&mut self.slots, Pages::zeroed(larger)).iter().filter(|slot| slot[1] != 0)
        {
            self.place(slot);
        }
    }
}
