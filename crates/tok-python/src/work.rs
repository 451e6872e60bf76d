//! Runs work without the GIL, so that Ctrl-C stops it and `fork` doesn't break it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::convert::Threads;
use crate::fork::Busy;
use crate::pools;
pub use crate::pools::new as new_pool;

/// Work on fewer bytes runs on the calling thread. The crates share nothing so small among threads.
pub const SMALL: usize = 32 << 10;
/// Work on fewer bytes keeps the GIL. It ends in microseconds, and sooner than another thread would wake.
const BRIEF: usize = 1 << 10;
/// How often a waiting caller looks for signals.
pub const TICK: Duration = Duration::from_millis(50);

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
#[inline]
pub fn run<I: Send + Sync + 'static, T: Send + 'static>(
    py: Python<'_>,
    threads: Threads,
    bytes: usize,
    input: I,
    work: impl FnOnce(&I, &Stop) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    if bytes < SMALL {
        return here(py, bytes, || work(&input, &Stop::default()));
    }
    // The last owner is this thread, so that Python's objects are released under the GIL.
    let (pool, input) = (pools::shared(py, threads)?, Arc::new(input));
    let lent = input.clone();
    Task::spawn(&pool, move |stop| work(&lent, stop)).wait(py, || Ok(())).unwrap_or_else(|interruption| {
        pools::forget(py, &pool);
        Err(interruption)
    })
}

/// Runs work on about `bytes` on this thread.
#[inline]
pub fn here<T: Send>(py: Python<'_>, bytes: usize, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    // `os.fork` needs the GIL, so it waits for brief work unasked.
    if bytes < BRIEF { caught(work) } else { detached(py, work) }
}

/// Runs short work on this thread.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| guarded(work))
}

/// Holds `fork` off while the work runs.
fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let _busy = Busy::enter();
    caught(work)
}

/// Makes an error of a panic. PyO3 would raise something that `except Exception` doesn't catch, and rayon would end the
/// process.
#[inline]
fn caught<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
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
        pool.spawn(move || drop(sender.send(guarded(|| work(&seen)))));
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
