//! Rule files.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::rules::Urls;
use super::{Spacy, english};
use crate::Error;
use crate::words::python::{Module, Regex};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of rules")]
struct File {
    extends: Option<String>,
    exceptions: BTreeMap<String, Vec<String>>,
    prefixes: Vec<String>,
    suffixes: Vec<String>,
    infixes: Vec<String>,
    token_match: Option<String>,
    url_match: Option<Value>,
}

fn fault(place: &str, reason: impl ToString) -> Error {
    Error::Rule { place: place.to_owned(), reason: reason.to_string() }
}

pub(super) fn read(json: &str) -> Result<Spacy, Error> {
    let json = json.trim_start_matches('\u{FEFF}');
    if json.trim_start().starts_with('[') {
        return Err(fault("not a rule file", "it is a list, and must be an object"));
    }
    let file: File = serde_json::from_str(json).map_err(|error| fault("not a rule file", error))?;
    let mut rules = match file.extends.as_deref() {
        None => Spacy::empty(),
        Some("en") => english::affixes(),
        Some(other) => return Err(fault("extends", format!("only \"en\" is built in, not {other:?}"))),
    };
    for (key, patterns, affixes) in [
        ("prefixes", &file.prefixes, &mut rules.prefixes),
        ("suffixes", &file.suffixes, &mut rules.suffixes),
        ("infixes", &file.infixes, &mut rules.infixes),
    ] {
        for (index, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !pattern.trim().is_empty())
        {
            affixes.add_pattern(pattern).map_err(|error| fault(&format!("{key}[{index}]"), error))?;
        }
    }
    let anchored =
        |key, pattern: &str| Regex::new(pattern, Module::Re, "^", "").map_err(|error| fault(key, error));
    rules.token_match = file.token_match.map(|pattern| anchored("token_match", &pattern)).transpose()?;
    rules.urls = match file.url_match {
        None | Some(Value::Bool(true)) => Urls::Standard,
        Some(Value::Bool(false)) => Urls::None,
        Some(Value::String(pattern)) => Urls::Matching(anchored("url_match", &pattern)?),
        Some(other) => return Err(fault("url_match", format!("{other} is not true, false or a pattern"))),
    };

    // Exceptions come last, because each is also filed under the way that the other rules cut it.
    if file.extends.is_some() {
        super::exceptions::add_english(&mut rules)?;
    }
    for (text, tokens) in &file.exceptions {
        if tokens.concat() != *text {
            return Err(fault(
                &format!("the exception {text:?}"),
                format!("its tokens {tokens:?} don't spell it"),
            ));
        }
        rules.add_exception(tokens)?;
    }
    Ok(rules)
}
