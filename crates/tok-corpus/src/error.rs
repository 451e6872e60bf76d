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
    /// The file is taken for UTF-8, and isn't.
    #[error("{file}: line {line}, byte {byte}: 0x{value:02X} is not valid UTF-8 here")]
    NotUtf8 {
        /// The file's name.
        file: String,
        /// The line.
        line: u64,
        /// The place within the line.
        byte: usize,
        /// The byte found there.
        value: u8,
    },
    /// The file isn't in the encoding that was asked for, or that its byte-order mark names.
    #[error("{file}: line {line}, character {character}: not valid {encoding}")]
    Undecodable {
        /// The file's name.
        file: String,
        /// The line.
        line: u64,
        /// The place within the line.
        character: usize,
        /// The encoding's name.
        encoding: &'static str,
    },
    /// A record is malformed, lacks its text, or can't be tokenized.
    #[error("{file}: line {line}: {reason}")]
    Record {
        /// The file's name.
        file: String,
        /// The line.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// A line is longer than [`Options::max_line_bytes`](crate::Options::max_line_bytes).
    #[error("{file}: line {line} is longer than the limit of {limit} bytes")]
    LineTooLong {
        /// The file's name.
        file: String,
        /// The line.
        line: u64,
        /// The limit.
        limit: usize,
    },
    /// An input that is read as one document is longer than
    /// [`Options::max_text_bytes`](crate::Options::max_text_bytes).
    #[error(
        "{file}: as one document, it is longer than the limit of {limit} bytes; read it by lines, or raise the limit"
    )]
    TextTooLong {
        /// The file's name.
        file: String,
        /// The limit.
        limit: usize,
    },
    /// The file as a whole is of a kind that can't be read.
    #[error("{file}: {reason}")]
    Unreadable {
        /// The file's name.
        file: String,
        /// What it is, and what to do.
        reason: String,
    },
    /// A CSV or TSV file has no column with the name of the field.
    #[error("{file}: no column {field:?}; choose the field from {columns:?}")]
    NoColumn {
        /// The file's name.
        file: String,
        /// The name that was looked for.
        field: String,
        /// The names in its header.
        columns: Vec<String>,
    },
    /// A TSV file can be read both with quoting and without, and the texts differ.
    #[error(
        "{file}: line {line}: a cell starts with a quote, and nothing shows whether that is part of its text"
    )]
    AmbiguousQuotes {
        /// The file's name.
        file: String,
        /// The first line that differs.
        line: u64,
    },
    /// An input would be one text only because no layout was given, and it looks like many documents.
    #[error("{file}: this looks like {form}, and not like one text")]
    LooksLikeRecords {
        /// The file's name.
        file: String,
        /// `JSON Lines`, or `a JSON array of records`.
        form: &'static str,
    },
    /// A pattern is malformed, or the options of a pack job don't fit each other or the tokenizer.
    #[error("{0}")]
    Options(String),
    /// A pack job's folder is in use, or holds the work of a different job. Nothing in it has been changed.
    #[error("cannot pack into {folder}: {reason}")]
    Occupied {
        /// The folder.
        folder: String,
        /// What differs, and what to do.
        reason: String,
    },
    /// A pack job that skips bad records found no good one.
    #[error("nothing was packed, since every record was skipped ({skipped} in all); the first: {first}")]
    AllSkipped {
        /// How many there were.
        skipped: u64,
        /// The file, line and fault of the first.
        first: String,
    },
    /// A pack job's monitor stopped it.
    #[error("the job was cancelled")]
    Cancelled,
    /// The shards have no document or window with this index.
    #[error("the index {index} is out of range, since there are {len}")]
    OutOfRange {
        /// The index.
        index: u64,
        /// How many there are.
        len: u64,
    },
    /// No encoding has this name.
    #[error("unknown encoding `{0}`; try a name such as utf-16le, latin-1, windows-1252, shift_jis or gbk")]
    UnknownEncoding(String),
}

impl Error {
    pub(crate) fn io(file: impl ToString, error: io::Error) -> Self {
        Self::Io { file: file.to_string(), error }
    }

    pub(crate) fn unreadable(file: impl ToString, reason: impl ToString) -> Self {
        Self::Unreadable { file: file.to_string(), reason: reason.to_string() }
    }
}
