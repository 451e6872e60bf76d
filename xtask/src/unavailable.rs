//! The error for something that couldn't be downloaded.

use std::fmt;

use anyhow::{Context, Result};

/// A file that couldn't be fetched. The golden tests report that as a skip, except under CI.
#[derive(Debug)]
pub struct Unavailable(String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "couldn't fetch {}", self.0)
    }
}

/// Marks a failure to fetch `what`.
pub fn or_unavailable<T>(what: &str, result: Result<T>) -> Result<T> {
    result.context(Unavailable(what.to_owned()))
}
