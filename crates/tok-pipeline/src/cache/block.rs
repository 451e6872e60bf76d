//! What the cache is asked: some words of one text.

use std::ops::Range;

/// How many words are looked up together. The more there are, the more misses share each wait for memory.
pub(crate) const BLOCK_WORDS: usize = 1280;
/// The longest word that is cached. Its spans must fit in a byte.
pub(crate) const MAX_WORD: usize = 128;

/// The word at `at` is `text[starts[at]..ends[at]]`.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub(crate) text: &'a str,
    pub(crate) starts: &'a [usize],
    pub(crate) ends: &'a [usize],
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline(always)]
    pub(crate) fn range(&self, at: usize) -> Range<usize> {
        self.starts[at]..self.ends[at]
    }

    #[inline(always)]
    pub(crate) fn word(&self, at: usize) -> &'a str {
        &self.text[self.range(at)]
    }

    #[inline(always)]
    pub(super) fn bytes(&self, at: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.range(at)]
    }

    /// Some of the words, as a block of their own.
    #[inline(always)]
    pub(crate) fn slice(&self, words: Range<usize>) -> Self {
        Self { text: self.text, starts: &self.starts[words.clone()], ends: &self.ends[words] }
    }

    /// The first word from `at` on that starts at `position` or later.
    #[inline(always)]
    pub(crate) fn first_from(&self, at: usize, position: usize) -> usize {
        at + self.starts[at..].iter().take_while(|&&start| start < position).count()
    }
}
