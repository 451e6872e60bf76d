//! From the ids that a model generated to its message, at once or as they come.

use std::ffi::c_char;

use tok::chat::{self, Delta, Request, Shape, Tools};

use crate::TOK_OPENAI;
use crate::chat::Chat;
use crate::outcome::{Outcome, call};
use crate::pointers::{self, bad, create, free, lend, only, own, shared, slice, string};
use crate::status::{Fault, Status, refused};

/// Reads one reply, an id at a time.
pub struct Parser {
    parser: chat::Parser,
    shape: Shape,
}

fn shape(flags: u32) -> Result<Shape, Fault> {
    Ok(if only(flags, TOK_OPENAI)?(TOK_OPENAI) { Shape::OpenAi } else { Shape::Message })
}

/// A program with no JSON library can't take the tools out of its request, so the whole request will do.
fn tools_of(json: Option<&str>) -> Result<Tools, Fault> {
    match json {
        None => Ok(Tools::default()),
        Some(json) if json.trim_start().starts_with('{') => Request::from_json(json).map(|it| it.tools()),
        Some(json) => Tools::from_json(json),
    }
    .map_err(refused)
}

fn write_list(deltas: &[Delta], shape: Shape, text: &mut String) {
    text.push('[');
    for (at, delta) in deltas.iter().enumerate() {
        text.push_str(if at > 0 { "," } else { "" });
        text.push_str(&delta.to_json(shape));
    }
    text.push(']');
}

/// Puts the message in the ids that a model generated after `prompt` in the result's text. It is a JSON object with "role",
/// "content", "reasoning_content" and "tool_calls". A reply that was cut off or has a malformed call loses no text, and has
/// "problems" too. `tools` is NULL, or a C string with the JSON of the request or of its tools, which type the arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_chat_parse(
    chat: *const Chat,
    reply: *const u32,
    reply_len: usize,
    prompt: *const u32,
    prompt_len: usize,
    tools: *const c_char,
    flags: u32,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        call(result, |out| {
            let (reply, prompt) = (slice(reply, reply_len, "reply")?, slice(prompt, prompt_len, "prompt")?);
            let (chat, tools) = (&shared(chat, "chat")?.0, tools_of(string(tools, "tools")?)?);
            out.text = chat.parse(reply, prompt, &tools).map_err(refused)?.to_json(shape(flags)?);
            Ok(())
        })
    }
}

/// A parser for one reply, with the arguments of tok_chat_parse. The reply ends before the first of `stop_count` stop
/// strings. After an error `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_new(
    chat: *const Chat,
    prompt: *const u32,
    prompt_len: usize,
    tools: *const c_char,
    stops: *const *const c_char,
    stop_lens: *const usize,
    stop_count: usize,
    flags: u32,
    out: *mut *mut Parser,
    result: *mut Outcome,
) -> Status {
    // SAFETY: each pointer is null or as the header says.
    unsafe {
        let make = || {
            let (chat, tools) = (&shared(chat, "chat")?.0, tools_of(string(tools, "tools")?)?);
            let parser = chat.parser(slice(prompt, prompt_len, "prompt")?, &tools).map_err(refused)?;
            let parser = parser.stop_at(pointers::texts(stops, stop_lens, stop_count)?).map_err(bad)?;
            Ok(Parser { parser, shape: shape(flags)? })
        };
        call(result, |_| create(out, make))
    }
}

/// As tok_stream_stopped_by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_stopped_by(parser: *const Parser, len: *mut usize) -> *const c_char {
    // SAFETY: both are null or live.
    unsafe { lend(parser.as_ref().and_then(|it| it.parser.stopped_by()).map(str::as_bytes), len).cast() }
}

/// Puts what one more id adds in the result's text, as a JSON list of deltas. Each has one of the message's keys, and its
/// text or its list adds to those before. The list is empty while the reply is unclear, as inside a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_push(parser: *mut Parser, id: u32, result: *mut Outcome) -> Status {
    // SAFETY: both are null or live, and this thread's alone.
    unsafe {
        call(result, |out| {
            own(parser, "parser").map(|it| write_list(&it.parser.push(id), it.shape, &mut out.text))
        })
    }
}

/// Ends the reply, and puts the deltas that were still held back in the result's text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_finish(parser: *mut Parser, result: *mut Outcome) -> Status {
    // SAFETY: both are null or live, and this thread's alone.
    unsafe {
        call(result, |out| {
            own(parser, "parser").map(|it| write_list(&it.parser.finish(), it.shape, &mut out.text))
        })
    }
}

/// Puts the message so far in the result's text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_message(parser: *const Parser, result: *mut Outcome) -> Status {
    // SAFETY: both are null or live.
    unsafe {
        call(result, |out| shared(parser, "parser").map(|it| out.text = it.parser.reply().to_json(it.shape)))
    }
}

/// After tok_parser_finish, puts OpenAI's finish_reason in the result's text: stop, tool_calls or length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_finish_reason(parser: *const Parser, result: *mut Outcome) -> Status {
    // SAFETY: both are null or live.
    unsafe {
        call(result, |out| {
            shared(parser, "parser").map(|it| out.text.push_str(it.parser.reply().finish_reason()))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tok_parser_free(parser: *mut Parser) {
    // SAFETY: the caller gives it up.
    unsafe { free(parser) }
}
