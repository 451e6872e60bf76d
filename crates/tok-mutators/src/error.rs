//! What can go wrong.

use std::fmt::Display;
use std::io;

/// A failure to read dialogues, to build a pipeline or to run one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record that isn't valid. A [`Reader`](crate::Reader) can go on after it.
    #[error("{file}: line {line}: {reason}")]
    BadLine {
        /// The input's name.
        file: String,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// A failure to read an input.
    #[error("{file}")]
    Io {
        /// The input's name.
        file: String,
        /// The cause.
        source: io::Error,
    },
    /// A mistake in a list of mutators, in a parameter or in a weight.
    #[error("{0}")]
    Invalid(String),
    /// A word table, dictionary or knowledge file that is missing or unusable.
    #[error("{0}")]
    Lexicon(String),
    /// A mutator's or a teacher's own failure.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps any error or message, for mutators and teachers of your own.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }

    pub(crate) fn lexicon(file: impl Display, reason: impl Display) -> Self {
        Self::Lexicon(format!("{file}: {reason}"))
    }
}

/// The end of a message about an unknown name: the nearest known one, or else all of them.
pub(crate) fn suggestion(name: &str, known: &[&str]) -> String {
    let name = name.to_lowercase();
    let scored = known.iter().map(|known| (strsim::normalized_damerau_levenshtein(&name, known), known));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, nearest)) if score >= 0.5 => format!("did you mean {nearest}?"),
        Some(_) => format!("choose from {}", known.join(", ")),
        None => "it takes none".to_owned(),
    }
}
