//! From ids to text, at once or as they come.

use tok::{DecodeOptions, DecodeStream};

use crate::TOK_SKIP_SPECIAL;
use crate::outcome::{Outcome, call};
use crate::pointers::{create, free, only, own, shared, slice};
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
