//! The cache's hash table. A key has four slots that it may be in, and a new one pushes an old one out when all
//! are taken. So a lookup reads two neighbouring cache lines at most, and a full table stays as quick as any.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;
use tok_models::pages::Pages;

use super::entry::Entry;

/// The table starts small, so that a short job touches little memory.
const FIRST_SLOTS: usize = 1 << 12;

/// Never all zeros, which is what an empty slot has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Key(pub(super) [u64; 2]);

impl Key {
    /// Keys have a random number mixed in, so that no text can be made to collide on purpose.
    #[inline(always)]
    pub(super) fn hash(self) -> usize {
        let product = u128::from(self.0[0]) * u128::from(self.0[1]);
        (product as u64 ^ (product >> 64) as u64) as usize
    }

    /// The number of its four slots among `sets`, and which of them is its home.
    #[inline(always)]
    fn place(self, sets: usize) -> (usize, usize) {
        let home = self.hash() / size_of::<Slot>();
        ((home / 4) & (sets - 1), home % 4)
    }

    #[inline(always)]
    fn is_in(self, slot: &Slot) -> bool {
        bytemuck::cast::<_, u128>(self.0) == bytemuck::cast::<_, u128>([slot[0], slot[1]])
    }
}

/// A key, and then its entry.
pub(super) type Slot = [u64; 4];

#[inline(always)]
pub(super) fn entry_of(slot: &Slot) -> Entry {
    bytemuck::cast([slot[2], slot[3]])
}

#[inline(always)]
fn is_empty(slot: &Slot) -> bool {
    slot[1] == 0
}

pub(super) struct Table {
    /// A power of two of them, and at least four.
    slots: Pages<Slot>,
    inserted: usize,
    most: usize,
}

/// The table, as a loop of lookups holds it.
pub(super) struct Sets<'a>(&'a mut [[Slot; 4]]);

impl Sets<'_> {
    /// Starts loading the key's four slots.
    #[inline(always)]
    pub(super) fn prefetch(&self, key: Key) {
        let (set, _) = key.place(self.0.len());
        [0, 2].into_iter().for_each(|way| prefetch_index(self.0.as_flattened(), 4 * set + way));
    }

    /// The hot loop looks only at a key's home slot, so that goes to whichever key was wanted last.
    #[inline(always)]
    pub(super) fn get(&mut self, key: Key) -> Option<Entry> {
        let (set, home) = key.place(self.0.len());
        let set = &mut self.0[set];
        let way = (0..4).fold(4, |found, way| select_unpredictable(key.is_in(&set[way]), way, found));
        let slot = *set.get(way)?;
        set[way] = std::mem::replace(&mut set[home], slot);
        Some(entry_of(&slot))
    }
}

impl Table {
    pub(super) fn new(bytes: usize) -> Self {
        let most = 1 << (bytes / size_of::<Slot>()).max(256).ilog2();
        Self { slots: Pages::zeroed(FIRST_SLOTS.min(most)), inserted: 0, most }
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    #[inline(always)]
    pub(super) fn sets(&mut self) -> Sets<'_> {
        Sets(self.slots.as_chunks_mut().0)
    }

    /// Adding a key twice only wastes a slot.
    #[inline(always)]
    pub(super) fn insert(&mut self, key: Key, entry: Entry) {
        let Sets(sets) = self.sets();
        let (set, home) = key.place(sets.len());
        let set = &mut sets[set];
        let way = [2, 1, 0]
            .into_iter()
            .fold(home ^ 3, |way, step| select_unpredictable(is_empty(&set[home ^ step]), home ^ step, way));
        set[way % 4] = bytemuck::cast([key.0, bytemuck::cast(entry)]);
        self.inserted += 1;
    }

    pub(super) fn has_been_full(&self) -> bool {
        self.inserted > self.most
    }

    #[cold]
    pub(super) fn retain(&mut self, keep: impl Fn(&Entry) -> bool) {
        self.slots.iter_mut().filter(|slot| !keep(&entry_of(slot))).for_each(|slot| *slot = [0; 4]);
    }

    /// How many keys it holds before too few of them are in their home slots.
    #[inline(always)]
    fn room(&self) -> usize {
        self.slots.len() / 8 * 3
    }

    /// Grows for `keys`, if it may, and returns how many it then has room for.
    pub(super) fn reserve(&mut self, keys: usize) -> usize {
        self.grow((keys * 4).next_power_of_two().max(self.slots.len()).min(self.most));
        self.room()
    }

    #[inline(always)]
    pub(super) fn grow_if_crowded(&mut self) {
        if self.inserted > self.room() && self.slots.len() < self.most {
            self.grow(self.most.min(self.slots.len() * 4));
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let old = std::mem::replace(&mut self.slots, Pages::zeroed(len));
        self.inserted = 0;
        for slot in old.iter().filter(|slot| !is_empty(slot)) {
            self.insert(Key([slot[0], slot[1]]), entry_of(slot));
        }
    }
}
