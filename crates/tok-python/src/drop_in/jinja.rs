//! A chat template on the values that transformers would give jinja2, with none of `tok.Chat`'s conversions.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use tok_jinja::{Error, Source, Template, Value};

use crate::error::invalid;
use crate::work;

/// A rendering that needs more steps is left to jinja2.
const FUEL: u64 = 10_000_000;
/// So is a value that is nested more deeply, or that holds itself.
const DEPTH: usize = 48;

#[pyclass(frozen, module = "tok._tok")]
pub struct Jinja(Template);

/// A value that can be read without the GIL.
enum Data {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(PyBackedStr),
    List(Vec<Data>),
    Dict(Vec<(Data, Data)>),
}

impl Data {
    /// `None` for any other type, a subclass included, since a template could tell the difference.
    fn new(given: &Bound<'_, PyAny>, depth: usize) -> Option<Self> {
        let inner = |item: Bound<'_, PyAny>| Self::new(&item, depth.checked_sub(1)?);
        if given.is_exact_instance_of::<PyString>() {
            given.extract().ok().map(Self::Text)
        } else if let Ok(dict) = given.cast_exact::<PyDict>() {
            dict.iter()
                .map(|(key, value)| Some((inner(key)?, inner(value)?)))
                .collect::<Option<_>>()
                .map(Self::Dict)
        } else if let Ok(list) = given.cast_exact::<PyList>() {
            list.iter().map(inner).collect::<Option<_>>().map(Self::List)
        } else if given.is_exact_instance_of::<PyBool>() {
            given.extract().ok().map(Self::Bool)
        } else if given.is_exact_instance_of::<PyInt>() {
            given.extract().ok().map(Self::Int)
        } else if given.is_exact_instance_of::<PyFloat>() {
            given.extract().ok().map(Self::Float)
        } else {
            given.is_none().then_some(Self::None)
        }
    }

    fn value(&self) -> Result<Value<'_>, Error> {
        match self {
            Self::None => Ok(Value::NONE),
            Self::Bool(flag) => Ok(Value::bool(*flag)),
            Self::Int(number) => Ok(Value::int((*number).into())),
            Self::Float(number) => Ok(Value::float(*number)),
            Self::Text(text) => Ok(Value::string(text, Source::default())),
            Self::List(items) => Value::list(items.iter().map(Self::value)),
            Self::Dict(entries) => {
                Value::dict(entries.iter().map(|(key, item)| Ok((key.value()?, item.value()?))))
            }
        }
    }
}

#[pymethods]
impl Jinja {
    #[new]
    fn new(source: &str) -> PyResult<Self> {
        Template::compile(source).map(Self).map_err(invalid)
    }

    /// The text, or `None` if jinja2 is left to give it or to raise its error.
    fn render(&self, variables: &Bound<'_, PyDict>) -> PyResult<Option<String>> {
        let mut read = Vec::new();
        for (name, value) in variables {
            let name: PyBackedStr = name.extract()?;
            if self.0.reads(&name) {
                let Some(data) = Data::new(&value, DEPTH) else { return Ok(None) };
                read.push((name, data));
            }
        }
        work::detached(variables.py(), || {
            let find =
                |wanted: &str| read.iter().find(|(name, _)| name == wanted).map(|(_, data)| data.value());
            Ok(self.0.render(FUEL, &|name| find(name).transpose()).ok().map(tok_jinja::Rendering::into_text))
        })
    }
}
