//! Dialogues, requests and tools as they leave Python.

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use serde::de::DeserializeOwned;
use tok::chat::{Dialogue, Error, Request, Tools};

use super::plain;
use crate::convert::Text;
use crate::error::invalid;
use crate::example;

/// A dialogue. JSON is parsed later, without the GIL.
pub enum Given {
    /// With the bytes of its strings.
    Read(Box<Dialogue>, usize),
    Json(Text),
    Episode(Vec<tok::mutators::Example>),
}

impl Given {
    /// Messages, an object that holds them, or an episode.
    pub fn new(given: &Bound<'_, PyAny>) -> PyResult<Self> {
        let has_messages = given.is_exact_instance_of::<PyList>()
            || given.is_exact_instance_of::<PyDict>()
                && given.contains(pyo3::intern!(given.py(), "messages"))?;
        if has_messages && let Some((dialogue, bytes)) = plain::read(given) {
            return Ok(Self::Read(dialogue, bytes));
        }
        match helper(given, "dialogue_json")?.extract()? {
            Some(json) => Ok(Self::Json(json)),
            None => example::episode_from(given).map(Self::Episode),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Read(_, bytes) => *bytes,
            Self::Json(json) => json.len(),
            Self::Episode(episode) => episode.iter().map(|it| it.text.len() + 64).sum(),
        }
    }

    pub fn dialogue(&self) -> Result<Cow<'_, Dialogue>, Error> {
        match self {
            Self::Read(dialogue, _) => Ok(Cow::Borrowed(dialogue)),
            Self::Json(json) => Dialogue::from_json(json).map(Cow::Owned),
            Self::Episode(episode) => Dialogue::from_episode(episode).map(Cow::Owned),
        }
    }
}

/// A request, and the bytes of its strings. `now` is a date, a time, or the text of one.
pub fn request(given: &Bound<'_, PyAny>, now: Option<&Bound<'_, PyAny>>) -> PyResult<(Request, usize)> {
    let (request, bytes) = read(given, Request::from_json)?;
    let Some(now) = now else { return Ok((request, bytes)) };
    Ok((request.at(now.str()?.to_str()?).map_err(invalid)?, bytes))
}

pub fn tools(given: Option<&Bound<'_, PyAny>>) -> PyResult<Tools> {
    given.map_or_else(|| Ok(Tools::default()), |given| Ok(read(given, Tools::from_json)?.0))
}

fn read<T: DeserializeOwned>(
    given: &Bound<'_, PyAny>,
    from_json: fn(&str) -> Result<T, Error>,
) -> PyResult<(T, usize)> {
    if let Some(read) = plain::read(given) {
        return Ok(read);
    }
    let json = json(given)?;
    Ok((from_json(&json).map_err(invalid)?, json.len()))
}

/// The JSON of a request, or of its tools or messages.
pub fn json(given: &Bound<'_, PyAny>) -> PyResult<Text> {
    helper(given, "request_json")?.extract()
}

/// Calls a function of `tok._dialogues`.
pub fn helper<'py>(given: &Bound<'py, PyAny>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    given.py().import(pyo3::intern!(given.py(), "tok._dialogues"))?.call_method1(name, (given,))
}
