//! `tok.Usage`.

use numpy::PyArray1;
use pyo3::prelude::*;
use tok::vocab;

use crate::convert::Threads;
use crate::error::invalid;
use crate::tokenizer::Tokenizer;
use crate::{feed, work};

/// How some texts use a tokenizer's tokens, without the template.
#[pyclass(frozen, module = "tok")]
pub struct Usage {
    usage: std::sync::Arc<vocab::Usage>,
    /// The bytes of the texts.
    #[pyo3(get)]
    bytes: u64,
    /// Their runs of characters between whitespace.
    #[pyo3(get)]
    words: u64,
    /// Their tokens.
    #[pyo3(get)]
    tokens: u64,
    /// How many of those are the unknown token.
    #[pyo3(get)]
    unknown: u64,
    /// How many are fallback bytes, or in a byte-level model hold part of a character.
    #[pyo3(get)]
    fallback: u64,
    /// How many different tokens occur.
    #[pyo3(get)]
    used: usize,
}

#[pymethods]
impl Usage {
    /// Counts an iterable of documents, or of lists of them. It is read once.
    #[new]
    #[pyo3(signature = (tokenizer, texts, *, threads=None))]
    fn new(tokenizer: &Tokenizer, texts: &Bound<'_, PyAny>, threads: Threads) -> PyResult<Self> {
        let (pool, usage) = (work::new_pool(threads)?, vocab::Usage::new(&tokenizer.0));
        let usage = feed::fold(&pool, texts, usage, |usage, texts, _| usage.add(texts))?;
        let vocab::Totals { bytes, words, tokens, unknown, fallback, used, .. } = usage.totals();
        Ok(Self { usage: usage.into(), bytes, words, tokens, unknown, fallback, used })
    }

    /// How often each id occurs.
    #[getter]
    fn counts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.usage.counts().iter().map(|&count| count as i64))
    }

    /// The tokenizer with `vocab_size` ids, or with only those that the texts need.
    #[pyo3(signature = (vocab_size=None))]
    fn prune(&self, py: Python<'_>, vocab_size: Option<usize>) -> PyResult<Tokenizer> {
        work::run(py, None, usize::MAX, self.usage.clone(), move |it, _| {
            it.prune(vocab_size).map(Tokenizer).map_err(invalid)
        })
    }
}
