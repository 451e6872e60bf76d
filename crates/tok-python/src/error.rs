//! From the crates' errors to exceptions: `OSError` where a file is at fault, and otherwise `tok.Error`.

use std::io;
use std::path::Path;

use pyo3::exceptions::{PyFileNotFoundError, PyOSError};
use pyo3::prelude::*;

pyo3::import_exception!(tok._types, Error);

/// A `tok.Error`.
pub fn invalid(reason: impl ToString) -> PyErr {
    Error::new_err(reason.to_string())
}

/// Given an error number, Python picks the subclass, such as `FileNotFoundError`.
pub fn os_error(file: impl AsRef<Path>, error: io::Error) -> PyErr {
    let (file, message) = (file.as_ref().display().to_string(), error.to_string());
    match error.raw_os_error() {
        Some(number) => {
            PyOSError::new_err((number, message.replace(&format!(" (os error {number})"), ""), file))
        }
        None => invalid(format!("{file}: {message}")),
    }
}

pub fn of_formats(error: tok::formats::Error) -> PyErr {
    match error {
        tok::formats::Error::Io { path, error } => os_error(path, error),
        tok::formats::Error::NotFound { .. } => PyFileNotFoundError::new_err(error.to_string()),
        tok::formats::Error::Hub { .. } => PyOSError::new_err(error.to_string()),
        tok::formats::Error::Inexact { format: tok::formats::Format::SentencePiece, .. } => invalid(format!(
            "{error} To train a tokenizer for this format, pass sentencepiece=True to tok.train. With force=True this one \
             is written all the same."
        )),
        tok::formats::Error::Inexact { .. } => {
            invalid(format!("{error} With force=True it is written all the same."))
        }
        tok::formats::Error::NoPattern { .. } => invalid(format!("{error} (the argument `pattern`)")),
        error => invalid(error),
    }
}

pub fn of_corpus(error: tok::corpus::Error) -> PyErr {
    match error {
        tok::corpus::Error::Io { file, error } => os_error(file, error),
        error => invalid(error),
    }
}

/// An exception from a Python mutator or iterator comes out as it went in.
pub fn of_mutators(error: tok::mutators::Error) -> PyErr {
    match error {
        tok::mutators::Error::Other(error) => error.downcast().map_or_else(invalid, |raised| *raised),
        tok::mutators::Error::Io { file, source } => {
            source.downcast().map_or_else(|error| os_error(file, error), of_corpus)
        }
        error => invalid(error),
    }
}

/// What the command would print as a note.
pub fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (message,)).map(drop)
}
