//! What can go wrong when building or running a tokenizer.

/// An error from building or running a tokenizer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From a normalizer.
    #[error(transparent)]
    Normalize(#[from] tok_normalize::Error),
    /// From a splitter.
    #[error(transparent)]
    Split(#[from] tok_pretokenize::Error),
    /// From a model.
    #[error(transparent)]
    Model(#[from] tok_models::Error),
    /// From truncation or padding.
    #[error(transparent)]
    Batch(#[from] tok_batch::Error),
    /// An id to decode has no token.
    #[error(
        "the id {id}, at position {position}, is not in the vocabulary, whose ids are below {vocab_size}"
    )]
    UnknownId {
        /// The id at fault.
        id: u32,
        /// Its place among the ids, from 0.
        position: usize,
        /// One more than the largest id. Some vocabularies have holes below it.
        vocab_size: usize,
    },
    /// The parts of a spec don't fit together.
    #[error("{0}")]
    Spec(String),
    /// A call's options don't fit the tokenizer or the text.
    #[error("{0}")]
    Options(String),
    /// One text of a batch failed.
    #[error("text {index}: {error}")]
    InBatch {
        /// Its place in the batch, from 0.
        index: usize,
        /// Why it failed.
        error: Box<Error>,
    },
}
