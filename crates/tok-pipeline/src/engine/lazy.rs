//! Values that are made on first use, and whose making can fail.

use std::sync::OnceLock;

use crate::Error;

/// `OnceLock::get_or_init`, for a `make` that can fail. It never waits for another thread's `make`.
pub(crate) fn get_or_try<T>(
    cell: &OnceLock<T>,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<&T, Error> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
