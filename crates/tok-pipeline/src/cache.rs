//! The word cache: a bounded map from a word's bytes to a short list of numbers, asked a block of words at a time.
//!
//! [`Cache::look_up`] finds what it can, the caller [fills](Cache::fill) in the rest, and [`Cache::copy`] writes the
//! block out. Each is a pass with few branches, in which the waits for memory overlap.
//!
//! A word of up to 15 bytes is its own key, in a slot with up to four values. Longer words and longer lists go to an
//! arena. A match always compares the whole word.

mod entry;
mod exchange;
mod hits;
mod keys;
mod table;

use std::ops::Range;
use std::sync::Arc;

use prefetch_index::prefetch_index;

pub(crate) use self::entry::{Block, MAX_WORD, pack_span, unpack_span, write_values};
use self::entry::{
    COUNT_SHIFT, Entry, INLINE, LAST_VALUE, MISSING, NO_KEY, PASSING, SAME_AS, SHORT, SPILLED, count_of,
};
pub(crate) use self::exchange::Exchange;
use self::exchange::Member;
use self::hits::Probes;
use self::keys::{Keys, LONG};
use self::table::{Key, Table};
use crate::output::Output;

pub(crate) struct Cache {
    table: Table,
    arena: Vec<u32>,
    arena_limit: usize,
    keys: Keys,
    probes: Probes,
    member: Member,
    /// What is known of each word of the block. It may be longer than the block.
    found: Vec<Entry>,
    /// The block's words that weren't in their home slots, with their keys. The long ones are last.
    displaced: Vec<(usize, Key)>,
    long: Vec<usize>,
    /// The values of the block's words that are not kept.
    passing: Vec<u32>,
    /// By some bits of its hash, where in `displaced` the last missing word was.
    recent: [u32; 1024],
}

impl Cache {
    /// Half of `bytes` is for the table, and half for the arena.
    pub(crate) fn new(bytes: usize, exchange: Arc<Exchange>) -> Self {
        Self {
            table: Table::new(bytes / 2),
            arena: Vec::new(),
            arena_limit: (bytes / 2 / size_of::<u32>()).max(1 << 12),
            keys: exchange.keys.clone(),
            member: Member::new(exchange),
            probes: Probes::default(),
            found: Vec::new(),
            displaced: Vec::new(),
            long: Vec::new(),
            passing: Vec::new(),
            recent: [0; 1024],
        }
    }

    /// Starts an empty cache off with words of one value each, the likeliest first. `count` is about how many there are.
    pub(crate) fn seed<'a>(&mut self, count: usize, words: impl Iterator<Item = (u32, &'a [u8])>) {
        let room = self.table.reserve(count);
        for (value, word) in words.filter(|(_, word)| word.len() <= SHORT).take(room) {
            self.table.insert(self.keys.of(word), [value, value, value, value | 1 << COUNT_SHIFT]);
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
        self.member.sync(&mut self.table);
        self.found.resize(self.found.len().max(block.starts.len()), [0; 4]);
        self.displaced.clear();
        self.long.clear();
        self.passing.clear();
        missing.clear();
        let Self { displaced, long, .. } = self;
        self.probes.at_home(self.table.slots(), &self.keys, block, &mut self.found, |at, key| match key {
            LONG => long.push(at),
            _ => displaced.push((at, key)),
        });
        if !self.displaced.is_empty() {
            self.look_up_short(missing);
        }
        if !self.long.is_empty() {
            self.look_up_long(block, is_rare, missing);
        }
    }

    #[inline(never)]
    fn look_up_short(&mut self, missing: &mut Vec<usize>) {
        let (mut sets, found, displaced) = (self.table.sets(), &mut self.found[..], &self.displaced[..]);
        for (index, &(at, key)) in displaced.iter().enumerate() {
            found[at] = match sets.get(key) {
                Some(entry) => entry,
                None => note_missing(displaced, index, &mut self.recent, missing, |_| true),
            };
        }
    }

    /// Each of its passes starts the loads that the next one needs.
    #[inline(never)]
    fn look_up_long(&mut self, block: Block<'_>, is_rare: impl Fn(&[u8]) -> bool, missing: &mut Vec<usize>) {
        let (mut sets, first) = (self.table.sets(), self.displaced.len());
        for &at in &self.long {
            self.found[at] = [0, NO_KEY, 0, MISSING << COUNT_SHIFT];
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
        for &(at, key) in &self.displaced[first..] {
            if let Some(entry) = sets.get(key) {
                prefetch_index(&self.arena, entry[0] as usize - 1);
                self.found[at] = entry;
            }
        }
        for (index, &(at, _)) in self.displaced.iter().enumerate().skip(first) {
            let (word, entry) = (block.bytes(at), self.found[at]);
            let stored = || bytemuck::cast_slice(&self.arena[entry[0] as usize - word.len().div_ceil(4)..]);
            if count_of(&entry) != SPILLED || !<[u8]>::starts_with(stored(), word) {
                let is_same = |earlier| block.bytes(earlier) == word;
                self.found[at] = note_missing(&self.displaced, index, &mut self.recent, missing, is_same);
            }
        }
    }

    /// Gives the values of one of the block's missing words, and keeps them for later blocks.
    #[inline]
    pub(crate) fn fill(&mut self, block: Block<'_>, at: usize, values: &[u32]) {
        let found = &mut self.found[at];
        debug_assert!(count_of(found) >= SAME_AS);
        let Some(&(_, key)) = self.displaced.get(found[1] as usize) else {
            let start = self.passing.len() as u32;
            self.passing.extend_from_slice(values);
            *found = [start, self.passing.len() as u32, 0, PASSING << COUNT_SHIFT];
            return;
        };
        let is_short = block.range(at).len() <= SHORT;
        if is_short && (1..=INLINE as usize).contains(&values.len()) {
            let value = |at: usize| values[at.min(values.len() - 1)];
            *found = [value(0), value(1), value(2), value(3) | (values.len() as u32) << COUNT_SHIFT];
            self.member.offer(key, *found);
        } else {
            if !is_short {
                let (word, start) = (block.bytes(at), self.arena.len());
                self.arena.resize(start + word.len().div_ceil(4), 0);
                bytemuck::cast_slice_mut(&mut self.arena[start..])[..word.len()].copy_from_slice(word);
            }
            let start = self.arena.len() as u32;
            self.arena.extend_from_slice(values);
            *found = [start, self.arena.len() as u32, 0, SPILLED << COUNT_SHIFT];
        }
        self.table.insert(key, *found);
    }

    /// Passes the values of one of the block's words to `take`, unless they are missing.
    #[inline]
    pub(crate) fn values<T>(&self, at: usize, take: impl FnOnce(&[u32]) -> T) -> Option<T> {
        let mut entry = &self.found[at];
        if count_of(entry) == SAME_AS {
            entry = &self.found[entry[0] as usize];
        }
        let &[a, b, c, last] = entry;
        match count_of(entry) {
            count @ ..=INLINE => Some(take(&[a, b, c, last & LAST_VALUE][..count as usize])),
            SPILLED => Some(take(&self.arena[a as usize..b as usize])),
            PASSING => Some(take(&self.passing[a as usize..b as usize])),
            _ => None,
        }
    }

    /// Appends the values of some of the block's words. Returns the first that is missing, or the end.
    #[inline]
    pub(crate) fn append(&self, words: Range<usize>, values: &mut Vec<u32>) -> usize {
        let (found, mut at) = (&self.found[..words.end], words.start);
        loop {
            at += hits::append_inline(&found[at..], values);
            let Some(entry @ &[start, end, ..]) = found.get(at) else { return at };
            // Copying a fixed number and taking some back is quicker than a copy of any length.
            if count_of(entry) == SPILLED
                && end - start <= 16
                && values.capacity() - values.len() >= 16
                && let Some(more) = self.arena[start as usize..].first_chunk::<16>()
            {
                values.extend_from_slice(more);
                values.truncate(values.len() - 16 + (end - start) as usize);
            } else if self.values(at, |found| values.extend_from_slice(found)).is_none() {
                return at;
            }
            at += 1;
        }
    }

    /// Appends the tokens of the block's words from `at` on. Returns the first that is missing, or their number.
    #[inline]
    pub(crate) fn copy<const SPANS: bool>(&self, block: Block<'_>, mut at: usize, out: &mut Output) -> usize {
        if !SPANS {
            return self.append(at..block.starts.len(), &mut out.ids);
        }
        loop {
            at += hits::copy_inline(&self.found[at..block.starts.len()], &block.starts[at..], out);
            let Some(&start) = block.starts.get(at) else { return at };
            if self.values(at, |values| write_values::<SPANS>(values, start, out)).is_none() {
                return at;
            }
            at += 1;
        }
    }

    /// Between blocks only, since a block's entries point into the arena.
    #[inline]
    fn make_room(&mut self) {
        if self.arena.len() > self.arena_limit {
            self.table.retain(|entry| count_of(entry) != SPILLED);
            self.arena.clear();
        }
        self.table.grow_if_crowded();
    }
}

/// The entry for `displaced[index]`, which the table lacks. It goes in `missing` unless a recent one has its key and
/// `is_same`.
#[inline(always)]
fn note_missing(
    displaced: &[(usize, Key)],
    index: usize,
    recent: &mut [u32; 1024],
    missing: &mut Vec<usize>,
    is_same: impl Fn(usize) -> bool,
) -> Entry {
    let (at, key) = displaced[index];
    let recent = &mut recent[key.hash() % 1024];
    match displaced.get(*recent as usize) {
        Some(&(earlier, its_key)) if its_key == key && earlier < at && is_same(earlier) => {
            [earlier as u32, index as u32, 0, SAME_AS << COUNT_SHIFT]
        }
        _ => {
            *recent = index as u32;
            missing.push(at);
            [0, index as u32, 0, MISSING << COUNT_SHIFT]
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
        let missing = run(&mut Cache::new(1 << 20, Arc::default()), blocks.into_iter());
        // Two words can share a place in `recent`, by chance, and then the first block reports each of theirs.
        assert!(matches!(missing[..], [2 | 5, 1, 0]), "{missing:?}");
    }

    #[test]
    fn caches_with_one_exchange_learn_from_each_other() {
        let exchange = Arc::<Exchange>::default();
        let [mut first, mut second] = [(); 2].map(|()| Cache::new(1 << 20, exchange.clone()));
        // Short words with one value each.
        let words = |from: u32| (from..from + 20).map(|number| number * 18 + 1).collect::<Vec<_>>();
        run(&mut first, [words(0), words(0)].into_iter());
        assert_eq!(run(&mut second, [words(100), words(0)].into_iter()), [20, 0]);
    }

    #[test]
    fn growing_and_filling_up_never_give_another_words_values() {
        for bytes in [0, 1 << 16, 1 << 22] {
            let mut cache = Cache::new(bytes, Arc::default());
            run(
                &mut cache,
                (0..60).map(|block| (0..700).map(|at| (block * 700 + at * at * 7) % 20_011).collect()),
            );
            assert!(cache.arena.len() <= cache.arena_limit + 700 * 40);
        }
    }
}
