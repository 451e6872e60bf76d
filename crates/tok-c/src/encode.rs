//! From text to ids.

use std::ffi::c_char;

use tok::EncodeOptions;

use crate::outcome::{Outcome, call};
use crate::pointers::{self, only, put, shared};
use crate::status::{Fault, Status, refused};
use crate::tokenizer::Tokenizer;
use crate::{TOK_NO_TEMPLATE, TOK_OFFSETS, TOK_SPLIT_SPECIAL};

fn options(flags: u32) -> Result<EncodeOptions, Fault> {
    let has = only(flags, TOK_NO_TEMPLATE | TOK_SPLIT_SPECIAL)?;
    Ok(EncodeOptions::new()
        .add_special_tokens(!has(TOK_NO_TEMPLATE))
        .split_special_tokens(has(TOK_SPLIT_SPECIAL)))
}

/// Puts a text's ids in the result, and with TOK_OFFSETS their offsets. It runs on the calling thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_encode(
    tokenizer: *const Tokenizer,
    text: *const c_char,
    len: usize,
    flags: u32,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        call(result, |out| {
            let (tokenizer, text) = (&shared(tokenizer, "tokenizer")?.0, pointers::text(text, len, "text")?);
            let options = options(flags & !TOK_OFFSETS)?;
            if flags & TOK_OFFSETS == 0 {
                return tokenizer.encode_into(text, &options, &mut out.ids).map_err(refused);
            }
            tokenizer.encode_full_into(text, &options, &mut out.scratch).map_err(refused)?;
            out.ids.extend_from_slice(out.scratch.ids());
            out.offsets.extend(out.scratch.offsets().iter().map(|range| [range.start, range.end]));
            Ok(())
        })
    }
}

/// Puts the ids of `count` texts in the result, one text's after another, and where each text's end. A large batch runs
/// on a pool with a thread for each core, or with RAYON_NUM_THREADS, which a child of fork can't use once it has run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_encode_batch(
    tokenizer: *const Tokenizer,
    texts: *const *const c_char,
    lens: *const usize,
    count: usize,
    flags: u32,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says, and both arrays have `count` values.
    unsafe {
        call(result, |out| {
            let (tokenizer, texts) =
                (&shared(tokenizer, "tokenizer")?.0, pointers::texts(texts, lens, count)?);
            tokenizer
                .encode_batch_into(&texts, &options(flags)?, &mut out.ids, &mut out.ends)
                .map_err(refused)
        })
    }
}

/// Sets `*count` to the number of ids that tok_encode would give.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_count(
    tokenizer: *const Tokenizer,
    text: *const c_char,
    len: usize,
    flags: u32,
    count: *mut usize,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        call(result, |_| {
            let (tokenizer, text) = (&shared(tokenizer, "tokenizer")?.0, pointers::text(text, len, "text")?);
            put(count, "count", tokenizer.count(text, &options(flags)?).map_err(refused)?)
        })
    }
}
