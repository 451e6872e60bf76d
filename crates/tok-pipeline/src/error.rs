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
    /// The options that a user chose are wrong in themselves.
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    /// One text of a batch failed.
    #[error("text {index}: {error}")]
    InBatch {
        /// Its place in the batch, from 0.
        index: usize,
        /// Why it failed.
        error: Box<Error>,
    },
}

/// What is wrong with a user's options. Each option goes by the name of its field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.worded(|option| format!("`{option}`")))]
#[non_exhaustive]
pub enum ChoiceError {
    /// An option, and the rest of a sentence that says what is wrong with it.
    Invalid(&'static str, String),
    /// Two options that exclude each other.
    Conflict(&'static str, &'static str),
    /// An option, and another that it can't do without.
    Needs(&'static str, &'static str),
    /// An option, and the only models that have a use for it.
    OnlyForModels(&'static str, &'static [&'static str]),
}

impl ChoiceError {
    /// The message, with each option as `name` spells it. A command gives its flags here.
    pub fn worded(&self, name: impl Fn(&str) -> String) -> String {
        match self {
            Self::Invalid(option, reason) => format!("{} {reason}", name(option)),
            Self::Conflict(one, other) => format!("give {} or {}, and not both", name(one), name(other)),
            Self::Needs(option, needed) => format!("{} needs {}", name(option), name(needed)),
            Self::OnlyForModels(option, models) => {
                format!("{} is only for {} {}", name(option), name("model"), models.join(" or "))
            }
        }
    }
}
