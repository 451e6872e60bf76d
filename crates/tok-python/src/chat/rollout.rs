//! `tok.Rollout`.

use pyo3::prelude::*;
use pyo3::types::PyList;
use tok::chat::{self, Shape};

use super::given;
use super::wording::{explain, warn_of};
use crate::convert::{each, from_json};
use crate::error::invalid;
use crate::ids::{self, Ids};
use crate::work;

/// The ids that a model has seen and sampled. A step only adds to them.
#[pyclass(module = "tok")]
pub struct Rollout(pub chat::Rollout);

#[pymethods]
impl Rollout {
    /// Adds the ids that the model sampled, with the token that ended them, and returns their message.
    #[pyo3(signature = (ids, logprobs=None))]
    fn add_reply<'py>(
        &mut self,
        py: Python<'py>,
        ids: Ids,
        logprobs: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let logprobs = logprobs.map(|given| each(given, |item| item.extract::<f32>())).transpose()?;
        let reply = work::detached(py, || self.0.add_reply(&ids.0, logprobs.as_deref()).map_err(invalid))?;
        from_json(py, &reply.to_json(Shape::Message))
    }

    /// Adds messages after the last reply, and the generation prompt. It first closes a reply that was cut off.
    fn add(&mut self, messages: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, json) = (messages.py(), given::json(messages)?);
        let warnings = work::detached(py, || self.0.add(&json).map_err(|error| invalid(explain(&error))))?;
        warn_of(py, &warnings)
    }

    /// All ids so far.
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        ids::to_list(py, self.0.ids())
    }

    /// For each id, whether the model sampled it.
    #[getter]
    fn assistant_mask(&self) -> &[bool] {
        self.0.assistant_mask()
    }

    /// For each id, its log-probability if it was sampled, or NaN if that wasn't given. The others have 0.
    #[getter]
    fn logprobs(&self) -> &[f32] {
        self.0.logprobs()
    }

    /// Whether the template would have changed what came before some step, so that a fresh rendering differs.
    #[getter]
    fn rewritten(&self) -> bool {
        self.0.is_rewritten()
    }

    /// Another that goes on from here by itself.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn __len__(&self) -> usize {
        self.0.ids().len()
    }
}
