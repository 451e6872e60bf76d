//! Chat templates.

use std::ffi::c_char;

use tok::chat::{self, ChatOptions, Dialogue};

use crate::TOK_GENERATION_PROMPT;
use crate::outcome::{Outcome, call};
use crate::pointers::{create, free, only, shared, string, text};
use crate::status::{Status, refused};
use crate::tokenizer::Tokenizer;

/// A tokenizer with a chat template. It never changes.
pub struct Chat(chat::Chat);

/// `source` is NULL for the tokenizer's own template, or else a Jinja template as a C string. After an error `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_chat_new(
    tokenizer: *const Tokenizer,
    source: *const c_char,
    flags: u32,
    out: *mut *mut Chat,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        let make = || {
            let options = ChatOptions::new()
                .generation_prompt(only(flags, TOK_GENERATION_PROMPT)?(TOK_GENERATION_PROMPT));
            let options = string(source, "source")?.into_iter().fold(options, ChatOptions::template);
            let made = chat::Chat::new(&shared(tokenizer, "tokenizer")?.0, options);
            made.map(Chat).map_err(|error| (Status::TokCannotLoad, error.to_string()))
        };
        call(result, |_| create(out, make))
    }
}

/// Renders JSON that is a list of messages, or an object with "messages" and "tools". The result gets the text and its
/// ids. Use those ids: no special token in them comes from a message, which encoding the text again wouldn't ensure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_chat_render(
    chat: *const Chat,
    json: *const c_char,
    len: usize,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        call(result, |out| {
            let (chat, json) = (&shared(chat, "chat")?.0, text(json, len, "json")?);
            let marked =
                Dialogue::from_json(json).and_then(|dialogue| chat.mark(&dialogue)).map_err(refused)?;
            out.ids.extend_from_slice(marked.encoded.ids());
            out.text = marked.text;
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_chat_free(chat: *mut Chat) {
    // SAFETY: the caller gives it up.
    unsafe { free(chat) }
}
