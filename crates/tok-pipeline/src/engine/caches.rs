//! The caches that one call at a time uses, each made when it is first needed.

use std::sync::Arc;

use crate::cache::{Cache, Exchange};

/// How many words are looked up together. The more there are, the more misses share each wait for memory.
pub(super) const BLOCK: usize = 1280;

/// What all of a tokenizer's caches have in common.
#[derive(Default)]
pub(crate) struct CacheSettings {
    /// For a cache of words and a cache of parts together.
    pub(crate) bytes: usize,
    words: [Arc<Exchange>; 2],
    parts: [Arc<Exchange>; 2],
}

impl CacheSettings {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// A cache for ids alone, and one for ids with spans.
pub(super) struct Caches {
    caches: [Option<Box<Cache>>; 2],
    settings: Arc<CacheSettings>,
    exchanges: fn(&CacheSettings) -> &[Arc<Exchange>; 2],
}

impl Caches {
    pub(super) fn of_words(settings: Arc<CacheSettings>) -> Self {
        Self { caches: [None, None], settings, exchanges: |settings| &settings.words }
    }

    pub(super) fn of_parts(settings: Arc<CacheSettings>) -> Self {
        Self { caches: [None, None], settings, exchanges: |settings| &settings.parts }
    }

    #[inline]
    pub(super) fn get<const SPANS: bool>(&mut self) -> &mut Cache {
        let exchange = || Arc::clone(&(self.exchanges)(&self.settings)[usize::from(SPANS)]);
        self.caches[usize::from(SPANS)]
            .get_or_insert_with(|| Box::new(Cache::new(self.settings.bytes / 2, exchange())))
    }
}
