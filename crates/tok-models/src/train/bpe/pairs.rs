//! Every adjacent pair, with its count and its places, kept up to date through each merge.
//!
//! A merge makes a new symbol, so each pair gets all its places at once: at the start, or in the merge that makes
//! the later of its two symbols. After that it only loses them. So the lists of places share one vector, are
//! sorted from birth, and need no table from symbols to pairs. A merge costs only as much as it has places.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::cells::{Cells, NONE, Packed, Words, claim};
use super::records::{FirstPairs, Pair, Records};
use crate::pages::Pages;

/// The bytes for each of the words' first symbols: its cell and its place.
pub(super) const PER_SYMBOL: usize = size_of::<Packed>() + size_of::<u32>();
/// A pair's places are far apart, so they are fetched from memory this many at a time, ahead of their turn.
const BATCH: usize = 32;

pub(super) struct Pairs {
    words: Words,
    records: Records,
    /// The cells where each pair was born. It may have been lost in some since.
    places: Pages<u32>,
    places_len: u32,
    /// Rarer pairs never merge, so their places aren't listed.
    min_count: u64,
    first_pairs: FirstPairs,
    /// For each symbol, the numbers of the last pairs that had it before a new symbol, and after one.
    beside_new: Vec<[u32; 2]>,
    /// The places that the last merge gave to new pairs, in order.
    gained: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    at: u32,
    pair: u32,
}

impl Pairs {
    /// Room for words with so many symbols in all.
    pub(super) fn new(symbols: usize, min_count: u64) -> Self {
        // Each symbol starts one pair, and makes two more when it is merged away. Room takes no memory until used.
        let mut places = Pages::zeroed(3 * symbols);
        claim(&mut places[..symbols]);
        Self {
            words: Words::new(symbols),
            records: Records::default(),
            places,
            places_len: 0,
            min_count,
            first_pairs: FirstPairs::new(),
            beside_new: Vec::new(),
            gained: Vec::new(),
        }
    }

    /// Every pair that there has been, by its number.
    pub(super) fn all(&self) -> &[Pair] {
        &self.records.0
    }

    /// The bytes in use, with those that [`start`](Self::start) will take.
    pub(super) fn memory(&self) -> usize {
        self.words.memory()
            + size_of_val(self.all())
            + size_of::<u32>() * self.words.len().max(self.places_len as usize)
            + self.first_pairs.memory()
            + size_of::<Place>() * self.gained.capacity()
    }

    pub(super) fn push(&mut self, symbols: &[u32], count: u64) {
        if symbols.len() < 2 {
            return;
        }
        let gain = |pair: &[u32]| {
            let symbols = [pair[0], pair[1]];
            self.records.gain(self.first_pairs.number(symbols), 0, symbols, count)
        };
        self.words.push(symbols.windows(2).map(gain), count);
    }

    /// Lists the places of the pairs that were pushed, and returns those pairs.
    pub(super) fn start(&mut self) -> Range<u32> {
        self.first_pairs = FirstPairs::default();
        let born = self.make_room(0, 0..0);
        let cells = self.words.cells();
        let places = cells.pairs().zip(0..).map(|(pair, at)| Place { at, pair });
        list(places, &mut self.records, &mut self.places, self.min_count);
        born
    }

    /// Replaces a pair by `result`, which is the highest symbol. Returns how many times, and the pairs that this made.
    pub(super) fn merge(&mut self, pair: u32, result: u32) -> (u64, Range<u32>) {
        let first_newborn = self.all().len() as u32;
        let merged = self.replace(pair, result);
        let spent = std::mem::take(&mut self.records.0[pair as usize].places);
        let born = self.make_room(first_newborn, spent);
        list(self.gained.iter().copied(), &mut self.records, &mut self.places, self.min_count);
        (merged, born)
    }

    /// A cell at or before the pair's [`first_place`](Self::first_place), which is quicker to find. The pair must be
    /// common enough to merge.
    pub(super) fn first_listed(&self, pair: u32) -> usize {
        self.places[self.all()[pair as usize].places.start as usize] as usize
    }

    /// The first cell where a pair still occurs.
    pub(super) fn first_place(&mut self, pair: u32) -> usize {
        let places = &mut self.records.0[pair as usize].places;
        while places.start < places.end {
            let at = self.places[places.start as usize] as usize;
            if self.words.cells().pair(at) == pair {
                return at;
            }
            places.start += 1;
        }
        usize::MAX
    }

    /// Rewrites the cells and the counts, and notes the new pairs' places in `gained`.
    fn replace(&mut self, pair: u32, result: u32) -> u64 {
        let Self { records, beside_new, gained, .. } = self;
        let mut cells = self.words.cells();
        let first_newborn = records.0.len() as u32;
        let Range { start, end } = records.0[pair as usize].places;
        let places = &self.places[start as usize..end as usize];
        beside_new.resize(result as usize + 1, [NONE; 2]);
        gained.clear();

        let mut merged = 0;
        let mut live = [0; BATCH];
        let mut ahead = places.iter();
        ahead.by_ref().take(BATCH).for_each(|&at| cells.prefetch(at as usize));
        for batch in places.chunks(BATCH) {
            ahead.by_ref().take(BATCH).for_each(|&at| cells.prefetch(at as usize));
            let live = keep_live(&cells, batch, pair, &mut live);
            prefetch_neighbours(&cells, live, records);
            for at in live.iter().map(|&at| at as usize) {
                // In `aaa`, merging the first pair takes away the second.
                if cells.pair(at) != pair {
                    continue;
                }
                let count = cells.count(at);
                merged += count;

                let before = cells.before(at);
                let following = cells.join(at);
                if cells.pair(before) != NONE {
                    let [outer, _] = records.lose(cells.pair(before), count);
                    let [number, _] = &mut beside_new[outer as usize];
                    cells.set_pair(before, records.gain(number, first_newborn, [outer, result], count));
                    gained.push(Place { at: before as u32, pair: *number });
                }
                if following != NONE {
                    let [_, outer] = records.lose(following, count);
                    let [_, number] = &mut beside_new[outer as usize];
                    cells.set_pair(at, records.gain(number, first_newborn, [result, outer], count));
                    gained.push(Place { at: at as u32, pair: *number });
                }
            }
        }
        records.lose(pair, merged);
        merged
    }

    /// Gives each pair from `first` on an empty list, with room behind it. Returns those pairs.
    ///
    /// `spent` is the list of the pair that was just merged. Using it again saves memory, and it is still in the cache.
    fn make_room(&mut self, first: u32, mut spent: Range<u32>) -> Range<u32> {
        for pair in &mut self.records.0[first as usize..] {
            let room = if pair.count >= self.min_count { pair.places.end } else { 0 };
            let free = if room <= spent.end - spent.start { &mut spent.start } else { &mut self.places_len };
            pair.places = *free..*free;
            *free += room;
        }
        first..self.all().len() as u32
    }
}

/// Appends each place to its pair's list.
fn list(gained: impl Iterator<Item = Place>, records: &mut Records, places: &mut [u32], min_count: u64) {
    for Place { at, pair } in gained {
        if let Some(pair) = records.0.get_mut(pair as usize).filter(|pair| pair.count >= min_count) {
            places[pair.places.end as usize] = at;
            pair.places.end += 1;
        }
    }
}

/// The places of a batch where `pair` still is. No processor can guess which, so this has no branch.
#[inline(always)]
fn keep_live<'a>(cells: &Cells<'_>, batch: &[u32], pair: u32, live: &'a mut [u32; BATCH]) -> &'a [u32] {
    let mut len = 0;
    for &at in batch {
        live[len] = at;
        len += usize::from(cells.pair(at as usize) == pair);
    }
    &live[..len]
}

/// Asks for the records of the pairs that merging at these places will take away.
#[inline(always)]
fn prefetch_neighbours(cells: &Cells<'_>, live: &[u32], records: &Records) {
    for &at in live {
        for neighbour in [cells.before(at as usize), cells.after(at as usize)] {
            prefetch_index(&records.0, cells.pair(neighbour) as usize);
        }
    }
}
