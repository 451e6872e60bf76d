//! Why a request is refused, or a model can't be loaded.

/// Any error of this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A request is malformed, or its options contradict each other.
    #[error("{0}")]
    Request(String),
    /// A request has a key that means nothing here.
    #[error("{key:?} is not an option of this request{}", nearest.map(|it| format!("; the nearest is {it:?}")).unwrap_or_default())]
    UnknownKey {
        /// The key.
        key: String,
        /// The known key that is most like it.
        nearest: Option<&'static str>,
    },
    /// An option or a limit is out of range.
    #[error(transparent)]
    Scheduler(#[from] tok_batch::Error),
    /// The prompt can't be encoded.
    #[error(transparent)]
    Tokenizer(#[from] tok_pipeline::Error),
    /// The tokenizer has no chat template, or it fails on the messages.
    #[error(transparent)]
    Chat(#[from] tok_chat::Error),
    /// A model or its tokenizer can't be loaded.
    #[error("{0}")]
    Load(String),
}
