//! Reads what a contestant prints.

use anyhow::{Context, Result};

/// The seconds and the whole number on a script's first line.
pub fn figures(printed: &str) -> Result<(f64, u64)> {
    let (seconds, number) =
        printed.lines().next().and_then(|line| line.split_once(' ')).context("no figures")?;
    Ok((seconds.parse()?, number.parse()?))
}
