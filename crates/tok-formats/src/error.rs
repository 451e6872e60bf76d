//! What can go wrong when reading or writing a tokenizer file.

use std::path::PathBuf;

use crate::format::Format;

/// An error from reading or writing a tokenizer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file can't be read or written.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: std::io::Error,
    },
    /// A name is no file, folder, built-in vocabulary or hub id.
    #[error("there is no tokenizer `{name}`: {reason}")]
    NotFound {
        /// The name as given.
        name: String,
        /// What was looked for.
        reason: String,
    },
    /// A file is not a tokenizer, is damaged, or asks for something that isn't implemented.
    #[error("{}: {reason}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The line or field, and the value at fault.
        reason: String,
    },
    /// A file doesn't say how to split text, so it needs [`LoadOptions::pattern`](crate::LoadOptions::pattern).
    #[error("{}: {reason}", path.display())]
    NoPattern {
        /// The file.
        path: PathBuf,
        /// Why no pattern is known for it.
        reason: String,
    },
    /// The hub didn't give a file.
    #[error("cannot get {file} of `{repo}` from the hub: {reason}")]
    Hub {
        /// The hub id.
        repo: String,
        /// The file's name.
        file: String,
        /// Why not.
        reason: String,
    },
    /// A format has no way to hold a part of the tokenizer.
    #[error("this tokenizer cannot be written as {format}: {reason}")]
    Unwritable {
        /// The format asked for.
        format: Format,
        /// The part at fault.
        reason: String,
    },
    /// The file could be written, but would give other ids.
    #[error("as {format} this tokenizer gives other ids: {reason}")]
    Inexact {
        /// The format asked for.
        format: Format,
        /// A text that shows it, and the likely cause.
        reason: String,
    },
}

/// What is wrong with a file's content. The caller, who knows which file it is, makes an [`Error`] of it.
pub(crate) type Fault = String;

/// The fault of a file whose format may leave the split pattern to the user.
pub(crate) enum PatternFault {
    Missing(String),
    Other(Fault),
}

impl<F: Into<Fault>> From<F> for PatternFault {
    fn from(fault: F) -> Self {
        Self::Other(fault.into())
    }
}

impl PatternFault {
    pub(crate) fn in_file(self, path: &std::path::Path) -> Error {
        match self {
            Self::Missing(reason) => Error::NoPattern { path: path.to_owned(), reason },
            Self::Other(reason) => Error::Invalid { path: path.to_owned(), reason },
        }
    }
}

pub(crate) trait InFile<T> {
    fn in_file(self, path: &std::path::Path) -> Result<T, Error>;
}

impl<T, E: ToString> InFile<T> for Result<T, E> {
    fn in_file(self, path: &std::path::Path) -> Result<T, Error> {
        self.map_err(|fault| Error::Invalid { path: path.to_owned(), reason: fault.to_string() })
    }
}

/// A value as an error message quotes it: escaped, and cut short.
pub(crate) fn quoted(text: &str) -> String {
    let short: String = text.chars().take(60).collect();
    format!("{short:?}{}", if short.len() < text.len() { "…" } else { "" })
}
