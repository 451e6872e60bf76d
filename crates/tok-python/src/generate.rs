//! The compiled part of `tok.Generator`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use tok::generate::{Error, Finish, Generator, Prompt, Shape, Update};
use tok::lm::Model;

use crate::convert::{Text, Threads, class, from_json};
use crate::error::invalid;
use crate::tokenizer::Tokenizer;
use crate::work;

/// With the updates that Python hasn't taken, so that Ctrl-C during a step loses none.
type State = (Generator<Model>, Vec<Update>);

#[pyclass(frozen, module = "tok._tok")]
pub struct Steps {
    state: Arc<Mutex<State>>,
    threads: Threads,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pymethods]
impl Steps {
    #[new]
    fn new(
        py: Python<'_>,
        model: String,
        tokenizer: Option<Py<Tokenizer>>,
        max_batch: usize,
        max_batch_tokens: Option<usize>,
        prefix_cache_tokens: Option<usize>,
        prefill_chunk: Option<usize>,
        threads: Threads,
    ) -> PyResult<Self> {
        let mut config =
            Generator::config().max_batch(max_batch).max_tokens(max_batch_tokens.unwrap_or(usize::MAX));
        config = prefix_cache_tokens.map_or(config, |tokens| config.prefix_cache_tokens(tokens));
        config = prefill_chunk.map_or(config, |tokens| config.prefill_chunk(tokens));
        let tokenizer = tokenizer.map(|it| it.get().0.clone());
        let load = move |model: &String, _: &_| Generator::load(model, tokenizer, config).map_err(invalid);
        let generator = work::run(py, threads, usize::MAX, model, load)?;
        Ok(Self { state: Arc::new(Mutex::new((generator, Vec::new()))), threads })
    }

    fn tokenizer(&self, py: Python<'_>) -> PyResult<Tokenizer> {
        work::detached(py, || Ok(Tokenizer(lock(&self.state).0.tokenizer().clone())))
    }

    /// Takes a request as JSON, and returns the uid of each of its answers.
    fn submit(&self, py: Python<'_>, request: Text) -> PyResult<Vec<u64>> {
        let (prompt, options) = Prompt::from_json(&request, "prompt").map_err(|error| match error {
            Error::UnknownKey { .. } => PyTypeError::new_err(error.to_string()),
            _ => invalid(error),
        })?;
        work::detached(py, || lock(&self.state).0.submit_all(&prompt, &options).map_err(invalid))
    }

    fn cancel(&self, py: Python<'_>, uid: u64) -> PyResult<bool> {
        work::detached(py, || Ok(lock(&self.state).0.cancel(uid)))
    }

    /// Each request's uid, and what one step added to it.
    fn step<'py>(&self, py: Python<'py>) -> PyResult<Vec<(u64, Bound<'py, PyAny>)>> {
        work::run(py, self.threads, usize::MAX, self.state.clone(), |state, _| {
            let (generator, updates) = &mut *lock(state);
            updates.extend(generator.step());
            Ok(())
        })?;
        let (updates, class) =
            (work::detached(py, || Ok(std::mem::take(&mut lock(&self.state).1)))?, class(py, "Generated")?);
        let convert = |update: Update| {
            let message =
                update.message().map(|it| from_json(py, &it.to_json(Shape::Message))).transpose()?;
            let Update { uid, ids, text, logprobs, finish, .. } = update;
            let error = if let Some(Finish::Failed(why)) = &finish { Some(why.clone()) } else { None };
            let logprobs = logprobs.map(|all| Vec::from_iter(all.into_iter().map(|it| (it.logprob, it.top))));
            Ok((uid, class.call1((text, ids, finish.as_ref().map(Finish::name), error, logprobs, message))?))
        };
        updates.into_iter().map(convert).collect()
    }
}
