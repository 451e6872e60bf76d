//! The crate's one error type.

/// Why a call was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// An option is out of range, or can't work with the template.
    #[error("{0}")]
    InvalidOption(String),
    /// A call's arguments don't fit each other, as when a window ends past the rows or a tensor has the wrong shape.
    #[error("{0}")]
    Mismatch(String),
    /// A rectangle can't be allocated, or a value doesn't fit the chosen [`Element`](crate::Element).
    #[error("{0}")]
    TooLarge(String),
    /// A row is longer than a fixed width, or is over the token budget even in a window of its own.
    #[error("row {row} {reason}")]
    RowTooLong { row: usize, reason: String },
    /// An input is over the maximum length, and may not be cut enough to fit.
    #[error("{0}")]
    TooLong(String),
    /// The uid belongs to a request that is waiting, running, or finished but not yet collected.
    #[error("the uid {0} is already in use")]
    DuplicateUid(u64),
    /// The prompt exceeds the request's maximum length or the model's.
    #[error("the prompt has {length} tokens, more than the maximum length of {max_length}")]
    PromptTooLong { length: usize, max_length: usize },
    /// A request is empty, holds an id that the model doesn't have, or could never be admitted.
    #[error("{0}")]
    InvalidRequest(String),
    /// The model failed on this request, or gave logits that aren't numbers.
    #[error("the model failed: {0}")]
    Model(String),
    /// A hook on a request's logits failed, or left no token to choose.
    #[error("the logits can't be adjusted: {0}")]
    Hook(String),
}

impl Error {
    pub(crate) fn too_many_cells(rows: usize, width: usize) -> Self {
        Self::TooLarge(format!("{rows} rows of width {width} are more cells than one buffer can hold"))
    }

    #[cfg(feature = "scheduler")]
    pub(crate) fn empty_prompt() -> Self {
        Self::InvalidRequest("the prompt is empty".into())
    }

    #[cfg(feature = "scheduler")]
    pub(crate) fn unknown_token(id: u32, vocab_size: usize) -> Self {
        Self::InvalidRequest(format!(
            "the prompt holds the id {id}, but the model's vocabulary has {vocab_size} tokens"
        ))
    }
}

/// Refuses the option `name` unless `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    value: impl std::fmt::Display,
    expected: &'static str,
) -> Result<(), Error> {
    if valid {
        Ok(())
    } else {
        Err(Error::InvalidOption(format!("{name} is {value}, but must be {expected}")))
    }
}

/// Refuses a shape other than `expected`.
#[cfg(feature = "scheduler")]
pub(crate) fn require_shape(what: &'static str, found: &[usize], expected: &[usize]) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Mismatch(format!("{what} has shape {found:?}, but should have {expected:?}")))
}
