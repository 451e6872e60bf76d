//! What is counted for a word. Two counts of the same word can be added in any order.

/// The bits of a [`Position`] that number the words of a block.
const WORD_BITS: u32 = 36;

/// Where a word stands in the corpus. Only the order of positions matters.
pub(super) type Position = u64;

/// The position of a block's first word.
pub(super) fn start_of_block(number: u64) -> Position {
    number << WORD_BITS
}

/// How often a word was seen, and where first.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    pub(super) count: u64,
    pub(super) first: Position,
}

impl Seen {
    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.min(other.first);
    }
}
