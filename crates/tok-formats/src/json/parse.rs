//! Parsing JSON, with errors for people.

use serde::Deserialize;

use crate::error::Fault;

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Fault> {
    serde_json::from_str(text).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => format!("the file is cut short: {error}"),
        serde_json::error::Category::Syntax => format!("the JSON is not valid: {error}"),
        _ => error.to_string(),
    })
}
