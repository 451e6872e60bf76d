//! What can go wrong when building or running a model.

/// An error from building or running a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An id is above [`Vocab::MAX_ID`](crate::Vocab::MAX_ID).
    #[error("the id {id} is above the limit of {}", crate::Vocab::MAX_ID)]
    IdTooLarge {
        /// The id at fault.
        id: u64,
    },
    /// Two tokens have one id.
    #[error("the id {id} is given to two tokens, {first:?} and {second:?}")]
    DuplicateId {
        /// The id at fault.
        id: u32,
        /// One token.
        first: String,
        /// The other.
        second: String,
    },
    /// The parts of a model don't fit together, or exceed a limit.
    #[error("{0}")]
    Invalid(String),
    /// Text has no token, and the model has no unknown token to stand for it.
    #[error("no token matches {text:?}, and the vocabulary has no unknown token")]
    NoToken {
        /// The start of the text at fault.
        text: String,
    },
    /// A user's model failed.
    #[error("{0}")]
    Custom(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    #[cold]
    pub(crate) fn no_token(text: &[u8]) -> Self {
        Self::NoToken { text: String::from_utf8_lossy(text).chars().take(40).collect() }
    }
}
