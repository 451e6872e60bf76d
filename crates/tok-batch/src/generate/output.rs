//! What comes back for a request.

use crate::Error;

/// Why a request ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// It produced an end token, which is the last of its ids.
    Eos,
    /// It reached its maximum length.
    Length,
    /// The caller cancelled it.
    Cancelled,
    /// It was invalid, or the model failed on it.
    Failed(Error),
}

/// A finished request.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The uid that the request was added with.
    pub uid: u64,
    /// The continuation, without the prompt.
    pub ids: Vec<u32>,
    /// Why it ended.
    pub finish: Finish,
}

/// The next token of a request. It is final: beam search reports a token once all beams agree on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// The request.
    pub uid: u64,
    /// The token.
    pub id: u32,
}
