//! Arguments from Python, and the plain classes that results go back in.

use std::num::NonZeroU16;
use std::path::Path;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyIterator, PyList, PyMapping, PyString, PyTuple};
use tok::batch::{PairStrategy, Side};
use tok::{DecodeOptions, EncodeOptions};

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
        let Ok(text) = object.cast::<PyString>() else {
            let given = if object.is_none() { "None".into() } else { object.get_type().name()?.to_string() };
            return Err(PyTypeError::new_err(format!("expected a str, and not {given}")));
        };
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

/// The items of an iterable. One that is iterated over something else than its content is refused, such as a `str`
/// or a mapping.
pub fn iterate<'py>(items: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    if items.is_instance_of::<PyList>() || items.is_instance_of::<PyTuple>() {
        return items.try_iter();
    }
    // A data frame is iterated over the names of its columns.
    let is_table = || {
        items.getattr("ndim").is_ok_and(|it| it.eq(2).unwrap_or(false))
            && items.hasattr("columns").unwrap_or(false)
    };
    let instead = if items.is_instance_of::<PyString>() {
        "one str".to_owned()
    } else if is_bytes(items) {
        "bytes; decode them first".to_owned()
    } else if items.cast::<PyMapping>().is_ok() || is_table() {
        format!(
            "a {}, of which only the keys would be read; pass a field of it, such as [\"text\"]",
            items.get_type().name()?
        )
    } else {
        return items.try_iter();
    };
    Err(PyTypeError::new_err(format!("expected an iterable such as a list, and not {instead}")))
}

pub fn is_bytes(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyBytes>() || object.is_instance_of::<PyByteArray>()
}

/// Converts each item of an iterable, and names the item that is of the wrong type.
pub fn each<'py, T>(
    items: &Bound<'py, PyAny>,
    mut convert: impl FnMut(&Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let mut converted = Vec::new();
    for (index, item) in iterate(items)?.enumerate() {
        converted.push(convert(&item?).map_err(|error| in_item(items.py(), index, error))?);
        if index % 1024 == 1023 {
            items.py().check_signals()?;
        }
    }
    Ok(converted)
}

/// Puts an item's index in a complaint about its type or value.
pub fn in_item(py: Python<'_>, index: usize, error: PyErr) -> PyErr {
    let is_ours = class(py, "Error").is_ok_and(|ours| error.is_instance(py, &ours));
    match is_ours || error.get_type(py).is(py.get_type::<PyTypeError>()) {
        true => PyErr::from_type(error.get_type(py), format!("item {index}: {}", error.value(py))),
        false => error,
    }
}

/// A `tok.Sampling`.
#[derive(Clone, Copy, FromPyObject)]
pub struct Sampling {
    alpha: f64,
    seed: u64,
    nbest: Option<usize>,
}

impl Sampling {
    /// `options`, with this sampling if there is one.
    pub fn apply(this: Option<Self>, options: EncodeOptions) -> EncodeOptions {
        let Some(Self { alpha, seed, nbest }) = this else { return options };
        options.sampling(nbest.into_iter().fold(tok::Sampling::new(seed, alpha), tok::Sampling::among_best))
    }
}

pub fn encode_options(add_special_tokens: bool, split_special_tokens: bool) -> EncodeOptions {
    EncodeOptions::new().add_special_tokens(add_special_tokens).split_special_tokens(split_special_tokens)
}

pub fn decode_options(skip_special_tokens: bool, skip_unknown_ids: bool) -> DecodeOptions {
    DecodeOptions::new().skip_special_tokens(skip_special_tokens).skip_unknown_ids(skip_unknown_ids)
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

pub fn pair_strategy(given: &str) -> PyResult<PairStrategy> {
    let strategies = [
        ("longest_first", PairStrategy::LongestFirst),
        ("only_first", PairStrategy::OnlyFirst),
        ("only_second", PairStrategy::OnlySecond),
    ];
    choose("pair_strategy", given, strategies)
}

/// One of the classes in python/tok/_types.py.
pub fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static TYPES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    TYPES.get_or_try_init(py, || py.import("tok._types").map(Bound::unbind))?.bind(py).getattr(name)
}

pub fn to_json(value: &Bound<'_, PyAny>) -> PyResult<Text> {
    class(value.py(), "to_json")?.call1((value,))?.extract()
}

pub fn from_json<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json,))
}

/// A file as text, read as the command reads it.
pub fn open_text(
    path: &Path,
    options: &tok::corpus::Options,
) -> Result<impl std::io::BufRead + Send + use<>, tok::corpus::Error> {
    tok::corpus::Reader::open(path, options).map(tok::corpus::Reader::into_buf_read)
}
