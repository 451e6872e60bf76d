//! `tok_status`.

/// How a call ended. With any but TOK_OK, the result holds a message and nothing else.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(clippy::enum_variant_names, reason = "they are C's names")]
pub enum Status {
    TokOk = 0,
    /// A pointer is NULL, a text is not UTF-8, or a flag is not the function's.
    TokBadArgument = 1,
    /// A tokenizer can't be found or read, or a chat template is missing or malformed.
    TokCannotLoad = 2,
    /// The tokenizer or the template refuses this text, these ids or these messages.
    TokBadInput = 3,
    /// A bug in tok.
    TokInternalError = 4,
}

pub type Fault = (Status, String);

pub fn refused(error: impl ToString) -> Fault {
    (Status::TokBadInput, error.to_string())
}
