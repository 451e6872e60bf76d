//! Makes `os.fork` wait until no thread is in the middle of Rust code.
//!
//! A child has only the thread that forked. Whatever another was holding, such as a table that is made on first use
//! here or in a dependency, would stay locked for good.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCFunction};

/// How long either side waits for the other. A call that outlasts this, such as training, is past its first uses.
const PATIENCE: Duration = Duration::from_millis(500);

static BUSY: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

fn wait_for_none(count: &AtomicUsize) {
    let start = Instant::now();
    while count.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Held by a thread that runs Rust code without the GIL.
pub struct Busy(());

impl Busy {
    pub fn enter() -> Self {
        BUSY.fetch_add(1, SeqCst);
        if FORKING.load(SeqCst) > 0 {
            step_aside(|| wait_for_none(&FORKING));
        }
        Self(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        // A child starts from 0, whatever the thread that forked was holding.
        let _ = BUSY.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
    }
}

/// For a busy thread that waits, or calls back into Python.
pub fn step_aside<T>(wait: impl FnOnce() -> T) -> T {
    drop(Busy(()));
    let result = wait();
    BUSY.fetch_add(1, SeqCst);
    result
}

pub fn register(py: Python<'_>) -> PyResult<()> {
    let Some(register_at_fork) = py.import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let hook = |action: fn()| PyCFunction::new_closure(py, None, None, move |_, _| action());
    let before = hook(|| {
        FORKING.fetch_add(1, SeqCst);
        wait_for_none(&BUSY);
    });
    let in_parent = hook(|| _ = FORKING.fetch_sub(1, SeqCst));
    let in_child = hook(|| [&BUSY, &FORKING].into_iter().for_each(|count| count.store(0, SeqCst)));
    let hooks = [("before", before?), ("after_in_parent", in_parent?), ("after_in_child", in_child?)];
    register_at_fork.call((), Some(&hooks.into_py_dict(py)?)).map(drop)
}
