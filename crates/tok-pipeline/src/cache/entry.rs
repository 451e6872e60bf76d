//! What the cache is asked, and the form in which it holds its answers.
//!
//! A word's values are its ids. With offsets, each id is followed by its packed span.

use std::ops::Range;

use crate::output::Output;

/// The longest word that is cached.
pub(crate) const MAX_WORD: usize = 128;
pub(super) const SHORT: usize = 15;

/// Up to four values, with their count above [`COUNT_SHIFT`] in the last. A larger count is one of the kinds below.
pub(super) type Entry = [u32; 4];
pub(super) const INLINE: u32 = 4;
/// The first two numbers are a range of the arena. A long word's own bytes are just before that.
pub(super) const SPILLED: u32 = 5;
/// The first two numbers are a range of the values that are kept for this block only.
pub(super) const PASSING: u32 = 6;
/// The first number is an earlier word of the block that is the same, and was missing too. The second is as below.
pub(super) const SAME_AS: u32 = 7;
/// The second number is the place of the word's key in the block's list, or [`NO_KEY`] if it is not to be kept.
pub(super) const MISSING: u32 = 8;
pub(super) const NO_KEY: u32 = u32::MAX;
/// Ids and packed spans are below this bit.
pub(super) const COUNT_SHIFT: u32 = 24;
pub(super) const LAST_VALUE: u32 = (1 << COUNT_SHIFT) - 1;
const _: () = assert!(tok_models::Vocab::MAX_ID <= LAST_VALUE);

#[inline(always)]
pub(super) fn count_of(entry: &Entry) -> u32 {
    entry[3] >> COUNT_SHIFT
}

/// Some words of one text.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub(crate) text: &'a str,
    pub(crate) starts: &'a [usize],
    pub(crate) ends: &'a [usize],
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(crate) fn range(&self, at: usize) -> Range<usize> {
        self.starts[at]..self.ends[at]
    }

    #[inline(always)]
    pub(super) fn bytes(&self, at: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.range(at)]
    }
}

/// A token's place in its word, and whether it starts a piece, as one value. With spans, one follows each id.
#[inline]
pub(crate) fn pack_span(span: Range<usize>, starts_word: u32) -> u32 {
    span.start as u32 | (span.end as u32) << 8 | starts_word << 16
}

/// The reverse of [`pack_span`], for a word that starts at `base`.
#[inline(always)]
pub(crate) fn unpack_span(packed: u32, base: usize) -> (Range<usize>, u32) {
    (base + (packed & 0xFF) as usize..base + (packed >> 8 & 0xFF) as usize, packed >> 16 & 1)
}

/// Appends the tokens that `values` stand for, of the word at `start`.
#[inline]
pub(crate) fn write_values<const SPANS: bool>(values: &[u32], start: usize, out: &mut Output) {
    if !SPANS {
        return out.ids.extend_from_slice(values);
    }
    for token in values.chunks_exact(2) {
        let (span, starts_word) = unpack_span(token[1], start);
        out.ids.push(token[0]);
        out.spans.push(span);
        out.words.push(starts_word);
    }
}
