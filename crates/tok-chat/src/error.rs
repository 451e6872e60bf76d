//! What can go wrong.

use crate::Warning;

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
    /// The template loses some of the dialogue, or the mask is in doubt.
    #[error("{}{cause}", message.map(|number| format!("message {number}: ")).unwrap_or_default())]
    Unsound {
        /// What is wrong.
        cause: Warning,
        /// The number of the message at fault, from 1.
        message: Option<usize>,
    },
    /// A preference row was given where one row is made.
    #[error("the dialogue has a chosen and a rejected answer, so it needs a call that gives several rows")]
    TwoAnswers,
    /// A token that messages are allowed to hold isn't one of the tokenizer's added tokens.
    #[error("`allowed_special` names {0:?}, which is not a special token of the tokenizer")]
    UnknownToken(String),
    /// A dialogue can't both start a new turn and go on with its last one.
    #[error("`generation_prompt` and `continue_final_message` exclude each other")]
    TwoEndings,
    /// What a prompt must keep is over its budget.
    #[error(
        "the system message, the tools and the last turn take {needed} tokens, and the budget is {budget}"
    )]
    TooLong {
        /// The tokens of the shortest prompt.
        needed: usize,
        /// The most that it may have.
        budget: usize,
    },
    /// The response template is faulty, or the chat template doesn't show how to read a reply.
    #[error("can't parse replies: {0}")]
    NoParser(String),
    /// A step that a rollout can't take. The rollout is as it was.
    #[error("rollout: {0}")]
    Rollout(String),
    /// The text couldn't be encoded.
    #[error(transparent)]
    Encode(#[from] tok_pipeline::Error),
    /// A window couldn't be padded or packed.
    #[error(transparent)]
    Pad(#[from] tok_batch::Error),
}
