//! The words, end to end, with a cell for each of the symbols that they started with.
//!
//! A merged symbol keeps all its cells. Its first and last know how many there are, which leads to both neighbours.
//! Here `lower` occurs twice, and `low` has been merged:
//!
//! ```text
//!          |  start  |          low          |    e    |    r    | the next word …
//! pair     |  NONE   | low+e   NONE    NONE  |   e+r   |  NONE   |
//! width    |    1    |   3      ?       3    |    1    |    1    |
//! weight   |    0    |   2      2       2    |    2    |    2    |
//! ```

use prefetch_index::prefetch_index;
use rayon::prelude::*;

use crate::pages::Pages;

/// In place of a pair: inside a symbol, and at a word's last symbol.
pub(super) const NONE: u32 = u32::MAX;
/// The weight of a word whose count is too large for a cell.
const HEAVY: u16 = u16::MAX;

/// A cell as it is stored: the pair, and then the weight above the width.
pub(super) type Packed = [u32; 2];

#[derive(Clone, Copy)]
struct Cell {
    /// The pair that starts here.
    pair: u32,
    /// The number of cells in this symbol.
    width: u16,
    /// The word's count, or [`HEAVY`]. Every cell has it, so that a merge reads only one place in memory.
    weight: u16,
}

impl Cell {
    #[inline(always)]
    fn pack(self) -> Packed {
        [self.pair, u32::from(self.weight) << 16 | u32::from(self.width)]
    }

    #[inline(always)]
    fn unpack([pair, rest]: Packed) -> Self {
        Self { pair, width: rest as u16, weight: (rest >> 16) as u16 }
    }
}

/// Has all threads take the first faults of memory that is still zero. The system clears each page then, which can take
/// as long as all the merges that use it.
pub(super) fn claim<T: Default + Send>(room: &mut [T]) {
    let per_page = (4 << 10) / size_of::<T>();
    room.par_chunks_mut(per_page).with_min_len(512).for_each(|page| page[0] = T::default());
}

/// Owns the cells.
pub(super) struct Words {
    room: Pages<Packed>,
    len: usize,
    /// The first cell and the count of each word whose weight is [`HEAVY`]. There are few.
    heavy: Vec<(usize, u64)>,
}

impl Words {
    /// Room for words with so many symbols in all.
    pub(super) fn new(symbols: usize) -> Self {
        let mut room = Pages::zeroed(1 + symbols);
        claim(&mut room);
        // The first word too has the end of a word before it.
        room[0] = Cell { pair: NONE, width: 1, weight: 0 }.pack();
        Self { room, len: 1, heavy: Vec::new() }
    }

    /// The number of cells.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn memory(&self) -> usize {
        size_of::<Packed>() * self.len + size_of_val(&self.heavy[..])
    }

    /// Adds a word that occurs `count` times, given as its pairs.
    #[inline]
    pub(super) fn push(&mut self, pairs: impl ExactSizeIterator<Item = u32>, count: u64) {
        let weight = u16::try_from(count).unwrap_or(HEAVY);
        if weight == HEAVY {
            self.heavy.push((self.len, count));
        }
        let word = &mut self.room[self.len..][..=pairs.len()];
        word[pairs.len()] = Cell { pair: NONE, width: 1, weight }.pack();
        for (cell, pair) in word.iter_mut().zip(pairs) {
            *cell = Cell { pair, width: 1, weight }.pack();
        }
        self.len += word.len();
    }

    #[inline]
    pub(super) fn cells(&mut self) -> Cells<'_> {
        Cells { cells: &mut self.room[..self.len], heavy: &self.heavy }
    }
}

/// Reads and changes the cells. Each `at` is the first cell of a symbol.
pub(super) struct Cells<'a> {
    cells: &'a mut [Packed],
    heavy: &'a [(usize, u64)],
}

impl Cells<'_> {
    #[inline(always)]
    fn get(&self, at: usize) -> Cell {
        Cell::unpack(self.cells[at])
    }

    /// The pair of every cell.
    pub(super) fn pairs(&self) -> impl Iterator<Item = u32> {
        self.cells.iter().map(|&cell| Cell::unpack(cell).pair)
    }

    #[inline(always)]
    pub(super) fn pair(&self, at: usize) -> u32 {
        self.get(at).pair
    }

    #[inline(always)]
    pub(super) fn set_pair(&mut self, at: usize, pair: u32) {
        self.cells[at] = Cell { pair, ..self.get(at) }.pack();
    }

    /// How often the word occurs.
    #[inline(always)]
    pub(super) fn count(&self, at: usize) -> u64 {
        match self.get(at).weight {
            HEAVY => self.heavy[self.heavy.partition_point(|&(start, _)| start <= at) - 1].1,
            weight => weight.into(),
        }
    }

    /// The symbol before, which may be the last of another word.
    #[inline(always)]
    pub(super) fn before(&self, at: usize) -> usize {
        at - usize::from(self.get(at - 1).width)
    }

    #[inline(always)]
    pub(super) fn after(&self, at: usize) -> usize {
        at + usize::from(self.get(at).width)
    }

    /// Makes one symbol of this and the next, with no pair yet. Returns the pair that the next one started.
    #[inline(always)]
    pub(super) fn join(&mut self, at: usize) -> u32 {
        let next = self.after(at);
        let (first, second) = (self.get(at), self.get(next));
        let joined = Cell { pair: NONE, width: first.width + second.width, ..first };
        for cell in [at, next, at + usize::from(joined.width) - 1] {
            self.cells[cell] = joined.pack();
        }
        second.pair
    }

    /// Starts loading a symbol. Its neighbours often lie in another cache line, so this reaches to both sides.
    #[inline(always)]
    pub(super) fn prefetch(&self, at: usize) {
        prefetch_index(&*self.cells, at.saturating_sub(3));
        prefetch_index(&*self.cells, at + 5);
    }
}
