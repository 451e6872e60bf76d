//! From ids to text, at once or as they come.

use std::ffi::c_char;

use tok::{DecodeOptions, DecodeStream};

use crate::TOK_SKIP_SPECIAL;
use crate::outcome::{Outcome, call};
use crate::pointers::{self, bad, create, free, lend, only, own, shared, slice};
use crate::status::{Fault, Status, refused};
use crate::tokenizer::Tokenizer;

/// Decodes ids one at a time.
pub struct Stream(DecodeStream);

fn options(flags: u32) -> Result<DecodeOptions, Fault> {
    Ok(DecodeOptions::new().skip_special_tokens(only(flags, TOK_SKIP_SPECIAL)?(TOK_SKIP_SPECIAL)))
}

/// Puts the text of some ids in the result. Bytes that don't make a character become U+FFFD.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_decode(
    tokenizer: *const Tokenizer,
    ids: *const u32,
    len: usize,
    flags: u32,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        call(result, |out| {
            let (tokenizer, ids) = (&shared(tokenizer, "tokenizer")?.0, slice(ids, len, "ids")?);
            tokenizer.decode_into(ids, &options(flags)?, &mut out.text).map_err(refused)
        })
    }
}

/// A stream whose text follows that of the ids in `prompt`. After an error `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_stream_new(
    tokenizer: *const Tokenizer,
    prompt: *const u32,
    len: usize,
    flags: u32,
    out: *mut *mut Stream,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        let make = || {
            Ok(Stream(
                shared(tokenizer, "tokenizer")?
                    .0
                    .decode_stream(slice(prompt, len, "prompt")?, &options(flags)?),
            ))
        };
        call(result, |_| create(out, make))
    }
}

/// Ends the stream's text before the first of `count` stop strings, which may span tokens. Text that may yet turn out to
/// begin one is held back. Call it before the first id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_stream_stop_at(
    stream: *mut Stream,
    texts: *const *const c_char,
    lens: *const usize,
    count: usize,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says, and both arrays have `count` values.
    unsafe {
        call(result, |_| {
            let Stream(stream) = own(stream, "stream")?;
            *stream = stream.clone().stop_at(pointers::texts(texts, lens, count)?).map_err(bad)?;
            Ok(())
        })
    }
}

/// The stop string that the text has reached, or else NULL. From then on no id adds anything. It has no NUL after it, and is
/// good until the stream is next changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_stream_stopped_by(stream: *const Stream, len: *mut usize) -> *const c_char {
    // SAFETY: both are null or live.
    unsafe { lend(stream.as_ref().and_then(|it| it.0.stopped_by()).map(str::as_bytes), len).cast() }
}

/// Puts the text that one more id settles in the result. It is whole characters, and may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_stream_push(stream: *mut Stream, id: u32, result: *mut Outcome) -> Status {
    // SAFETY: both are null or live, and this thread's alone.
    unsafe { call(result, |out| own(stream, "stream").map(|it| out.text.push_str(it.0.push(id)))) }
}

/// Puts the text that the stream still holds back in the result. Call it after the last id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_stream_flush(stream: *mut Stream, result: *mut Outcome) -> Status {
    // SAFETY: both are null or live, and this thread's alone.
    unsafe { call(result, |out| own(stream, "stream").map(|it| out.text.push_str(it.0.flush()))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_stream_free(stream: *mut Stream) {
    // SAFETY: the caller gives it up.
    unsafe { free(stream) }
}
