//! Loading a tokenizer.

use std::ffi::c_char;

use tok::formats::{self, LoadOptions, Loaded};

use crate::outcome::{Outcome, call};
use crate::pointers::{bad, create, free, slice, string};
use crate::status::{Fault, Status};

/// Turns text into ids and back. It never changes.
pub struct Tokenizer(pub tok::Tokenizer);

unsafe fn load(
    pattern: *const c_char,
    read: impl FnOnce(&LoadOptions) -> Result<Loaded, formats::Error>,
) -> Result<Tokenizer, Fault> {
    // SAFETY: it is null or a C string.
    let options =
        unsafe { string(pattern, "pattern") }?.into_iter().fold(LoadOptions::new(), LoadOptions::pattern);
    read(&options)
        .map(|it| Tokenizer(it.tokenizer))
        .map_err(|error| (Status::TokCannotLoad, error.to_string()))
}

/// Loads a file in any format, a model's folder, or a built-in name such as "o200k_base". `pattern` is NULL, or the split
/// pattern for a rank file that isn't a well-known one. Both are C strings. After an error `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_load(
    path: *const c_char,
    pattern: *const c_char,
    out: *mut *mut Tokenizer,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        let make = || {
            let path = string(path, "path")?.ok_or_else(|| bad("path is NULL"))?;
            load(pattern, |options| formats::load_with(path, options))
        };
        call(result, |_| create(out, make))
    }
}

/// The same from the content of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_load_bytes(
    bytes: *const u8,
    len: usize,
    pattern: *const c_char,
    out: *mut *mut Tokenizer,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        let make = || {
            let bytes = slice(bytes, len, "bytes")?;
            load(pattern, |options| formats::from_bytes(bytes, options))
        };
        call(result, |_| create(out, make))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_free(tokenizer: *mut Tokenizer) {
    // SAFETY: the caller gives it up.
    unsafe { free(tokenizer) }
}
