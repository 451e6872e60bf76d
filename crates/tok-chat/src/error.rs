//! What can go wrong.

/// A failure to set up a chat template or to apply it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The tokenizer came with no template.
    #[error(
        "the tokenizer has no chat template; load an instruct model's folder or hub id, or give a template"
    )]
    NoTemplate,
    /// The tokenizer's templates have other names.
    #[error("the tokenizer has no chat template called {name:?}; it has {}", known.join(", "))]
    UnknownTemplate {
        /// The name asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// The template isn't valid Jinja, refused the dialogue, or went over a limit.
    #[error("chat template: {0}")]
    Template(String),
    /// A dialogue, a list of tools or a variable that isn't the JSON that it should be.
    #[error("{what}: {reason}")]
    Json {
        /// What was being read.
        what: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The template rewrites the messages so much that their text can't be told from its own.
    #[error("chat template: can't tell {0} from the template's own text")]
    Untraceable(&'static str),
    /// The text couldn't be encoded.
    #[error(transparent)]
    Encode(#[from] tok_pipeline::Error),
    /// A window couldn't be padded.
    #[error(transparent)]
    Pad(#[from] tok_batch::Error),
}
