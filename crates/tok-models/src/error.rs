//! What can go wrong when building or running a model.

/// An error from building or running a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An id is above [`Vocab::MAX_ID`](crate::Vocab::MAX_ID).
    #[error("the id {id} is above the limit of {}", crate::token::MAX_ID)]
    IdTooLarge {
        /// The id at fault.
        id: u64,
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
    /// There is nothing to train on.
    #[error("the corpus has no words to train on")]
    EmptyCorpus,
    /// The tokens that a vocabulary starts with already exceed the size asked for.
    #[error(
        "a vocabulary of {asked} is too small: it starts with {reserved} reserved tokens and an alphabet of \
         {alphabet}, so the size must be at least {}", reserved + alphabet
    )]
    VocabTooSmall {
        /// The size asked for.
        asked: usize,
        /// The special tokens and byte pieces, or the tokens of a vocabulary that is being extended.
        reserved: usize,
        /// The characters or bytes.
        alphabet: usize,
    },
    /// The corpus runs out of tokens before the size asked for.
    #[error("the corpus can't fill a vocabulary of {asked}: the size can be at most {most}")]
    VocabTooLarge {
        /// The size asked for.
        asked: usize,
        /// The largest size that works.
        most: usize,
    },
    /// The monitor asked for training to stop.
    #[error("training was cancelled")]
    Cancelled,
    /// A user's model failed.
    #[error("{0}")]
    Custom(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// Learning from these words takes more than the trainer's `max_memory`.
    #[error("learning from these words takes at least {needed} bytes, and `max_memory` is {limit}")]
    OverMemory {
        /// What it had come to when it stopped.
        needed: usize,
        /// The limit.
        limit: usize,
    },
}

impl Error {
    #[cold]
    pub(crate) fn no_token(text: &[u8]) -> Self {
        Self::NoToken { text: String::from_utf8_lossy(text).chars().take(40).collect() }
    }
}
