//! Runs work without the GIL, so that Ctrl-C stops it and `fork` doesn't break it.
//!
//! rayon's global pool is never used: a forked child inherits it without its threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::Threads;

/// Work on fewer bytes runs on the calling thread. The crates share nothing so small among threads.
const SMALL: usize = 32 << 10;
/// How often a waiting caller looks for signals.
const TICK: Duration = Duration::from_millis(50);

struct Shared {
    process: u32,
    threads: Threads,
    pool: Arc<ThreadPool>,
}

static POOLS: Mutex<Vec<Shared>> = Mutex::new(Vec::new());

/// Locked only under the GIL, which `os.fork` holds too, so no child finds it locked.
fn pools(_: Python<'_>) -> MutexGuard<'static, Vec<Shared>> {
    let (mut pools, process) = (POOLS.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    // Dropping a parent's pool would take locks that its threads may have held.
    pools.extract_if(.., |shared| shared.process != process).for_each(std::mem::forget);
    pools
}

fn shared_pool(py: Python<'_>, threads: Threads) -> PyResult<Arc<ThreadPool>> {
    let mut pools = pools(py);
    if let Some(shared) = pools.iter().find(|shared| shared.threads == threads) {
        return Ok(shared.pool.clone());
    }
    let pool = Arc::new(new_pool(threads)?);
    pools.push(Shared { process: std::process::id(), threads, pool: pool.clone() });
    Ok(pool)
}

/// A long job has a pool of its own. In a shared one, a short call could take it up and so wait for its end.
pub fn new_pool(threads: Threads) -> PyResult<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads.map_or(0, |threads| threads.get().into()));
    let pool = builder.thread_name(|index| format!("tok-{index}")).build();
    pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))
}

/// Set once the caller has been interrupted.
#[derive(Default)]
pub struct Stop(AtomicBool);

impl Stop {
    pub fn check(&self) -> PyResult<()> {
        if self.0.load(Ordering::Relaxed) { Err(PyKeyboardInterrupt::new_err(())) } else { Ok(()) }
    }

    /// The answer of a monitor.
    pub fn flow(&self) -> std::ops::ControlFlow<()> {
        self.check().map_or(std::ops::ControlFlow::Break(()), std::ops::ControlFlow::Continue)
    }
}

/// Applies `work` to an input of about `bytes`. After Ctrl-C it returns at once, and `work` is left to end alone.
pub fn run<I: Send + Sync + 'static, T: Send + 'static>(
    py: Python<'_>,
    threads: Threads,
    bytes: usize,
    input: I,
    work: impl FnOnce(&I, &Stop) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    if bytes < SMALL {
        return detached(py, || work(&input, &Stop::default()));
    }
    // The last owner is this thread, so that Python's objects are released under the GIL.
    let (pool, input) = (shared_pool(py, threads)?, Arc::new(input));
    let lent = input.clone();
    Task::spawn(&pool, move |stop| work(&lent, stop)).wait(py, || Ok(())).unwrap_or_else(|interruption| {
        // Later calls needn't queue behind what was abandoned.
        pools(py).retain(|shared| !Arc::ptr_eq(&shared.pool, &pool));
        Err(interruption)
    })
}

/// Runs short work on this thread.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| without_panic(work))
}

/// PyO3 would raise something that `except Exception` doesn't catch, and rayon would end the process.
fn without_panic<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(PyRuntimeError::new_err(format!("a bug in tok: {}", message.unwrap_or("it panicked"))))
    })
}

/// Work that is under way on a pool.
pub struct Task<T> {
    result: Receiver<PyResult<T>>,
    stop: Arc<Stop>,
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(pool: &ThreadPool, work: impl FnOnce(&Stop) -> PyResult<T> + Send + 'static) -> Self {
        let ((sender, result), stop) = (mpsc::channel(), Arc::<Stop>::default());
        let seen = stop.clone();
        // Sending fails only if the caller has gone, and then the result isn't wanted.
        pool.spawn(move || drop(sender.send(without_panic(|| work(&seen)))));
        Self { result, stop }
    }

    /// The work's result. If a signal handler or `tick` raises first, the work is told to stop, and that
    /// exception is the outer error.
    pub fn wait(&mut self, py: Python<'_>, mut tick: impl FnMut() -> PyResult<()>) -> PyResult<PyResult<T>> {
        loop {
            let result = &mut self.result;
            match py.detach(move || result.recv_timeout(TICK)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("the work was lost"));
                }
                Err(RecvTimeoutError::Timeout) => {
                    let outcome = py.check_signals().and_then(|()| tick());
                    outcome.inspect_err(|_| self.stop.0.store(true, Ordering::Relaxed))?;
                }
            }
        }
    }
}
