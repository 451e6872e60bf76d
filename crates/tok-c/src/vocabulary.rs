//! Looking up tokens and ids.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::TOK_NO_ID;
use crate::outcome::{Outcome, call};
use crate::pointers::{lend, shared, text};
use crate::status::{Status, refused};
use crate::tokenizer::Tokenizer;

/// Runs the body of a function that has no result to put an error in.
unsafe fn ask<'a, T>(
    tokenizer: *const Tokenizer,
    body: impl FnOnce(&'a tok::Tokenizer) -> Option<T>,
) -> Option<T> {
    // SAFETY: it is null or live.
    let tokenizer = unsafe { tokenizer.as_ref() }?;
    catch_unwind(AssertUnwindSafe(|| body(&tokenizer.0))).ok()?
}

/// One more than the largest id, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_vocab_size(tokenizer: *const Tokenizer) -> usize {
    // SAFETY: it is null or live.
    unsafe { ask(tokenizer, |it| Some(it.vocab_size())) }.unwrap_or(0)
}

/// The bytes that a token stands for in the middle of a text, or NULL if there is no such token. They need not be whole
/// characters, have no NUL after them, and live as long as the tokenizer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_token_bytes(tokenizer: *const Tokenizer, id: u32, len: *mut usize) -> *const u8 {
    // SAFETY: both are null or live.
    unsafe { lend(ask(tokenizer, |it| it.token_bytes(id)), len) }
}

/// Puts a token in the result's text as the vocabulary spells it, such as "##ize".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_id_to_token(
    tokenizer: *const Tokenizer,
    id: u32,
    result: *mut Outcome,
) -> Status {
    // SAFETY: both are null or live.
    unsafe {
        call(result, |out| {
            let token = shared(tokenizer, "tokenizer")?.0.id_to_token(id);
            out.text.push_str(&token.ok_or_else(|| refused(format!("no token has the id {id}")))?);
            Ok(())
        })
    }
}

/// The id of the token with that spelling, or else TOK_NO_ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_token_to_id(
    tokenizer: *const Tokenizer,
    token: *const c_char,
    len: usize,
) -> u32 {
    // SAFETY: each pointer is null or as the header says.
    unsafe { ask(tokenizer, |it| it.token_to_id(text(token, len, "token").ok()?)) }.unwrap_or(TOK_NO_ID)
}

/// Whether an id is that of a special token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_is_special(tokenizer: *const Tokenizer, id: u32) -> bool {
    // SAFETY: it is null or live.
    unsafe { ask(tokenizer, |it| Some(it.is_special(id))) }.unwrap_or(false)
}

/// The id of the token that starts a text, or else TOK_NO_ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_bos_id(tokenizer: *const Tokenizer) -> u32 {
    // SAFETY: it is null or live.
    unsafe { ask(tokenizer, |it| it.spec().role_id("bos_token")) }.unwrap_or(TOK_NO_ID)
}

/// The id of the token that ends a text, or else TOK_NO_ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_eos_id(tokenizer: *const Tokenizer) -> u32 {
    // SAFETY: it is null or live.
    unsafe { ask(tokenizer, |it| it.spec().role_id("eos_token")) }.unwrap_or(TOK_NO_ID)
}

/// The id of the token that pads a row, or else TOK_NO_ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_pad_id(tokenizer: *const Tokenizer) -> u32 {
    // SAFETY: it is null or live.
    unsafe { ask(tokenizer, |it| it.spec().pad_id()) }.unwrap_or(TOK_NO_ID)
}

/// The id of the token that stands for what the vocabulary lacks, or else TOK_NO_ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_unk_id(tokenizer: *const Tokenizer) -> u32 {
    // SAFETY: it is null or live.
    unsafe { ask(tokenizer, |it| it.spec().model.unknown()) }.unwrap_or(TOK_NO_ID)
}
