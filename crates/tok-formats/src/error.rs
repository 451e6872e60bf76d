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

impl Error {
    /// Whether [`LoadOptions::pattern`](crate::LoadOptions::pattern) would get past it.
    pub fn needs_pattern(&self) -> bool {
        let Self::Invalid { reason, .. } = self else { return false };
        [NO_PATTERN, UNKNOWN_PRE_TOKENIZER].iter().any(|start| reason.starts_with(start))
    }
}

pub(crate) const NO_PATTERN: &str = "a rank file holds no split pattern";
pub(crate) const UNKNOWN_PRE_TOKENIZER: &str = "the GGUF file names a pre-tokenizer that isn't known";

/// What is wrong with a file's content. The caller, who knows which file it is, makes an [`Error`] of it.
pub(crate) type Fault = String;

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
