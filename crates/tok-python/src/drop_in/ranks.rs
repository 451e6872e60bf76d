//! Ranks and a pattern, as `tok.tiktoken.Encoding` needs them. It finds special tokens in a text itself.

use std::collections::HashMap;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList};
use rayon::prelude::*;
use tok::formats::builtin;
use tok::spec::{Model, Spec, Splitter, Vocab};
use tok::{EncodeOptions, Tokenizer};

use crate::convert::Threads;
use crate::error::{invalid, of_formats};
use crate::{ids, work};

#[pyclass(frozen, module = "tok._tok")]
pub struct Ranks {
    tokenizer: Tokenizer,
    /// The text of each special token.
    special: HashMap<u32, String>,
}

fn ordinary(tokenizer: &Tokenizer, text: &str) -> PyResult<Vec<u32>> {
    let (mut ids, options) =
        (Vec::with_capacity(text.len() / 3 + 8), EncodeOptions::new().split_special_tokens(true));
    tokenizer.encode_parallel_into(text, &options, &mut ids).map(|()| ids).map_err(invalid)
}

/// Of two texts for one id, the first counts.
fn by_id(special: &[(String, u32)]) -> HashMap<u32, String> {
    special.iter().rev().map(|(text, id)| (*id, text.clone())).collect()
}

impl Ranks {
    fn vocab(&self) -> Option<&Vocab> {
        if let Model::Ranks(vocab) = &self.tokenizer.spec().model { Some(vocab) } else { None }
    }
}

#[pymethods]
impl Ranks {
    #[new]
    fn new(
        py: Python<'_>,
        ranks: Vec<(PyBackedBytes, u32)>,
        pattern: String,
        special: Vec<(String, u32)>,
    ) -> PyResult<Self> {
        let tokenizer = work::detached(py, || {
            let vocab = Vocab::new(ranks.iter().map(|(token, rank)| (&**token, *rank))).map_err(invalid)?;
            let mut spec = Spec::new(Model::Ranks(vocab));
            spec.splitters.push(Splitter::Tiktoken(pattern));
            Tokenizer::new(spec).map_err(invalid)
        })?;
        Ok(Self { tokenizer, special: by_id(&special) })
    }

    /// A built-in vocabulary, with its pattern and its special tokens.
    #[staticmethod]
    #[allow(clippy::type_complexity)]
    fn builtin(py: Python<'_>, name: &str) -> PyResult<(Self, String, Vec<(String, u32)>)> {
        let tokenizer = work::detached(py, || builtin::load(name).map_err(of_formats))?;
        let [Splitter::Tiktoken(pattern)] = &tokenizer.spec().splitters[..] else {
            return Err(invalid(format!("{name} has no pattern")));
        };
        let added = tokenizer.spec().added_tokens.iter().map(|token| (token.content.clone(), token.id));
        let (pattern, special) = (pattern.clone(), Vec::from_iter(added));
        Ok((Self { tokenizer, special: by_id(&special) }, pattern, special))
    }

    /// OpenAI's models and their vocabularies. A name that ends in `*` stands for all that start so.
    #[staticmethod]
    fn models() -> Vec<(&'static str, &'static str)> {
        builtin::models().collect()
    }

    fn ranks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let entries = self.vocab().into_iter().flat_map(Vocab::iter);
        entries.map(|(rank, token)| (PyBytes::new(py, token), rank)).into_py_dict(py)
    }

    /// The largest rank or special id.
    fn max_id(&self) -> u32 {
        self.special.keys().fold(self.tokenizer.vocab_size().saturating_sub(1) as u32, |max, &id| max.max(id))
    }

    /// A text with a lone surrogate raises `UnicodeEncodeError`.
    fn encode<'py>(&self, py: Python<'py>, text: PyBackedStr) -> PyResult<Bound<'py, PyList>> {
        let tokenizer = self.tokenizer.clone();
        ids::to_list(py, &work::run(py, None, text.len(), text, move |text, _| ordinary(&tokenizer, text))?)
    }

    fn encode_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Vec<PyBackedStr>,
        threads: Threads,
    ) -> PyResult<Vec<Bound<'py, PyList>>> {
        let (tokenizer, bytes) = (self.tokenizer.clone(), texts.iter().map(|text| text.len() + 1).sum());
        let rows: Vec<Vec<u32>> = work::run(py, threads, bytes, texts, move |texts, stop| {
            let encode = |text: &PyBackedStr| stop.check().and_then(|()| ordinary(&tokenizer, text));
            if bytes < work::SMALL {
                texts.iter().map(encode).collect()
            } else {
                texts.par_iter().map(encode).collect()
            }
        })?;
        rows.iter().map(|ids| ids::to_list(py, ids)).collect()
    }

    /// How many tokens the pattern's last match in a text has.
    fn last_piece(&self, py: Python<'_>, text: &str) -> PyResult<usize> {
        let options = EncodeOptions::new().split_special_tokens(true);
        let words = work::detached(py, || self.tokenizer.encode_full(text, &options).map_err(invalid))?
            .word_indices();
        Ok(words.iter().rev().take_while(|&word| Some(word) == words.last()).count())
    }

    fn decode<'py>(&self, py: Python<'py>, ids: Vec<u32>) -> PyResult<Bound<'py, PyBytes>> {
        let (mut bytes, vocab) = (Vec::with_capacity(ids.len() * 5), self.vocab());
        for id in ids {
            let token = vocab.and_then(|it| it.token(id)).or_else(|| Some(self.special.get(&id)?.as_bytes()));
            bytes.extend_from_slice(
                token.ok_or_else(|| PyKeyError::new_err(format!("Invalid token for decoding: {id}")))?,
            );
        }
        Ok(PyBytes::new(py, &bytes))
    }
}
