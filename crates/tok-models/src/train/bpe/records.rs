//! What is known of each pair, and how a pair is found by its two symbols.
//!
//! A pair is looked up only while it is being born: in the first words, or in the merge that makes the later of its two
//! symbols. From then on the cells hold its number.

use std::ops::Range;

use ahash::AHashMap;

use super::cells::NONE;

/// Pairs of symbols below this are found in a grid. That takes in bytes, with the special tokens before them.
const GRID: usize = 512;

pub(super) struct Pair {
    pub(super) symbols: [u32; 2],
    pub(super) count: u64,
    /// Its stretch of the list of all places. Until it has one, the end is how much room it needs.
    pub(super) places: Range<u32>,
}

/// Every pair that there has been, by its number.
#[derive(Default)]
pub(super) struct Records(pub(super) Vec<Pair>);

impl Records {
    /// Counts one more place of the pair whose number is kept in `number`. A number below `first_newborn` is left
    /// from an earlier merge, and a new pair takes its place.
    #[inline(always)]
    pub(super) fn gain(
        &mut self,
        number: &mut u32,
        first_newborn: u32,
        symbols: [u32; 2],
        count: u64,
    ) -> u32 {
        if !(first_newborn..NONE).contains(number) {
            *number = self.0.len() as u32;
            self.0.push(Pair { symbols, count: 0, places: 0..0 });
        }
        let pair = &mut self.0[*number as usize];
        pair.count += count;
        pair.places.end += 1;
        *number
    }

    /// Counts one place less, and returns the pair's symbols.
    #[inline(always)]
    pub(super) fn lose(&mut self, number: u32, count: u64) -> [u32; 2] {
        let pair = &mut self.0[number as usize];
        pair.count -= count;
        pair.symbols
    }
}

/// The numbers of the pairs that the words start with.
#[derive(Default)]
pub(super) struct FirstPairs {
    grid: Vec<u32>,
    others: AHashMap<[u32; 2], u32>,
}

impl FirstPairs {
    pub(super) fn new() -> Self {
        Self { grid: vec![NONE; GRID * GRID], others: AHashMap::new() }
    }

    #[inline(always)]
    pub(super) fn number(&mut self, symbols: [u32; 2]) -> &mut u32 {
        match symbols.map(|symbol| symbol as usize) {
            [left @ ..GRID, right @ ..GRID] => &mut self.grid[left * GRID + right],
            _ => self.others.entry(symbols).or_insert(NONE),
        }
    }

    pub(super) fn memory(&self) -> usize {
        // A hash table may be half empty, and one that grows has its old slots beside the new for a moment.
        4 * size_of::<([u32; 2], u32)>() * self.others.len()
    }
}
