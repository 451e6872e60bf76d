//! The cache's hash table.
//!
//! ```text
//!           one cache line          the next
//! a set   | slot 0 | slot 1 |   | slot 2 | slot 3 |
//!                     ↑ the key's home
//! ```
//!
//! A key's hash picks a set of four slots, and one of them as its home. A new key takes the first empty one, nearest to
//! home first, or pushes an old key out. So a lookup reads two cache lines at most, and a full table is as quick as any.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

use super::entry::Entry;
use super::keys::Key;
use super::slots::{Slot, Slots};

/// The table starts small, so that a short job touches little memory.
const FIRST_SLOTS: usize = 1 << 12;
const SET: usize = 4;

/// The number of a key's set among `sets`, and which of that set's slots is its home.
#[inline(always)]
fn place(key: Key, sets: usize) -> (usize, usize) {
    let home = key.hash() / size_of::<Slot>();
    ((home / SET) & (sets - 1), home % SET)
}

#[inline(always)]
fn key_of(slot: &Slot) -> Key {
    Key([slot[0], slot[1]])
}

#[inline(always)]
pub(super) fn entry_of(slot: &Slot) -> Entry {
    Entry(bytemuck::cast([slot[2], slot[3]]))
}

/// As one number, the comparison has no branch.
#[inline(always)]
fn has_key(slot: &Slot, key: Key) -> bool {
    bytemuck::cast::<_, u128>(key.0) == bytemuck::cast::<_, u128>(key_of(slot).0)
}

#[inline(always)]
fn is_empty(slot: &Slot) -> bool {
    slot[1] == 0
}

pub(super) struct Table {
    /// A power of two of them, and at least one set.
    slots: Slots,
    len: usize,
    max_len: usize,
    /// How many keys have been added since it last grew.
    inserted: usize,
}

/// The table, as a loop of lookups holds it.
pub(super) struct Sets<'a>(&'a mut [[Slot; SET]]);

impl Sets<'_> {
    /// Starts loading the key's set.
    #[inline(always)]
    pub(super) fn prefetch(&self, key: Key) {
        let (set, _) = place(key, self.0.len());
        prefetch_index(self.0.as_flattened(), SET * set);
        prefetch_index(self.0.as_flattened(), SET * set + 2);
    }

    /// The hot loop looks only at a key's home slot, so a key that is found moves there.
    #[inline(always)]
    pub(super) fn get(&mut self, key: Key) -> Option<Entry> {
        let (set, home) = place(key, self.0.len());
        let set = &mut self.0[set];
        let found = (0..SET).fold(SET, |found, at| select_unpredictable(has_key(&set[at], key), at, found));
        let slot = *set.get(found)?;
        set[found] = set[home];
        set[home] = slot;
        Some(entry_of(&slot))
    }
}

impl Table {
    pub(super) fn new(bytes: usize) -> Self {
        let max_len = 1 << (bytes / size_of::<Slot>()).max(256).ilog2();
        let len = FIRST_SLOTS.min(max_len);
        Self { slots: Slots::empty(len), len, max_len, inserted: 0 }
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &[Slot] {
        self.slots.get()
    }

    #[inline(always)]
    pub(super) fn sets(&mut self) -> Sets<'_> {
        Sets(self.slots.get_mut().as_chunks_mut().0)
    }

    /// Adding a key twice only wastes a slot.
    #[inline(always)]
    pub(super) fn insert(&mut self, key: Key, entry: Entry) {
        let Sets(sets) = self.sets();
        let (set, home) = place(key, sets.len());
        let set = &mut sets[set];
        // `home ^ 1` is in the same cache line as home, and `home ^ 3` is the one that gives way.
        let mut chosen = home ^ 3;
        for nearer in [home ^ 2, home ^ 1, home] {
            chosen = select_unpredictable(is_empty(&set[nearer]), nearer, chosen);
        }
        set[chosen % SET] = bytemuck::cast([key.0, bytemuck::cast(entry.0)]);
        self.inserted += 1;
    }

    #[cold]
    pub(super) fn retain(&mut self, keep: impl Fn(&Entry) -> bool) {
        for slot in self.slots.get_mut().iter_mut().filter(|slot| !keep(&entry_of(slot))) {
            *slot = [0; 4];
        }
    }

    /// How many keys it holds before too few of them are in their home slots.
    #[inline(always)]
    fn room(&self) -> usize {
        self.len / 8 * 3
    }

    /// Grows for `keys`, if it may, and returns how many it then has room for.
    pub(super) fn reserve(&mut self, keys: usize) -> usize {
        let len = (keys * 8).next_power_of_two().min(self.max_len);
        if len > self.len {
            self.grow(len);
        }
        self.room()
    }

    #[inline(always)]
    pub(super) fn grow_if_crowded(&mut self) {
        if self.inserted > self.room() && self.len < self.max_len {
            self.grow(self.max_len.min(self.len * 4));
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let old = std::mem::replace(&mut self.slots, Slots::empty(len));
        self.len = len;
        self.inserted = 0;
        for slot in old.get().iter().filter(|slot| !is_empty(slot)) {
            self.insert(key_of(slot), entry_of(slot));
        }
    }
}
