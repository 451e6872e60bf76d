//! What can go wrong when building or running a splitter.

/// An error from building or running a splitter.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A regular expression doesn't compile.
    #[error("the pattern `{pattern}` is not valid: {reason}")]
    Pattern {
        /// The pattern as given.
        pattern: String,
        /// What is wrong, and where.
        reason: String,
    },
    /// The regex engine gave up, as it does at about a million repeats of one element.
    #[error("the pattern `{pattern}` cannot be matched on the text after byte {at}: {reason}")]
    Match {
        /// The pattern as given.
        pattern: String,
        /// The end of the last match.
        at: usize,
        /// The engine's limit that was reached.
        reason: String,
    },
    /// A word tokenizer's rule, or a file of them, is wrong.
    #[error("{place}: {reason}")]
    Rule {
        /// The rule at fault, such as `suffixes[3]`.
        place: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Pieces of no characters were asked for.
    #[error("a fixed-length splitter needs a length of at least 1")]
    ZeroLength,
    /// A user's splitter returned a range that is out of order or not on character boundaries.
    #[error(
        "a splitter returned {start}..{end}, which is out of order or not a slice of its {len}-byte text"
    )]
    Range {
        /// The start of the range.
        start: usize,
        /// The end of the range.
        end: usize,
        /// The length of the text.
        len: usize,
    },
    /// A user's splitter failed.
    #[error("{0}")]
    Custom(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// An option that a user chose for a word tokenizer is wrong.
    #[error("`{option}`: {reason}")]
    Choice {
        /// The name of its field.
        option: &'static str,
        /// What is wrong with it.
        reason: String,
    },
}

/// Why a splitter can't be compiled into an automaton.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("the pattern is not valid")]
    Invalid,
    #[error("it has {0}")]
    Construct(&'static str),
    #[error("its automaton would have too many states")]
    TooLarge,
}
