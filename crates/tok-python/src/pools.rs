//! The thread pools that calls share. They are few, and end when they have had no work for a while.
//!
//! rayon's global pool is never used: a forked child inherits it without its threads.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::Threads;

/// How many different values of `threads` have a pool at a time.
const KEPT: usize = 3;
const IDLE: Duration = Duration::from_secs(10);

struct Shared {
    process: u32,
    threads: Threads,
    pool: Weak<ThreadPool>,
    /// Tells the thread that owns the pool of each use. Dropping this lets the pool go.
    uses: Sender<()>,
}

/// The one that was used last comes last.
static POOLS: Mutex<Vec<Shared>> = Mutex::new(Vec::new());

/// Locked only under the GIL, which `os.fork` holds too, so no child finds it locked.
fn pools(_: Python<'_>) -> MutexGuard<'static, Vec<Shared>> {
    let (mut pools, process) = (POOLS.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    // Dropping a parent's channel would take locks that its threads may have held.
    pools.extract_if(.., |shared| shared.process != process).for_each(std::mem::forget);
    pools
}

pub fn shared(py: Python<'_>, threads: Threads) -> PyResult<Arc<ThreadPool>> {
    let mut pools = pools(py);
    let earlier = pools.extract_if(.., |shared| shared.threads == threads).next();
    let alive = earlier.filter(|shared| shared.uses.send(()).is_ok());
    let (pool, shared) = match alive.and_then(|shared| Some((shared.pool.upgrade()?, shared))) {
        Some(found) => found,
        None => {
            let (pool, (uses, used)) = (Arc::new(new(threads)?), mpsc::channel());
            let (owned, weak) = (pool.clone(), Arc::downgrade(&pool));
            let keep = move || {
                while used.recv_timeout(IDLE).is_ok() {}
                drop(owned);
            };
            std::thread::Builder::new().name("tok-keeper".into()).spawn(keep).map_err(cannot_start)?;
            (pool, Shared { process: std::process::id(), threads, pool: weak, uses })
        }
    };
    pools.push(shared);
    if pools.len() > KEPT {
        pools.remove(0);
    }
    Ok(pool)
}

/// Keeps later calls from queuing behind work that was abandoned.
pub fn forget(py: Python<'_>, pool: &Arc<ThreadPool>) {
    pools(py).retain(|shared| shared.pool.as_ptr() != Arc::as_ptr(pool));
}

/// A long job has a pool of its own. In a shared one, a short call could take it up and so wait for its end.
///
/// More threads than cores would only each fill a word cache.
pub fn new(threads: Threads) -> PyResult<ThreadPool> {
    let cores = || std::thread::available_parallelism().map_or(usize::MAX, usize::from);
    let builder = ThreadPoolBuilder::new().num_threads(threads.map_or(0, |it| cores().min(it.get().into())));
    builder.thread_name(|index| format!("tok-{index}")).build().map_err(cannot_start)
}

fn cannot_start(error: impl std::fmt::Display) -> PyErr {
    PyRuntimeError::new_err(format!("cannot start threads: {error}"))
}
