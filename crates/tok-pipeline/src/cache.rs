//! The word cache: a bounded map from a word's bytes to a short list of numbers.
//!
//! A word of up to 15 bytes is its own 128-bit key, in a 32-byte slot with up to four values. Longer words and
//! longer lists go to an arena. A match always compares the whole word. The tables start small and grow, so a short
//! job touches little memory, and a full cache starts over.

mod hits;
mod long;

use tok_models::pages::Pages;

pub(crate) use self::hits::{Key, Keys, pack_span, unpack_span};
use self::long::LongWords;

/// The longest word that is cached.
pub(crate) const MAX_WORD: usize = 128;
const SHORT: usize = 15;
const INLINE: usize = 4;
/// The last value of a slot keeps the count above this bit. Ids and packed spans are smaller.
const COUNT_SHIFT: u32 = 29;
const LAST_VALUE: u32 = (1 << COUNT_SHIFT) - 1;
/// The count of a slot whose first two values say where in the arena its list is.
const SPILLED: u32 = 7;
const FIRST_SLOTS: usize = 1 << 10;

/// The same bytes mean one thing as a whole word and another as a part of one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Word = 0,
    Part = 0x10,
}

/// The key in the first four numbers, and the values in the rest. All zeros when empty.
type Slot = [u32; 8];

pub(crate) struct Cache {
    slots: Pages<Slot>,
    used: usize,
    spilled: Vec<u32>,
    long: LongWords,
    /// Random, so that no text can be made to collide on purpose.
    seeds: [u64; 2],
    bytes: usize,
}

#[inline(always)]
fn key_of(slot: &Slot) -> u128 {
    bytemuck::cast([slot[0], slot[1], slot[2], slot[3]])
}

#[inline(always)]
fn hash(seeds: [u64; 2], key: u128) -> usize {
    let product = u128::from(key as u64 ^ seeds[0]) * u128::from((key >> 64) as u64 ^ seeds[1]);
    (product as u64 ^ (product >> 64) as u64) as usize
}

/// Fresh memory costs more than longer probes do, up to about here.
#[inline]
fn is_crowded(used: usize, slots: usize) -> bool {
    used * 16 >= slots * 11
}

impl Cache {
    /// Half of `bytes` is for the slots, an eighth for their arena, and the rest for long words.
    pub(crate) fn new(bytes: usize) -> Self {
        let random = ahash::RandomState::new();
        let seeds = [random.hash_one(0), random.hash_one(1)];
        let long = LongWords::new(bytes / 8 * 3, random);
        Self { slots: Pages::zeroed(FIRST_SLOTS), used: 0, spilled: Vec::new(), long, seeds, bytes }
    }

    /// Finds `word`, whose entry in [`Keys`] is `key`, and passes its values to `found`.
    #[inline]
    pub(crate) fn get<T>(
        &mut self,
        Key(key, hash): Key,
        word: &[u8],
        kind: Kind,
        found: impl FnOnce(&[u32]) -> T,
    ) -> Option<T> {
        if word.len() > SHORT {
            return self.long.get(hash as u32, word, kind).map(found);
        }
        let (home, at) = self.probe(key, hash);
        if key_of(&self.slots[at]) != key {
            return None;
        }
        // The hot loop looks only at the home slot, so that goes to whichever word was wanted last.
        // The word that moves out is still found, since no gap lies between the two.
        self.slots.swap(home, at);
        let [.., a, b, c, last] = self.slots[home];
        Some(match last >> COUNT_SHIFT {
            SPILLED => found(&self.spilled[a as usize..b as usize]),
            count => found(&[a, b, c, last & LAST_VALUE][..count as usize]),
        })
    }

    /// Adds a word. Adding one twice only wastes a little room.
    #[inline]
    pub(crate) fn insert(&mut self, Key(key, hash): Key, word: &[u8], kind: Kind, values: &[u32]) {
        if word.len() > SHORT {
            return self.long.insert(hash as u32, word, kind, values);
        }
        if is_crowded(self.used, self.slots.len()) || self.spilled.len() > self.bytes / 32 + FIRST_SLOTS {
            self.make_room();
        }
        let value = |at: usize| values.get(at).copied().unwrap_or(0);
        let values = if values.len() <= INLINE {
            [value(0), value(1), value(2), value(3) | (values.len() as u32) << COUNT_SHIFT]
        } else {
            let start = self.spilled.len() as u32;
            self.spilled.extend_from_slice(values);
            [start, self.spilled.len() as u32, 0, SPILLED << COUNT_SHIFT]
        };
        let (_, at) = self.probe(key, hash);
        self.used += usize::from(key_of(&self.slots[at]) == 0);
        self.slots[at] = bytemuck::cast([bytemuck::cast::<u128, [u32; 4]>(key), values]);
    }

    /// The key's home slot, and the slot that holds it or the empty one where it belongs.
    #[inline]
    fn probe(&self, key: u128, hash: usize) -> (usize, usize) {
        let slots = &*self.slots;
        let home = hash & (slots.len() - 1);
        let mut at = home;
        while key_of(&slots[at]) != key && key_of(&slots[at]) != 0 {
            at = (at + 1) & (slots.len() - 1);
        }
        (home, at)
    }

    #[cold]
    fn make_room(&mut self) {
        let most = 1 << (self.bytes / 2 / size_of::<Slot>()).max(1).ilog2();
        if self.slots.len() >= most || !is_crowded(self.used, self.slots.len()) {
            self.slots.fill([0; 8]);
            self.spilled.clear();
            self.used = 0;
            return;
        }
        let larger = Pages::zeroed(most.min(self.slots.len() * 4));
        for slot in std::mem::replace(&mut self.slots, larger).iter().filter(|slot| key_of(slot) != 0) {
            let (_, at) = self.probe(key_of(slot), hash(self.seeds, key_of(slot)));
            self.slots[at] = *slot;
        }
    }
}
