//! Chat templates.

use std::ffi::c_char;

use tok::chat::{self, ChatOptions, Dialogue, PromptOptions, Request};

use crate::outcome::{Outcome, call};
use crate::pointers::{create, free, only, shared, string, text};
use crate::status::{Status, refused};
use crate::tokenizer::Tokenizer;
use crate::{TOK_GENERATION_PROMPT, TOK_OFFSETS};

/// A tokenizer with a chat template. It never changes.
pub struct Chat(pub chat::Chat);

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

/// Puts the prompt for a request in the result, as ids and as text. Use those ids: no special token in them comes from the
/// request. It is the JSON of OpenAI's chat API, with its options, such as "tools", "reasoning_effort",
/// "chat_template_kwargs" and "continue_final_message". Keys about sampling are passed over.
///
/// As few of the oldest turns are dropped as it takes to stay within `max_tokens`, which is SIZE_MAX for no limit. With
/// TOK_OFFSETS the result has two offsets for each message: where its ids start and end, or 0 and 0 if it was dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_chat_prompt(
    chat: *const Chat,
    request: *const c_char,
    len: usize,
    max_tokens: usize,
    flags: u32,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        call(result, |out| {
            let (chat, request) = (&shared(chat, "chat")?.0, text(request, len, "request")?);
            let wants_ranges = only(flags, TOK_OFFSETS)?(TOK_OFFSETS);
            let options = PromptOptions::new().max_tokens(max_tokens).ranges(wants_ranges);
            let prompt =
                Request::from_json(request).and_then(|it| chat.prompt(&it, &options)).map_err(refused)?;
            out.offsets.extend(
                prompt.ranges.iter().map(|range| range.as_ref().map_or([0, 0], |it| [it.start, it.end])),
            );
            out.warn(&prompt.warnings);
            out.ids = prompt.ids;
            out.text = prompt.text;
            Ok(())
        })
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
            out.warn(marked.encoded.warnings());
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
