//! What can go wrong in this crate. Lines and bytes count from 1.

use std::io;

/// An error from reading or writing a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file couldn't be opened, read, unpacked or written.
    #[error("{file}: {error}")]
    Io {
        /// The file's name.
        file: String,
        /// What the system or the unpacker said.
        error: io::Error,
    },
    /// One record is too long or malformed, lacks its text, or can't be tokenized. A pack job can skip it.
    #[error("{message}")]
    Record {
        /// The line.
        line: u64,
        /// The kind of fault.
        fault: Fault,
        /// The file, the place in it, and what is wrong there.
        message: String,
    },
    /// The file as a whole can't be read.
    #[error("{message}")]
    Unreadable {
        /// The kind of fault.
        fault: Fault,
        /// The file, and what is wrong with it.
        message: String,
    },
    /// A pattern is malformed, an encoding is unknown, an index is out of range, or the options of a pack job don't
    /// fit each other or the tokenizer.
    #[error("{0}")]
    Options(String),
    /// A pack job has no id to end each document with.
    #[error("the tokenizer has no end token: choose one with `eos_id`")]
    NoEndToken,
    /// A pack job's folder is in use, or holds the work of a different job. Nothing in it has been changed.
    #[error("{0}")]
    Occupied(String),
    /// A pack job that skips bad records found no good one.
    #[error("{0}")]
    AllSkipped(String),
    /// A pack job's monitor stopped it.
    #[error("the job was cancelled")]
    Cancelled,
}

/// What is wrong with a record or a file, as far as one of the [`Options`](crate::Options) can get past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It isn't in the encoding that was asked for, or that its byte-order mark names.
    Encoding,
    /// A JSON string has half of a surrogate pair.
    LoneSurrogate,
    /// A line, a row or a value is over `max_line_bytes`.
    LineTooLong,
    /// An input that is read as one document is over `max_text_bytes`.
    TextTooLong,
    /// A JSON record lacks the field.
    NoField,
    /// A CSV or TSV file has no column with the name of the field.
    NoColumn,
    /// A TSV file can be read both with quoting and without, and the texts differ.
    AmbiguousQuotes,
    /// An input would be one text only because no layout was given, and it looks like JSON Lines.
    LooksLikeJsonLines,
    /// The same, for a JSON array of records.
    LooksLikeJsonArray,
    /// No option helps.
    Other,
}

impl Error {
    /// What is wrong with an input, so that a program can name its option that gets past it.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Record { fault, .. } | Self::Unreadable { fault, .. } => *fault,
            _ => Fault::Other,
        }
    }

    pub(crate) fn io(file: impl ToString, error: io::Error) -> Self {
        Self::Io { file: file.to_string(), error }
    }

    pub(crate) fn unreadable(file: impl ToString, reason: impl ToString) -> Self {
        Fault::Other.in_file(file, reason)
    }

    pub(crate) fn line_too_long(file: &str, line: u64, limit: usize) -> Self {
        let message = format!("{file}: line {line} is longer than the limit of {limit} bytes");
        Self::Record { line, fault: Fault::LineTooLong, message }
    }
}

impl Fault {
    pub(crate) fn in_file(self, file: impl ToString, reason: impl ToString) -> Error {
        Error::Unreadable { fault: self, message: format!("{}: {}", file.to_string(), reason.to_string()) }
    }

    pub(crate) fn in_record(self, file: &str, line: u64, reason: &str) -> Error {
        Error::Record { line, fault: self, message: format!("{file}: line {line}: {reason}") }
    }
}
