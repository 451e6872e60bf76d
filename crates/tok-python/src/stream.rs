//! `tok.DecodeStream`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use tok::DecodeOptions;

use crate::convert::Ids;
use crate::error::invalid;
use crate::tokenizer::Tokenizer;

/// Decodes ids as they are generated, and gives only whole characters.
#[pyclass(frozen, module = "tok")]
pub struct DecodeStream {
    arguments: (Py<Tokenizer>, Vec<u32>, bool),
    state: Mutex<State>,
}

struct State {
    /// `None` once it is finished.
    stream: Option<tok::DecodeStream>,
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
    #[pyo3(signature = (tokenizer, prompt=None, skip_special_tokens=false))]
    pub fn new(tokenizer: Py<Tokenizer>, prompt: Option<Ids>, skip_special_tokens: bool) -> Self {
        let Ids(prompt) = prompt.unwrap_or_default();
        let options = DecodeOptions::new().skip_special_tokens(skip_special_tokens);
        let state =
            State { stream: Some(tokenizer.get().0.decode_stream(&prompt, &options)), pushed: Vec::new() };
        Self { arguments: (tokenizer, prompt, skip_special_tokens), state: Mutex::new(state) }
    }

    /// The text that an id adds, which is empty while a character is unfinished.
    fn push(&self, id: u32) -> PyResult<String> {
        let State { stream, pushed } = &mut *self.state();
        let text = stream.as_mut().ok_or_else(|| invalid("the stream is finished"))?.push(id).to_owned();
        pushed.push(id);
        Ok(text)
    }

    /// Ends the stream, and returns the text that was still held back.
    fn finish(&self) -> String {
        self.state().stream.take().map(tok::DecodeStream::finish).unwrap_or_default()
    }

    fn __getnewargs__(&self) -> &(Py<Tokenizer>, Vec<u32>, bool) {
        &self.arguments
    }

    fn __getstate__(&self) -> (Vec<u32>, bool) {
        let state = self.state();
        (state.pushed.clone(), state.stream.is_none())
    }

    fn __setstate__(&self, state: (Vec<u32>, bool)) -> PyResult<()> {
        let (pushed, is_finished) = state;
        pushed.into_iter().try_for_each(|id| self.push(id).map(drop))?;
        self.state().stream.take_if(|_| is_finished);
        Ok(())
    }
}
