//! What a call keeps for the [parts](super::parts) of pieces.

use std::ops::Range;

use tok_models::TokenLists;

use super::caches::Caches;
use crate::cache::Block;

/// The caches of parts, and their working memory.
pub(super) struct Parts {
    pub(super) caches: Caches,
    pub(super) scratch: PartScratch,
}

#[derive(Default)]
pub(super) struct PartScratch {
    pub(super) divided: Divided,
    pub(super) missing: Vec<usize>,
    pub(super) ranges: Vec<Range<usize>>,
    pub(super) lists: TokenLists,
    pub(super) values: Vec<u32>,
}

/// The parts of some pieces.
#[derive(Default)]
pub(super) struct Divided {
    pub(super) starts: Vec<usize>,
    pub(super) ends: Vec<usize>,
    /// Where the model says that parts start, before the pieces' own starts are added.
    pub(super) inner: Vec<usize>,
}

impl Divided {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.starts.clear();
        self.ends.clear();
    }

    /// Gives the parts that have only a start so far their ends. The last one's is `end`.
    #[inline]
    pub(super) fn close(&mut self, end: usize) {
        let first = self.ends.len();
        self.ends.extend_from_slice(&self.starts[first + 1..]);
        self.ends.push(end);
    }

    #[inline]
    pub(super) fn of<'a>(&'a self, text: &'a str) -> Block<'a> {
        Block { text, starts: &self.starts, ends: &self.ends }
    }
}
