//! Lends each running call a scratch, with its word caches.

use std::cell::Cell;
use std::sync::{Arc, Mutex, TryLockError};

use crate::engine::{CacheSettings, Scratch};

/// More calls than this at once work without a lasting cache.
const SLOTS: usize = 256;

/// A slot fills when it is first needed, so there are only as many caches as there have been calls at once.
pub(crate) struct Pool {
    slots: Box<[Slot]>,
    pub(crate) caches: Arc<CacheSettings>,
}

/// Aligned so that no two threads' locks share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Slot(Mutex<Option<Box<Scratch>>>);

thread_local! {
    /// Going back to the same slot keeps a cache in the core that warmed it.
    static LAST_SLOT: Cell<usize> = const { Cell::new(0) };
}

impl Pool {
    pub(crate) fn new(cache_bytes: usize) -> Self {
        Self {
            slots: (0..SLOTS).map(|_| Slot::default()).collect(),
            caches: Arc::new(CacheSettings::new(cache_bytes)),
        }
    }

    /// Never waits, so a lock held by a thread that `fork` left behind does no harm.
    #[inline]
    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let free = std::iter::once(LAST_SLOT.get()).chain(0..SLOTS).find_map(|at| {
            let slot = match self.slots[at].0.try_lock() {
                Ok(slot) => slot,
                // A user's stage panicked. Caches are written only after a word is done, so they are sound.
                Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => return None,
            };
            LAST_SLOT.set(at);
            Some(slot)
        });
        match free {
            Some(mut slot) => work(slot.get_or_insert_with(|| Box::new(Scratch::new(self.caches.clone())))),
            None => work(&mut Scratch::new(Arc::default())),
        }
    }
}
