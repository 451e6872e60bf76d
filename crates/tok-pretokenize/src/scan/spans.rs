//! The block of spans that a scanner fills.

use std::ops::Range;

/// A scanner stops once it has this many spans, which keeps a block in the first-level cache.
const ENOUGH: usize = 1024;

/// Room for one more window of 64 positions, and for the entries that `push_bits` writes past them.
const ROOM: usize = ENOUGH + 128;

/// A reusable block of byte ranges, stored as a column of starts and a column of ends.
#[derive(Clone, Debug)]
pub struct Spans {
    pub(super) starts: Column,
    /// Empty when each span ends where the next starts; `starts` then has one more entry than there are spans.
    pub(super) ends: Column,
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    positions: [usize; ROOM],
    pub(super) len: usize,
}

impl Column {
    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.len >= ENOUGH
    }

    #[inline(always)]
    pub(super) fn push(&mut self, position: usize) {
        self.positions[self.len] = position;
        self.len += 1;
    }

    pub(super) fn last(&self) -> usize {
        self.positions[self.len - 1]
    }

    /// Appends `base + i` for each set bit `i`. It writes in fixed groups and then advances by the true count,
    /// because a branch for each bit would be mispredicted once in every window.
    #[inline(always)]
    pub(super) fn push_bits(&mut self, base: usize, mut bits: u64) {
        let out = &mut self.positions[self.len..][..64];
        self.len += bits.count_ones() as usize;
        for group in out.chunks_exact_mut(16) {
            for position in group {
                *position = base + bits.trailing_zeros() as usize;
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }
}

impl Spans {
    /// The most spans that a block can hold.
    pub const CAPACITY: usize = ROOM;

    /// An empty block.
    pub fn new() -> Self {
        let column = Column { positions: [0; ROOM], len: 0 };
        Self { starts: column.clone(), ends: column }
    }

    /// The start of each span.
    #[inline]
    pub fn starts(&self) -> &[usize] {
        &self.starts.positions[..self.ends().len()]
    }

    /// The end of each span.
    #[inline]
    pub fn ends(&self) -> &[usize] {
        match self.ends.len {
            0 => &self.starts.positions[1..self.starts.len.max(1)],
            len => &self.ends.positions[..len],
        }
    }

    /// The spans, in order.
    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.starts().iter().zip(self.ends()).map(|(&start, &end)| start..end)
    }
}

impl Default for Spans {
    fn default() -> Self {
        Self::new()
    }
}
