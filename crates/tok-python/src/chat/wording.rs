//! A chat's warnings and errors, with its options as Python names them.

use pyo3::prelude::*;
use tok::chat::{Error, Warning};

use crate::error::warn;

pub fn warn_of(py: Python<'_>, warnings: &[Warning]) -> PyResult<()> {
    warnings.iter().try_for_each(|warning| warn(py, &warning.worded(spelled)))
}

/// An option, as a warning names it.
pub fn spelled(option: &str) -> String {
    if option == "each_turn" { "`encode_turns` or `each_turn`".to_owned() } else { format!("`{option}`") }
}

pub fn explain(error: &Error) -> String {
    match error {
        Error::Unsound { .. } => format!("{error}; as_given=True only warns of this"),
        Error::TwoAnswers => format!("{error}, such as encode_rows"),
        _ => error.to_string(),
    }
}
