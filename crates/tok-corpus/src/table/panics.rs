//! Catches a panic without its being printed.
//!
//! Rust prints a panic before anything can catch it, from a hook that the whole process shares. So the first call
//! here wraps that hook in one that passes on every panic but those that are about to be caught here.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// The result of `work`, or the message of its panic.
pub(super) fn catch_quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static WRAP_HOOK: Once = Once::new();
    // A program that aborts on a panic catches nothing, and must still say why it ends.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        WRAP_HOOK.call_once(|| {
            let print = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !IS_CATCHING.get() {
                    print(panic);
                }
            }));
        });
    }
    IS_CATCHING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(false);
    outcome.map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        message.unwrap_or("it can't be decoded").to_owned()
    })
}
