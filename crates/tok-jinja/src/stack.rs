//! A large stack for deep recursion. The caller's may be as small as 512 KiB, as that of a C thread is on macOS.

use crate::error::{Error, Result};

/// Enough for the limits on nesting and recursion, even in a build with no optimization.
const BYTES: usize = 16 << 20;

/// Runs `work` on a thread with such a stack. WebAssembly has no threads, so there it runs in place.
pub fn on_large<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if cfg!(target_family = "wasm") {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::new(format!("its thread can't be started: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
