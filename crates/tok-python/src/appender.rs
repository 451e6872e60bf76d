//! `tok.Appender`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::convert::{Text, encode_options};
use crate::error::invalid;
use crate::tokenizer::Tokenizer;
use crate::{ids, work};

/// The ids of a text that grows at its end. They are always those of encoding all of it, without the template.
#[pyclass(frozen, module = "tok")]
pub struct Appender {
    arguments: (Py<Tokenizer>, bool),
    /// With the text, for a pickle to push again.
    state: Mutex<(tok::Appender, String)>,
}

impl Appender {
    fn state(&self) -> MutexGuard<'_, (tok::Appender, String)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Appender {
    #[new]
    #[pyo3(signature = (tokenizer, split_special_tokens=false))]
    pub fn new(tokenizer: Py<Tokenizer>, split_special_tokens: bool) -> Self {
        let appender = tokenizer.get().0.appender(&encode_options(false, split_special_tokens));
        Self { arguments: (tokenizer, split_special_tokens), state: Mutex::new((appender, String::new())) }
    }

    /// Adds text, and returns how many of the earlier ids are unchanged.
    fn push(&self, py: Python<'_>, text: Text) -> PyResult<usize> {
        work::detached(py, || {
            let (appender, all) = &mut *self.state();
            appender.push(&text).inspect(|_| all.push_str(&text)).map_err(invalid)
        })
    }

    /// The ids of all the text so far.
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        // Making a list can run Python code, which must not find the lock held.
        let ids = self.state().0.ids().to_vec();
        ids::to_list(py, &ids)
    }

    fn __getnewargs__(&self) -> &(Py<Tokenizer>, bool) {
        &self.arguments
    }

    fn __getstate__(&self) -> String {
        self.state().1.clone()
    }

    fn __setstate__(&self, py: Python<'_>, text: Text) -> PyResult<()> {
        self.push(py, text).map(drop)
    }
}
