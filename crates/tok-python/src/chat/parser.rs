//! `tok.Parser`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use tok::chat::{self, Delta, Shape};

use crate::convert::from_json;
use crate::ids::Id;

/// Reads one reply as it is generated.
#[pyclass(frozen, module = "tok")]
pub struct Parser {
    parser: Mutex<chat::Parser>,
    shape: Shape,
}

pub fn shape(is_openai: bool) -> Shape {
    if is_openai { Shape::OpenAi } else { Shape::Message }
}

impl Parser {
    pub fn new(parser: chat::Parser, shape: Shape) -> Self {
        Self { parser: Mutex::new(parser), shape }
    }

    fn parser(&self) -> MutexGuard<'_, chat::Parser> {
        self.parser.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn to_list<'py>(&self, py: Python<'py>, deltas: &[Delta]) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        for delta in deltas {
            let (key, text) = match delta {
                Delta::Content(text) => (intern!(py, "content"), text),
                Delta::Reasoning(text) => (intern!(py, "reasoning_content"), text),
                _ => {
                    list.append(from_json(py, &delta.to_json(self.shape))?)?;
                    continue;
                }
            };
            let dict = PyDict::new(py);
            dict.set_item(key, text)?;
            list.append(dict)?;
        }
        Ok(list)
    }
}

#[pymethods]
impl Parser {
    /// What an id adds to the message. That is nothing while it is unclear, as inside a call.
    fn push<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Bound<'py, PyList>> {
        let deltas = self.parser().push(id.0);
        self.to_list(py, &deltas)
    }

    /// Ends the reply, and gives what was still held back, with any problems.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let deltas = self.parser().finish();
        self.to_list(py, &deltas)
    }

    /// The message so far.
    #[getter]
    fn message<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let json = self.parser().reply().to_json(self.shape);
        from_json(py, &json)
    }

    /// After `finish`, OpenAI's `stop`, `tool_calls` or `length`.
    #[getter]
    fn finish_reason(&self) -> &'static str {
        self.parser().reply().finish_reason()
    }

    /// The stop string that the reply has reached. From then on no id adds anything.
    #[getter]
    fn stopped_by(&self) -> Option<String> {
        self.parser().stopped_by().map(str::to_owned)
    }
}
