//! The word cache: a bounded map from a word's bytes to a short list of numbers, asked a block of words at a time.
//!
//! [`Cache::look_up`] finds what it can, the caller [fills](Cache::fill) in the rest, and [`Cache::copy`] writes the
//! block out. Each is a pass with few branches, in which the waits for memory overlap.
//!
//! ```text
//!          a slot of the table: 32 bytes
//!         +----------------------+----------------+      the arena
//! short   | key: " cat"          | 3797           |     +-----------------------+-------------------+
//! long    | key: hash and length | start..end  ---+---> | " internationalizing" | 3230, 2890, …     |
//!         +----------------------+----------------+     +-----------------------+-------------------+
//! ```
//!
//! A word of up to 15 bytes is its own key, and up to four values fit beside it. More values go to the arena, as does a
//! longer word, whose bytes are compared there. So a match always compares the whole word.

mod block;
mod entry;
mod hits;
mod keys;
pub(crate) mod slots;
mod table;

use std::ops::Range;

use prefetch_index::prefetch_index;

pub(crate) use self::block::{BLOCK_WORDS, Block, MAX_WORD};
use self::entry::{Entry, INLINE, State};
use self::hits::Probes;
use self::keys::{Key, Keys, MAX_SHORT};
use self::table::Table;
use crate::output::Output;

pub(crate) struct Cache {
    table: Table,
    arena: Vec<u32>,
    arena_limit: usize,
    keys: Keys,
    probes: Probes,
    /// What is known of each word of the block. It may be longer than the block.
    found: Vec<Entry>,
    /// The block's words that weren't in their home slots, with their keys. The long ones are last.
    displaced: Vec<(usize, Key)>,
    /// The block's long words.
    long: Vec<usize>,
    /// The values of the block's words that are not kept.
    passing: Vec<u32>,
    /// So many of the block's words are long that a branch on where each has its values would be mispredicted.
    is_mixed: bool,
    recent: RecentMisses,
}

impl Cache {
    /// Half of `bytes` is for the table, and half for the arena.
    pub(crate) fn new(bytes: usize) -> Self {
        Self {
            table: Table::new(bytes / 2),
            arena: Vec::new(),
            arena_limit: (bytes / 2 / size_of::<u32>()).max(1 << 12),
            keys: Keys::new(),
            probes: Probes::default(),
            found: Vec::new(),
            displaced: Vec::new(),
            long: Vec::new(),
            passing: Vec::new(),
            is_mixed: false,
            recent: RecentMisses([0; 1024]),
        }
    }

    /// Adds words of one value each, the likeliest first. `count` is about how many there are.
    pub(crate) fn seed<'a>(&mut self, count: usize, words: impl Iterator<Item = (u32, &'a [u8])>) {
        let mut words = words.filter(|(_, word)| word.len() <= MAX_SHORT).peekable();
        let room = if words.peek().is_some() { self.table.reserve(count) } else { 0 };
        let mut keyed = words.take(room).map(|(value, word)| (self.keys.of(word), value));
        // A batch's slots load together.
        let mut batch = Vec::new();
        loop {
            let sets = self.table.sets();
            batch.extend(keyed.by_ref().take(32).inspect(|&(key, _)| sets.prefetch(key)));
            if batch.is_empty() {
                return;
            }
            batch
                .drain(..)
                .for_each(|(key, value)| self.table.insert(key, Entry::inline(&[value], |&value| value)));
        }
    }

    /// Starts on a block. `missing` gets one of each word that isn't cached and could be filled in. A long word
    /// that `is_rare` always counts as missing, and its values last for this block only.
    #[inline]
    pub(crate) fn look_up(
        &mut self,
        block: Block<'_>,
        is_rare: impl Fn(&[u8]) -> bool,
        missing: &mut Vec<usize>,
    ) {
        self.make_room();
        self.found.resize(self.found.len().max(block.len()), Entry::default());
        self.displaced.clear();
        self.long.clear();
        self.passing.clear();
        missing.clear();
        let not_at_home = |at, key| match key {
            Key::LONG => self.long.push(at),
            _ => self.displaced.push((at, key)),
        };
        self.probes.look_at_home(self.table.slots(), &self.keys, block, &mut self.found, not_at_home);
        self.is_mixed = self.long.len() > block.len() / 24;
        if !self.displaced.is_empty() {
            self.look_up_short(missing);
        }
        if !self.long.is_empty() {
            self.look_up_long(block, is_rare, missing);
        }
    }

    #[inline(never)]
    fn look_up_short(&mut self, missing: &mut Vec<usize>) {
        let mut sets = self.table.sets();
        let found = &mut self.found[..];
        let displaced = &self.displaced[..];
        for (place, &(at, key)) in displaced.iter().enumerate() {
            found[at] =
                sets.get(key).unwrap_or_else(|| self.recent.note(displaced, place, missing, |_| true));
        }
    }

    /// Each of its three passes starts the loads that the next one needs.
    #[inline(never)]
    fn look_up_long(&mut self, block: Block<'_>, is_rare: impl Fn(&[u8]) -> bool, missing: &mut Vec<usize>) {
        let mut sets = self.table.sets();
        let first = self.displaced.len();
        // Make the keys.
        for &at in &self.long {
            self.found[at] = Entry::missing(None);
            match block.bytes(at) {
                word if word.len() > MAX_WORD => {}
                word if is_rare(word) => missing.push(at),
                word => {
                    let key = self.keys.of(word);
                    sets.prefetch(key);
                    self.displaced.push((at, key));
                }
            }
        }
        // Find them in the table.
        for &(at, key) in &self.displaced[first..] {
            if let Some(entry) = sets.get(key)
                && let State::Spilled(values) = entry.state()
            {
                prefetch_index(&self.arena, values.start - 1);
                self.found[at] = entry;
            }
        }
        // Compare the words themselves, since two may have one hash.
        for (place, &(at, _)) in self.displaced.iter().enumerate().skip(first) {
            let word = block.bytes(at);
            let is_cached = matches!(self.found[at].state(), State::Spilled(values) if {
                let stored: &[u8] = bytemuck::cast_slice(&self.arena[values.start - word.len().div_ceil(4)..]);
                stored.starts_with(word)
            });
            if !is_cached {
                let is_same = |earlier| block.bytes(earlier) == word;
                self.found[at] = self.recent.note(&self.displaced, place, missing, is_same);
            }
        }
    }

    /// Gives the values of one of the block's missing words, and keeps them for later blocks.
    #[inline]
    pub(crate) fn fill(&mut self, block: Block<'_>, at: usize, values: &[u32]) {
        self.fill_from(block, at, values, |&value| value);
    }

    /// [`fill`](Self::fill), with a value from each of `items`.
    #[inline(always)]
    pub(crate) fn fill_from<T>(
        &mut self,
        block: Block<'_>,
        at: usize,
        items: &[T],
        value_of: impl Fn(&T) -> u32,
    ) {
        let found = &mut self.found[at];
        let Some(&(_, key)) = self.displaced.get(found.key_place()) else {
            *found = Entry::passing(append_to(&mut self.passing, items.iter().map(value_of)));
            return;
        };
        if key.is_short() && (1..=INLINE).contains(&items.len()) {
            *found = Entry::inline(items, value_of);
        } else {
            if !key.is_short() {
                let word = block.bytes(at);
                let start = self.arena.len();
                self.arena.resize(start + word.len().div_ceil(4), 0);
                bytemuck::cast_slice_mut(&mut self.arena[start..])[..word.len()].copy_from_slice(word);
            }
            *found = Entry::spilled(append_to(&mut self.arena, items.iter().map(value_of)));
        }
        self.table.insert(key, *found);
    }

    /// Passes the values of one of the block's words to `take`, unless they are missing.
    #[inline]
    pub(crate) fn values<T>(&self, at: usize, take: impl FnOnce(&[u32]) -> T) -> Option<T> {
        let mut entry = &self.found[at];
        if let State::SameAs(earlier) = entry.state() {
            entry = &self.found[earlier];
        }
        match entry.state() {
            State::Inline(values, len) => Some(take(&values[..len])),
            State::Spilled(values) => Some(take(&self.arena[values])),
            State::Passing(values) => Some(take(&self.passing[values])),
            State::SameAs(_) | State::Missing => None,
        }
    }

    #[inline]
    pub(crate) fn is_missing(&self, at: usize) -> bool {
        self.values(at, |_| ()).is_none()
    }

    /// Appends the values of some of the block's words. Returns the first that is missing, or the end.
    #[inline]
    pub(crate) fn append(&self, words: Range<usize>, values: &mut Vec<u32>) -> usize {
        let found = &self.found[..words.end];
        let mut at = words.start;
        loop {
            at += match self.is_mixed {
                true => hits::append_mixed(&self.found, at..words.end, &self.arena, &self.passing, values),
                false => hits::append_inline(&found[at..], values),
            };
            if at == words.end || self.values(at, |found| values.extend_from_slice(found)).is_none() {
                return at;
            }
            at += 1;
        }
    }

    /// Appends the tokens of the block's words from `at` on. Returns the first that is missing, or their number.
    #[inline]
    pub(crate) fn copy<const SPANS: bool>(&self, block: Block<'_>, mut at: usize, out: &mut Output) -> usize {
        if !SPANS {
            return self.append(at..block.len(), &mut out.ids);
        }
        loop {
            at += hits::copy_inline(&self.found[at..block.len()], &block.starts[at..], out);
            let Some(&start) = block.starts.get(at) else { return at };
            if self.values(at, |values| out.push_values::<SPANS>(values, start)).is_none() {
                return at;
            }
            at += 1;
        }
    }

    /// Between blocks only, since a block's entries point into the arena.
    #[inline]
    fn make_room(&mut self) {
        if self.arena.len() > self.arena_limit {
            self.table.retain(|entry| entry.inline_len().is_some());
            self.arena.clear();
        }
        self.table.grow_if_crowded();
    }
}

/// Returns where the values went.
#[inline(always)]
fn append_to(store: &mut Vec<u32>, values: impl Iterator<Item = u32>) -> Range<usize> {
    let start = store.len();
    store.extend(values);
    start..store.len()
}

/// Finds most of the words that are missing twice in one block. By some bits of its hash, it holds where in the list of
/// displaced words the last missing one was.
struct RecentMisses([u32; 1024]);

impl RecentMisses {
    /// The entry for `displaced[place]`, which the table lacks. The word goes in `missing`, unless an earlier one has its
    /// key and `is_same`.
    #[inline(always)]
    fn note(
        &mut self,
        displaced: &[(usize, Key)],
        place: usize,
        missing: &mut Vec<usize>,
        is_same: impl Fn(usize) -> bool,
    ) -> Entry {
        let (at, key) = displaced[place];
        let recent = &mut self.0[key.hash() % 1024];
        match displaced.get(*recent as usize) {
            Some(&(earlier, its_key)) if its_key == key && earlier < at && is_same(earlier) => {
                Entry::same_as(earlier, place)
            }
            _ => {
                *recent = place as u32;
                missing.push(at);
                Entry::missing(Some(place))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A word's values: none to eight of them, and different for any two words.
    fn values_of(word: &str) -> Vec<u32> {
        let number: u32 = word.trim_start_matches('-').parse().unwrap();
        (0..number % 9).map(|at| number * 9 + at).collect()
    }

    /// Returns how many words were missing in each block.
    fn run(cache: &mut Cache, blocks: impl Iterator<Item = Vec<u32>>) -> Vec<usize> {
        let check = |numbers: Vec<u32>| {
            let (mut text, mut bounds, mut missing, mut out) =
                (String::new(), vec![0], Vec::new(), Output::default());
            for number in &numbers {
                text += &format!("{}{number}", "-".repeat([0, 0, 10, 11, 12, 100][*number as usize % 6]));
                bounds.push(text.len());
            }
            let block = Block { text: &text, starts: &bounds[..numbers.len()], ends: &bounds[1..] };
            let expected = |at: usize| values_of(&text[block.range(at)]);
            cache.look_up(block, |word| word.ends_with(b"47"), &mut missing);
            let mut at = cache.copy::<false>(block, 0, &mut out);
            while at < numbers.len() {
                assert!(missing.contains(&at));
                cache.fill(block, at, &expected(at));
                at = cache.copy::<false>(block, at, &mut out);
            }
            assert_eq!(out.ids, (0..numbers.len()).flat_map(expected).collect::<Vec<_>>());
            missing.len()
        };
        blocks.map(check).collect()
    }

    #[test]
    fn a_word_misses_once() {
        let blocks = [vec![1, 5, 1, 5, 1], vec![5, 1, 8], vec![8, 5]];
        let missing = run(&mut Cache::new(1 << 20), blocks.into_iter());
        // Two words can share a place in `recent`, by chance, and then the first block reports each of theirs.
        assert!(matches!(missing[..], [2 | 5, 1, 0]), "{missing:?}");
    }

    #[test]
    fn growing_and_filling_up_never_give_another_words_values() {
        for bytes in [0, 1 << 16, 1 << 22] {
            let mut cache = Cache::new(bytes);
            run(
                &mut cache,
                (0..60).map(|block| (0..700).map(|at| (block * 700 + at * at * 7) % 20_011).collect()),
            );
            assert!(cache.arena.len() <= cache.arena_limit + 700 * 40);
        }
    }
}
