//! The form in which the cache holds what it knows of a word.
//!
//! A word's *values* are its ids. With offsets, each id is followed by its [packed span](crate::packed_span).

use std::hint::select_unpredictable;
use std::ops::Range;

/// How many values fit in an entry itself.
pub(super) const INLINE: usize = 4;
/// Ids and packed spans are below this bit, which leaves the top byte of an entry's last number for its tag.
const TAG_SHIFT: u32 = 24;
pub(super) const VALUE_MASK: u32 = (1 << TAG_SHIFT) - 1;
const _: () = assert!(tok_models::Vocab::MAX_ID <= VALUE_MASK);

const SPILLED: u32 = 5;
const PASSING: u32 = 6;
const SAME_AS: u32 = 7;
const MISSING: u32 = 8;
const NO_KEY: u32 = u32::MAX;

/// A [`State`] in 16 bytes, which one vector instruction can copy.
///
/// ```text
///             number 0   number 1   number 2   number 3    tag
///           +----------+----------+----------+-----------+------+
/// Inline    | value    | value    | value    | value     | 1..4 |   the tag is how many of them count
/// Spilled   | start    | end      |          |           | 5    |
/// Passing   | start    | end      |          |           | 6    |
/// SameAs    | word     | key      |          |           | 7    |
/// Missing   |          | key      |          |           | 8    |
///           +----------+----------+----------+-----------+------+
/// ```
///
/// A word with the ids 30 and 41 is `[30, 41, 41, 41 | 2 << 24]`. Only the first two states are ever in the table.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(super) struct Entry(pub(super) [u32; INLINE]);

/// Where the values of one of a block's words are.
pub(super) enum State {
    /// In the entry: the first so many of these.
    Inline([u32; INLINE], usize),
    /// In this range of the arena. A long word's own bytes are just before it.
    Spilled(Range<usize>),
    /// In this range of the values that are kept for one block only.
    Passing(Range<usize>),
    /// Wherever those of this earlier word are, which is the same and was missing too.
    SameAs(usize),
    /// Nowhere yet.
    Missing,
}

impl Entry {
    /// There must be one to [`INLINE`] items, each of which gives a value.
    #[inline(always)]
    pub(super) fn inline<T>(items: &[T], value_of: impl Fn(&T) -> u32) -> Self {
        // Repeating the last needs no branch on their number.
        let value = |at: usize| value_of(&items[at.min(items.len() - 1)]);
        Self([value(0), value(1), value(2), value(3) | (items.len() as u32) << TAG_SHIFT])
    }

    #[inline(always)]
    pub(super) fn spilled(values: Range<usize>) -> Self {
        Self::tagged(SPILLED, values.start as u32, values.end as u32)
    }

    #[inline(always)]
    pub(super) fn passing(values: Range<usize>) -> Self {
        Self::tagged(PASSING, values.start as u32, values.end as u32)
    }

    /// `key` is the place of the word's key in the block's list of keys.
    #[inline(always)]
    pub(super) fn same_as(word: usize, key: usize) -> Self {
        Self::tagged(SAME_AS, word as u32, key as u32)
    }

    /// `key` is as for [`same_as`](Self::same_as). A word that is not to be kept has none.
    #[inline(always)]
    pub(super) fn missing(key: Option<usize>) -> Self {
        Self::tagged(MISSING, 0, key.map_or(NO_KEY, |key| key as u32))
    }

    #[inline(always)]
    fn tagged(tag: u32, first: u32, second: u32) -> Self {
        Self([first, second, 0, tag << TAG_SHIFT])
    }

    #[inline(always)]
    fn tag(&self) -> u32 {
        u32::from(
            bytemuck::cast_ref::<_, [u8; 16]>(&self.0)[if cfg!(target_endian = "little") { 15 } else { 12 }],
        )
    }

    #[inline(always)]
    pub(super) fn state(&self) -> State {
        let [first, second, third, last] = self.0;
        match self.tag() {
            len @ ..SPILLED => State::Inline([first, second, third, last & VALUE_MASK], len as usize),
            SPILLED => State::Spilled(first as usize..second as usize),
            PASSING => State::Passing(first as usize..second as usize),
            SAME_AS => State::SameAs(first as usize),
            _ => State::Missing,
        }
    }

    /// [`state`](Self::state) with no branch, for the block's word `at`: a store, and the start and number of its values
    /// there. The stores are the block's entries, the arena, the passing values, and one that has nothing.
    #[inline(always)]
    pub(super) fn place(&self, at: usize) -> (usize, usize, usize) {
        let [start, end, ..] = self.0;
        let (tag, is_inline) = (self.tag(), self.tag() < SPILLED);
        let store = tag.clamp(SPILLED - 1, SAME_AS) - (SPILLED - 1);
        let len = select_unpredictable(is_inline, tag, end.wrapping_sub(start));
        (store as usize, select_unpredictable(is_inline, INLINE * at, start as usize), len as usize)
    }

    /// How many values it holds itself, unless they are elsewhere.
    #[inline(always)]
    pub(super) fn inline_len(&self) -> Option<usize> {
        (self.tag() < SPILLED).then_some(self.tag() as usize)
    }

    /// For a word that is missing, the place of its key. For one that has none, that is past the end of any list.
    #[inline(always)]
    pub(super) fn key_place(&self) -> usize {
        debug_assert!(self.tag() >= SAME_AS);
        self.0[1] as usize
    }
}
