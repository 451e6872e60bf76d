//! `tok_result`.

use std::any::Any;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::pointers::{free, lend};
use crate::status::{Fault, Status};

/// What a call gave, or why it failed.
#[derive(Default)]
pub struct Outcome {
    pub ids: Vec<u32>,
    pub offsets: Vec<[usize; 2]>,
    pub ends: Vec<usize>,
    /// After a call it ends with a NUL, as do `error` and `warnings` unless they are empty.
    pub text: String,
    error: String,
    warnings: String,
    spare_ids: Vec<u32>,
    spare_text: String,
    pub scratch: tok::Encoding,
}

impl Outcome {
    fn clear(&mut self) {
        self.ids.clear();
        self.offsets.clear();
        self.ends.clear();
        self.text.clear();
        self.error.clear();
        self.warnings.clear();
    }

    pub fn warn(&mut self, warnings: &[tok::chat::Warning]) {
        if !warnings.is_empty() {
            self.warnings = c_string(&Vec::from_iter(warnings.iter().map(ToString::to_string)).join("\n"));
        }
    }

    #[cold]
    fn fail(&mut self, (status, message): Fault) -> Status {
        self.clear();
        self.text.push('\0');
        self.error = c_string(&message);
        status
    }
}

fn c_string(message: &str) -> String {
    message.replace('\0', "\\0") + "\0"
}

fn lend_message(message: &str) -> *const c_char {
    if message.is_empty() { c"".as_ptr() } else { message.as_ptr().cast() }
}

#[cold]
fn bug(panic: Box<dyn Any + Send>) -> Fault {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    (Status::TokInternalError, format!("a bug in tok: {}", message.unwrap_or("it panicked")))
}

/// Runs the body of a function that can fail. A stream calls this for each id, so success does no more than it must.
#[inline]
pub unsafe fn call(result: *mut Outcome, body: impl FnOnce(&mut Outcome) -> Result<(), Fault>) -> Status {
    // SAFETY: unless it is null, it came from `tok_result_new`, and no other thread is using it.
    let Some(result) = (unsafe { result.as_mut() }) else { return Status::TokBadArgument };
    // An argument may point into what the last call gave, so that is set aside, and this one takes the spare buffers.
    std::mem::swap(&mut result.ids, &mut result.spare_ids);
    std::mem::swap(&mut result.text, &mut result.spare_text);
    result.clear();
    match catch_unwind(AssertUnwindSafe(|| body(result))) {
        Ok(Ok(())) => {
            result.text.push('\0');
            Status::TokOk
        }
        Ok(Err(fault)) => result.fail(fault),
        Err(panic) => result.fail(bug(panic)),
    }
}

/// An empty result.
#[unsafe(no_mangle)]
pub extern "C" fn tok_result_new() -> *mut Outcome {
    Box::into_raw(Box::default())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_free(result: *mut Outcome) {
    // SAFETY: the caller gives it up.
    unsafe { free(result) }
}

/// Why the last call failed, as a C string, or else an empty one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_error(result: *const Outcome) -> *const c_char {
    // SAFETY: it is null or live.
    lend_message(unsafe { result.as_ref() }.map_or("result is NULL\0", |it| &it.error))
}

/// After tok_chat_prompt or tok_chat_render, a C string with a line for each reason to doubt the ids. It is usually empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_warnings(result: *const Outcome) -> *const c_char {
    // SAFETY: it is null or live.
    lend_message(unsafe { result.as_ref() }.map_or("", |it| &it.warnings))
}

/// The ids. Here and in the next three, `len` gets the number of values unless it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_ids(result: *const Outcome, len: *mut usize) -> *const u32 {
    // SAFETY: both are null or live.
    unsafe { lend(result.as_ref().map(|it| &it.ids[..]), len) }
}

/// After tok_encode with TOK_OFFSETS, two values for each id: its start and its end in the text's bytes. The template's tokens have 0 and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_offsets(result: *const Outcome, len: *mut usize) -> *const usize {
    // SAFETY: both are null or live.
    unsafe { lend(result.as_ref().map(|it| it.offsets.as_flattened()), len) }
}

/// After tok_encode_batch, where each text's ids end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_ends(result: *const Outcome, len: *mut usize) -> *const usize {
    // SAFETY: both are null or live.
    unsafe { lend(result.as_ref().map(|it| &it.ends[..]), len) }
}

/// The text. A NUL follows it, but it may hold one too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_result_text(result: *const Outcome, len: *mut usize) -> *const c_char {
    // SAFETY: both are null or live.
    unsafe {
        let text = result.as_ref().and_then(|it| it.text.strip_suffix('\0')).unwrap_or(&"\0"[..0]);
        lend(Some(text.as_bytes()), len).cast()
    }
}
