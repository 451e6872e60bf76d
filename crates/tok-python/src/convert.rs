//! Arguments from Python, and the plain classes that results go back in.

use std::num::NonZeroU16;
use std::path::Path;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyIterator, PyString};
use tok::EncodeOptions;
use tok::batch::Side;

/// `None` is all cores.
pub type Threads = Option<NonZeroU16>;

/// A `str`, which is copied only if it has surrogates. Each becomes one U+FFFD, so offsets still fit.
pub enum Text {
    Borrowed(PyBackedStr),
    Repaired(String),
}

impl FromPyObject<'_, '_> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let text = object.cast::<PyString>()?;
        if let Ok(text) = text.extract() {
            return Ok(Self::Borrowed(text));
        }
        let class = object.py().get_type::<PyString>();
        let bytes =
            class.call_method1("encode", (text, "utf-32-le", "surrogatepass"))?.cast_into::<PyBytes>()?;
        let code_points = bytes.as_bytes().as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit));
        Ok(Self::Repaired(code_points.map(|it| char::from_u32(it).unwrap_or('\u{FFFD}')).collect()))
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Repaired(text) => text,
        }
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_ref()
    }
}

/// The items of an iterable. One `str` is refused, since its characters are never what was meant.
pub fn iterate<'py>(items: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    if items.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("expected an iterable such as a list, and not one str"));
    }
    items.try_iter()
}

/// Any iterable of `str`.
pub struct Texts {
    pub texts: Vec<Text>,
    /// Their bytes, and one more for each.
    pub size: usize,
}

impl FromPyObject<'_, '_> for Texts {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (mut texts, mut size) = (Vec::new(), 0);
        for item in iterate(&object)? {
            let text: Text = item?.extract()?;
            size += text.len() + 1;
            texts.push(text);
            if texts.len() % 1024 == 0 {
                object.py().check_signals()?;
            }
        }
        Ok(Self { texts, size })
    }
}

/// A sequence of ids, or an array or tensor of any integer type.
#[derive(Default)]
pub struct Ids(pub Vec<u32>);

impl FromPyObject<'_, '_> for Ids {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.getattr_opt(pyo3::intern!(object.py(), "tolist"))? {
            Some(tolist) => tolist.call0()?.extract().map(Self),
            None => object.extract().map(Self),
        }
    }
}

pub fn encode_options(add_special_tokens: bool, split_special_tokens: bool) -> EncodeOptions {
    EncodeOptions::new().add_special_tokens(add_special_tokens).split_special_tokens(split_special_tokens)
}

/// The choice that the argument `name` names.
pub fn choose<T>(
    name: &str,
    given: &str,
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> PyResult<T> {
    let mut known = Vec::new();
    for (word, choice) in choices {
        if word == given {
            return Ok(choice);
        }
        known.push(word);
    }
    Err(PyValueError::new_err(format!("{name} is {given:?}; choose from {}", known.join(", "))))
}

pub fn side(name: &str, given: &str) -> PyResult<Side> {
    choose(name, given, [("left", Side::Left), ("right", Side::Right)])
}

/// One of the classes in python/tok/_types.py.
pub fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import(pyo3::intern!(py, "tok._types"))?.getattr(name)
}

pub fn to_json(value: &Bound<'_, PyAny>) -> PyResult<Text> {
    class(value.py(), "to_json")?.call1((value,))?.extract()
}

pub fn from_json<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json,))
}

/// A file as text, read as the command reads it.
pub fn open_text(path: &Path) -> Result<impl std::io::BufRead + Send + use<>, tok::corpus::Error> {
    tok::corpus::Reader::open(path, &tok::corpus::Options::default()).map(tok::corpus::Reader::into_buf_read)
}
