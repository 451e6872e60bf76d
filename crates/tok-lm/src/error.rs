//! The crate's one error type.

use std::fmt::Display;
use std::path::Path;

/// Why a model can't be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One of the model's files can't be found or fetched.
    #[error("{0}")]
    Missing(String),
    /// A file can't be read or is damaged, asks for something that isn't implemented, or doesn't match the others.
    #[error("{0}")]
    Invalid(String),
    /// The input of a forward pass is malformed.
    #[error("bad input: {0}")]
    Input(String),
}

impl Error {
    pub(crate) fn file(path: &Path, reason: impl Display) -> Self {
        Self::Invalid(format!("{}: {reason}", path.display()))
    }

    pub(crate) fn config(field: &str, value: impl Display, expected: &str) -> Self {
        Self::Invalid(format!("config.json: {field} is {value}, but must be {expected}"))
    }
}
