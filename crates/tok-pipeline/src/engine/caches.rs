//! The caches that one call at a time uses, each made when it is first needed.

use crate::cache::Cache;

/// A cache for ids alone, and one for ids with spans.
pub(super) struct Caches {
    caches: [Option<Box<Cache>>; 2],
    /// The most that each may take.
    bytes: usize,
}

impl Caches {
    pub(super) fn new(bytes: usize) -> Self {
        Self { caches: [None, None], bytes }
    }

    #[inline]
    pub(super) fn get<const SPANS: bool>(&mut self) -> &mut Cache {
        self.caches[usize::from(SPANS)].get_or_insert_with(|| new_cache(self.bytes))
    }
}

/// Inlined, it would give each of its callers a stack frame of a cache's size.
#[cold]
#[inline(never)]
fn new_cache(bytes: usize) -> Box<Cache> {
    Box::new(Cache::new(bytes))
}
