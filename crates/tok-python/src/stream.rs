//! `tok.DecodeStream`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::{Text, decode_options, each};
use crate::error::invalid;
use crate::ids::{Id, Ids};
use crate::tokenizer::Tokenizer;

type Arguments = (Py<Tokenizer>, Vec<u32>, bool, Vec<String>, bool);

/// Decodes ids as they are generated, and gives only whole characters.
#[pyclass(frozen, module = "tok")]
pub struct DecodeStream {
    arguments: Arguments,
    state: Mutex<State>,
}

struct State {
    stream: tok::DecodeStream,
    is_finished: bool,
    /// For a pickle to push again.
    pushed: Vec<u32>,
}

impl DecodeStream {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (tokenizer, prompt=None, skip_special_tokens=false, stop=None, skip_unknown_ids=false))]
    pub fn new(
        tokenizer: Py<Tokenizer>,
        prompt: Option<Ids>,
        skip_special_tokens: bool,
        stop: Option<&Bound<'_, PyAny>>,
        skip_unknown_ids: bool,
    ) -> PyResult<Self> {
        let text = |given: &Bound<'_, PyAny>| Ok(given.extract::<Text>()?.to_owned());
        let stop: Vec<String> = match stop {
            Some(one) if one.is_instance_of::<PyString>() => vec![text(one)?],
            stop => stop.map_or(Ok(Vec::new()), |stop| each(stop, text))?,
        };
        let (Ids(prompt), options) =
            (prompt.unwrap_or_default(), decode_options(skip_special_tokens, skip_unknown_ids));
        let stream = tokenizer.get().0.decode_stream(&prompt, &options).stop_at(&stop).map_err(invalid)?;
        let state = Mutex::new(State { stream, is_finished: false, pushed: Vec::new() });
        Ok(Self { arguments: (tokenizer, prompt, skip_special_tokens, stop, skip_unknown_ids), state })
    }

    /// The text that an id adds, which is empty while a character is unfinished or a stop string may have begun.
    fn push<'py>(&self, py: Python<'py>, id: Id) -> PyResult<Bound<'py, PyString>> {
        let State { stream, is_finished, pushed } = &mut *self.state();
        if *is_finished {
            return Err(invalid("the stream is finished"));
        }
        let text = PyString::new(py, stream.try_push(id.0).map_err(invalid)?);
        pushed.push(id.0);
        Ok(text)
    }

    /// The stop string that the text has reached. From then on no id adds anything.
    #[getter]
    fn stopped_by(&self) -> Option<String> {
        self.state().stream.stopped_by().map(str::to_owned)
    }

    /// Ends the stream, and returns the text that was still held back.
    fn finish(&self) -> String {
        let State { stream, is_finished, .. } = &mut *self.state();
        if std::mem::replace(is_finished, true) { String::new() } else { stream.flush().to_owned() }
    }

    fn __getnewargs__(&self) -> &Arguments {
        &self.arguments
    }

    fn __getstate__(&self) -> (Vec<u32>, bool) {
        let state = self.state();
        (state.pushed.clone(), state.is_finished)
    }

    fn __setstate__(&self, py: Python<'_>, state: (Vec<u32>, bool)) -> PyResult<()> {
        let (pushed, is_finished) = state;
        pushed.into_iter().try_for_each(|id| self.push(py, Id(id)).map(drop))?;
        if is_finished {
            self.finish();
        }
        Ok(())
    }
}
