//! Every adjacent pair, with its count and its places, kept up to date through each merge.
//!
//! A merge makes a new symbol, so each pair gets all its places at once: at the start, or in the merge that makes
//! the later of its two symbols. After that it only loses them. So the lists of places share one vector, are
//! sorted from birth, and need no table from symbols to pairs. A merge costs only as much as it has places.

use std::ops::Range;

use ahash::AHashMap;

const NONE: u32 = u32::MAX;
/// The bytes for each of the words' first symbols: its cell and its place.
pub(super) const PER_SYMBOL: usize = size_of::<Cell>() + size_of::<u32>();

/// One of a word's first symbols. A merged symbol lives in the first of its cells.
#[derive(Clone, Copy)]
struct Cell {
    /// The pair that starts here.
    pair: u32,
    word: u32,
    /// The cells in this symbol.
    width: u16,
    /// The cells in the symbol before, or 0 at the start of a word.
    back: u16,
}

pub(super) struct Pair {
    pub(super) symbols: [u32; 2],
    pub(super) count: u64,
    /// Within `Pairs::places`. Some may have been lost since.
    places: Range<u32>,
}

#[derive(Default)]
pub(super) struct Pairs {
    cells: Vec<Cell>,
    word_counts: Vec<u64>,
    pub(super) pairs: Vec<Pair>,
    places: Vec<u32>,
    /// The pairs that have no list of places yet.
    newborn: AHashMap<[u32; 2], u32>,
    /// The cells where the last merge made a pair, in order.
    touched: Vec<u32>,
}

impl Pairs {
    /// The bytes in use, with those that [`start`](Self::start) will take.
    pub(super) fn memory(&self) -> usize {
        let places = self.places.len().max(self.cells.len()) + self.touched.capacity();
        // A hash table that grows has its old slots beside the new for a moment.
        let newborn = 2 * size_of::<([u32; 2], u32)>() * self.newborn.len() * 2;
        size_of_val(&self.cells[..])
            + size_of_val(&self.word_counts[..])
            + size_of_val(&self.pairs[..])
            + size_of::<u32>() * places
            + newborn
    }

    pub(super) fn push(&mut self, symbols: &[u32], count: u64) {
        if symbols.len() < 2 {
            return;
        }
        let word = self.word_counts.len() as u32;
        self.word_counts.push(count);
        for (at, &symbol) in symbols.iter().enumerate() {
            let pair = symbols.get(at + 1).map_or(NONE, |&next| self.gain([symbol, next], count));
            self.cells.push(Cell { pair, word, width: 1, back: (at > 0).into() });
        }
    }

    /// Lists the places of the pairs that were pushed, and returns those pairs.
    pub(super) fn start(&mut self, min_count: u64) -> Range<u32> {
        let born = self.list_places(0..self.cells.len() as u32, min_count);
        self.newborn = AHashMap::new();
        born
    }

    /// Replaces a pair by `result`. Returns how many times, and the pairs that this made.
    pub(super) fn merge(&mut self, pair: u32, result: u32, min_count: u64) -> (u64, Range<u32>) {
        let (mut touched, mut merged) = (std::mem::take(&mut self.touched), 0);
        touched.clear();
        for index in self.pairs[pair as usize].places.clone() {
            let at = self.places[index as usize] as usize;
            let first = self.cells[at];
            if first.pair != pair {
                continue;
            }
            let count = self.word_counts[first.word as usize];
            merged += count;
            self.lose(pair, count);
            if first.back > 0 {
                let before = at - usize::from(first.back);
                let [outer, _] = self.lose(self.cells[before].pair, count);
                self.cells[before].pair = self.gain([outer, result], count);
                if touched.last() != Some(&(before as u32)) {
                    touched.push(before as u32);
                }
            }
            let second = &mut self.cells[at + usize::from(first.width)];
            let (width, following) = (first.width + second.width, std::mem::replace(&mut second.pair, NONE));
            self.cells[at] = Cell { pair: NONE, width, ..first };
            if following != NONE {
                let [_, outer] = self.lose(following, count);
                self.cells[at].pair = self.gain([result, outer], count);
                self.cells[at + usize::from(width)].back = width;
                touched.push(at as u32);
            }
        }
        let born = self.list_places(touched.iter().copied(), min_count);
        self.touched = touched;
        (merged, born)
    }

    /// The first cell where a pair still occurs.
    pub(super) fn first_place(&mut self, pair: u32) -> usize {
        let places = &mut self.pairs[pair as usize].places;
        while places.start < places.end {
            let at = self.places[places.start as usize] as usize;
            if self.cells[at].pair == pair {
                return at;
            }
            places.start += 1;
        }
        usize::MAX
    }

    #[inline]
    fn gain(&mut self, symbols: [u32; 2], count: u64) -> u32 {
        let pair = *self.newborn.entry(symbols).or_insert_with(|| {
            self.pairs.push(Pair { symbols, count: 0, places: 0..0 });
            self.pairs.len() as u32 - 1
        });
        let record = &mut self.pairs[pair as usize];
        record.count += count;
        // Until the places are listed, this is how much room they need.
        record.places.end += 1;
        pair
    }

    #[inline]
    fn lose(&mut self, pair: u32, count: u64) -> [u32; 2] {
        let record = &mut self.pairs[pair as usize];
        record.count -= count;
        record.symbols
    }

    /// Sorts `cells` into a list for each newborn pair that is common enough ever to merge.
    fn list_places(&mut self, cells: impl Iterator<Item = u32>, min_count: u64) -> Range<u32> {
        let born = self.pairs.len() - self.newborn.len()..self.pairs.len();
        self.newborn.clear();
        let mut end = self.places.len() as u32;
        for pair in &mut self.pairs[born.clone()] {
            let room = if pair.count >= min_count { pair.places.end } else { 0 };
            pair.places = end..end;
            end += room;
        }
        self.places.resize(end as usize, 0);
        for at in cells {
            let pair = self.pairs.get_mut(self.cells[at as usize].pair as usize);
            if let Some(pair) = pair.filter(|pair| pair.count >= min_count) {
                self.places[pair.places.end as usize] = at;
                pair.places.end += 1;
            }
        }
        born.start as u32..born.end as u32
    }
}
