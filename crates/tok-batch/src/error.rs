//! The crate's one error type.

/// Why a call was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A window reaches past the last row.
    #[error("a window of {count} rows from row {start} ends past the {rows} rows")]
    WindowPastRows { start: usize, count: usize, rows: usize },
    /// A window reaches past the last entry of `order`.
    #[error("a window of {count} rows from entry {start} ends past the {entries} entries of the order")]
    WindowPastOrder { start: usize, count: usize, entries: usize },
    /// An entry of `order` names no row.
    #[error("entry {entry} of the order is {row}, but there are only {rows} rows")]
    OrderOutsideRows { entry: usize, row: usize, rows: usize },
    /// The rectangle can't be allocated.
    #[error("{rows} rows of width {width} are more cells than one buffer can hold")]
    TooManyCells { rows: usize, width: usize },
    /// A value doesn't fit the chosen [`Element`](crate::Element).
    #[error("the value {value} doesn't fit in {element}: use i64")]
    ValueTooLarge { value: u64, element: &'static str },
    /// A row is longer than a fixed width.
    #[error("row {row} has {length} tokens, more than the fixed width of {width}: truncate it first")]
    RowTooWide { row: usize, length: usize, width: usize },
    /// A row's type ids and ids differ in number.
    #[error("row {row} has {ids} ids but {type_ids} type ids")]
    TypeIdCount { row: usize, ids: usize, type_ids: usize },
    /// A row exceeds the token budget even in a window of its own.
    #[error(
        "row {row} alone takes {width} cells, over the budget of {budget}: truncate it or raise the budget"
    )]
    RowOverBudget { row: usize, width: usize, budget: usize },
    /// There isn't exactly one result for each row of a plan.
    #[error("got {results} results for a plan of {rows} rows")]
    ResultCount { results: usize, rows: usize },
    /// The template alone is longer than the maximum length.
    #[error("the maximum length of {max_length} is less than the template's {special} special tokens")]
    MaxLengthTooSmall { max_length: usize, special: usize },
    /// Overflow windows would never advance.
    #[error(
        "a stride of {stride} must be less than the {room} tokens of a sequence that fit in a window: \
         lower the stride or raise the maximum length"
    )]
    StrideTooLarge { stride: usize, room: usize },
    /// The input is too long, and the caller asked for no cutting.
    #[error("the input has {length} tokens, more than the maximum length of {max_length}")]
    TooLong { length: usize, max_length: usize },
    /// The only sequence that may be cut is too short to make the input fit.
    #[error("{excess} tokens must go, but only the {which} sequence may be cut and it has {length}")]
    CannotCut { which: &'static str, length: usize, excess: usize },
    /// The uid belongs to a request that is waiting, running, or finished but not yet collected.
    #[error("the uid {uid} is already in use")]
    DuplicateUid { uid: u64 },
    /// There is nothing to continue.
    #[error("the prompt is empty")]
    EmptyPrompt,
    /// The prompt exceeds the request's maximum length or the model's.
    #[error("the prompt has {length} tokens, more than the maximum length of {max_length}")]
    PromptTooLong { length: usize, max_length: usize },
    /// The prompt holds an id that the model doesn't have.
    #[error("the prompt holds the id {id}, but the model's vocabulary has {vocab_size} tokens")]
    UnknownToken { id: u32, vocab_size: usize },
    /// The request could never be admitted.
    #[error("the request alone may grow to {cells} tokens, over the budget of {budget}")]
    RequestOverBudget { cells: usize, budget: usize },
    /// The model failed on this request, or gave logits that aren't numbers.
    #[error("the model failed: {reason}")]
    Model { reason: String },
    /// A tensor doesn't fit the batch.
    #[error("{what} has shape {found:?}, but should have {expected:?}")]
    Shape { what: &'static str, found: Vec<usize>, expected: Vec<usize> },
    /// An option is out of range.
    #[error("{name} is {value}, but must be {expected}")]
    InvalidOption { name: &'static str, value: String, expected: &'static str },
    /// A hook on a request's logits failed, or left no token to choose.
    #[error("the logits can't be adjusted: {reason}")]
    Hook { reason: String },
}

/// Refuses the option `name` unless `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    value: impl ToString,
    expected: &'static str,
) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::InvalidOption { name, value: value.to_string(), expected }) }
}

/// Refuses a shape other than `expected`.
pub(crate) fn require_shape(what: &'static str, found: &[usize], expected: &[usize]) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Shape { what, found: found.to_vec(), expected: expected.to_vec() })
}
