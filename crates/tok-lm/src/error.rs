//! The crate's one error type.

use std::path::{Path, PathBuf};

/// Why a model can't be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// One of the model's files can't be found or fetched.
    #[error("can't get the model's {file}: {reason}")]
    Missing { file: String, reason: String },
    /// A file can't be read, or isn't what its name says.
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    /// The configuration asks for something impossible or not implemented.
    #[error("config.json: {field} is {value}, but must be {expected}")]
    Config { field: &'static str, value: String, expected: &'static str },
    /// The weights don't match the configuration.
    #[error("the tensor {name} {problem}")]
    Tensor { name: String, problem: String },
    /// The input of a forward pass is malformed.
    #[error("bad input: {reason}")]
    Input { reason: String },
}

impl Error {
    pub(crate) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.into(), reason: reason.to_string() }
    }

    pub(crate) fn config(field: &'static str, value: impl ToString, expected: &'static str) -> Self {
        Self::Config { field, value: value.to_string(), expected }
    }
}
