//! Lends each running call a scratch, with its word caches.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex, TryLockError, Weak};

use crate::engine::Scratch;

/// More calls than this at once work without a lasting cache.
const SLOTS: usize = 256;
/// The caches of this many slots last as long as the tokenizer. A later one goes with the thread that made it, so that
/// a burst of many threads doesn't keep its memory.
const LASTING: usize = 4;

/// A slot fills when it is first needed, so there are only as many caches as there have been calls at once.
pub(crate) struct Pool {
    slots: Box<[Slot]>,
    /// For each scratch.
    pub(crate) cache_bytes: usize,
}

/// Aligned so that no two threads' locks share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Slot(Mutex<Option<Box<Scratch>>>);

thread_local! {
    /// Going back to the same slot keeps a cache in the core that warmed it.
    static LAST_SLOT: Cell<usize> = const { Cell::new(0) };
    static FILLED: RefCell<Vec<Filled>> = const { RefCell::new(Vec::new()) };
}

/// A slot that is emptied when this is dropped, unless it is in use just then.
struct Filled(Weak<Pool>, usize);

impl Drop for Filled {
    fn drop(&mut self) {
        if let Some(pool) = self.0.upgrade()
            && let Ok(mut slot) = pool.slots[self.1].0.try_lock()
        {
            *slot = None;
        }
    }
}

impl Pool {
    pub(crate) fn new(cache_bytes: usize) -> Self {
        Self { slots: (0..SLOTS).map(|_| Slot::default()).collect(), cache_bytes }
    }

    /// Never waits, so a lock held by a thread that `fork` left behind does no harm.
    #[inline]
    pub(crate) fn with<T>(self: &Arc<Self>, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let take = |at: usize| {
            let slot = match self.slots[at].0.try_lock() {
                Ok(slot) => slot,
                // A user's stage panicked. Caches are written only after a word is done, so they are sound.
                Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => return None,
            };
            LAST_SLOT.set(at);
            Some(slot)
        };
        let mut slot = take(LAST_SLOT.get()).or_else(|| (0..SLOTS).find_map(take));
        let mut passing = None;
        let scratch = match &mut slot {
            Some(slot) => slot.get_or_insert_with(|| self.fill(LAST_SLOT.get())),
            None => passing.insert(Scratch::new(0)),
        };
        work(scratch)
    }

    #[cold]
    fn fill(self: &Arc<Self>, at: usize) -> Box<Scratch> {
        if at >= LASTING {
            // It fails only while the thread ends, and then the cache just stays.
            let _ = FILLED.try_with(|filled| {
                let mut filled = filled.borrow_mut();
                filled.retain(|Filled(pool, _)| pool.strong_count() > 0);
                filled.push(Filled(Arc::downgrade(self), at));
            });
        }
        Scratch::new(self.cache_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_threads_leaves_only_the_lasting_caches() {
        let (pool, all_running) = (Arc::new(Pool::new(0)), Arc::new(std::sync::Barrier::new(3 * LASTING)));
        let run = |_| {
            let (pool, all_running) = (pool.clone(), all_running.clone());
            std::thread::spawn(move || pool.with(|_| all_running.wait().is_leader()))
        };
        let threads: Vec<_> = (0..3 * LASTING).map(run).collect();
        threads.into_iter().for_each(|thread| _ = thread.join().unwrap());
        assert_eq!(pool.slots.iter().filter(|slot| slot.0.lock().unwrap().is_some()).count(), LASTING);
    }
}
