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
    /// A JSON line is malformed or lacks its text.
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
    /// No encoding has this name.
    #[error("unknown encoding `{0}`; try a name such as utf-16le, latin-1, windows-1252, shift_jis or gbk")]
    UnknownEncoding(String),
}

impl Error {
    pub(crate) fn io(file: impl ToString, error: io::Error) -> Self {
        Self::Io { file: file.to_string(), error }
    }
}
