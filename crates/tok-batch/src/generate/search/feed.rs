//! The rows that a search asks the model to run.

use crate::Error;
use crate::error::require;

/// A token for the model to run after one of the request's rows.
#[derive(Debug, Clone, Copy)]
pub struct Feed {
    pub row: usize,
    pub token: u32,
}

/// Each beam or candidate is a row of logits, so one request mustn't be able to ask for gigabytes of them.
pub fn require_fan_out(name: &'static str, rows: usize) -> Result<(), Error> {
    require((1..=256).contains(&rows), name, rows, "1 to 256")
}
