//! A stock backend's stages and vocabulary on tok. Each call answers `None` where only the stock backend is sure to.

use std::collections::HashSet;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyInt, PyList, PyString, PyTuple};
use tok::DecodeOptions;
use tok::formats::{self, LoadOptions};
use tok::spec::{Decoder, Model};

use super::layout::Layout;
use crate::error::{invalid, of_formats};
use crate::ids::Ids;
use crate::work;

#[pyclass(frozen, weakref, module = "tok._tok")]
pub struct Engine {
    pub(super) tokenizer: tok::Tokenizer,
    /// By whether there are two sequences, and whether special tokens are added.
    pub(super) layouts: [[Option<Layout>; 2]; 2],
    /// The tokens that the stock backend spells as the text that they matched.
    pub(super) spelled_by_text: Arc<HashSet<u32>>,
    /// Whether the stock backend stops tokenizing a text once truncation has enough of it.
    pub(super) stops_early: bool,
    /// The added tokens that only the stock backend decodes its own way, in order.
    odd_ids: Vec<u32>,
    /// Of a run of such bytes with a faulty one, the stock backend replaces all, and tok only that one.
    has_fallback_bytes: bool,
}

impl Engine {
    /// tok's own text for some ids, unless one is unknown or odd.
    pub(super) fn own_text(&self, ids: &[u32], skip_special_tokens: bool) -> Option<String> {
        if !self.odd_ids.is_empty() && ids.iter().any(|id| self.odd_ids.binary_search(id).is_ok()) {
            return None;
        }
        let (mut text, options) =
            (String::new(), DecodeOptions::new().skip_special_tokens(skip_special_tokens));
        self.tokenizer.decode_into(ids, &options, &mut text).ok().map(|()| text)
    }

    /// Whether the stock backend gives such a text too.
    pub(super) fn is_sure_of(&self, text: &str) -> bool {
        !self.has_fallback_bytes || !text.contains(char::REPLACEMENT_CHARACTER)
    }

    fn text(&self, ids: &[u32], skip_special_tokens: bool) -> Option<String> {
        self.own_text(ids, skip_special_tokens).filter(|text| self.is_sure_of(text))
    }
}

/// Whether it is a list, a tuple or a numpy array, which can be read again if the stock backend is left to answer.
fn is_plain(given: &Bound<'_, PyAny>) -> bool {
    given.is_instance_of::<PyList>()
        || given.is_instance_of::<PyTuple>()
        || given.is_exact_instance_of::<numpy::PyUntypedArray>()
}

fn ids_of(given: &Bound<'_, PyAny>) -> Option<Ids> {
    // A row of one tensor would pass for an id.
    let is_nested =
        given.get_item(0).is_ok_and(|first| !first.is_instance_of::<PyInt>() && first.len().is_ok());
    (is_plain(given) && !is_nested).then(|| given.extract().ok()).flatten()
}

#[pymethods]
impl Engine {
    /// `scores` are a Unigram model's as they are in memory. Reading them from JSON may change their last bit.
    #[new]
    fn new(
        py: Python<'_>,
        json: PyBackedBytes,
        scores: Option<Vec<f64>>,
        stops_early: bool,
    ) -> PyResult<Self> {
        let tokenizer = work::detached(py, || {
            let read = formats::from_bytes(&json, &LoadOptions::new()).map_err(of_formats)?.tokenizer;
            let Some(exact) = scores else { return Ok(read) };
            let mut spec = read.spec().clone();
            match &mut spec.model {
                Model::Unigram { scores, .. } if *scores == exact => return Ok(read),
                Model::Unigram { scores, .. } if scores.len() == exact.len() => *scores = exact,
                _ => return Err(invalid("the Unigram model's pieces aren't numbered as usual")),
            }
            tok::Tokenizer::new(spec).map_err(invalid)
        })?;
        let spec = tokenizer.spec();
        let unknown = if let Model::Unigram { unknown, .. } = spec.model { unknown } else { None };
        let loose = spec.added_tokens.iter().filter(|it| it.lstrip || it.rstrip || it.normalized);
        let spelled_by_text = Arc::new(loose.map(|token| token.id).chain(unknown).collect());
        let has_fallback_bytes =
            spec.decoders.iter().flatten().any(|step| matches!(step, Decoder::ByteFallback));
        let (layouts, odd_ids) = Default::default();
        Ok(Self { tokenizer, layouts, spelled_by_text, stops_early, odd_ids, has_fallback_bytes })
    }

    /// The same stages and caches, before another post-processor.
    fn with_layouts(&self, layouts: [[Option<Layout>; 2]; 2], mut odd_ids: Vec<u32>) -> Self {
        odd_ids.sort_unstable();
        let (tokenizer, spelled_by_text) = (self.tokenizer.clone(), self.spelled_by_text.clone());
        Self { tokenizer, spelled_by_text, layouts, odd_ids, ..*self }
    }

    /// Each added token's id and text.
    fn added_tokens(&self) -> Vec<(u32, &str)> {
        self.tokenizer.spec().added_tokens.iter().map(|token| (token.id, &*token.content)).collect()
    }

    /// The ids of a text alone.
    fn ids(&self, py: Python<'_>, text: &str) -> PyResult<Option<Vec<u32>>> {
        let (mut ids, options) = (Vec::new(), tok::EncodeOptions::new().add_special_tokens(false));
        work::here(py, text.len(), || {
            Ok(self.tokenizer.encode_into(text, &options, &mut ids).ok().map(|()| ids))
        })
    }

    fn decode(&self, ids: &Bound<'_, PyAny>, skip_special_tokens: bool) -> PyResult<Option<String>> {
        let Some(Ids(list)) = ids_of(ids) else { return Ok(None) };
        work::here(ids.py(), list.len(), || Ok(self.text(&list, skip_special_tokens)))
    }

    /// The text of each row. Where it isn't sure of one, it asks `stock`.
    fn decode_batch<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        skip_special_tokens: bool,
        stock: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let py = rows.py();
        let all = rows.try_iter().ok().filter(|_| is_plain(rows));
        let Some(rows) = all.and_then(|all| all.map(|row| ids_of(&row.ok()?)).collect::<Option<Vec<_>>>())
        else {
            return Ok(None);
        };
        let size = rows.iter().map(|row| row.0.len() + 1).sum();
        let decode = || Ok(Vec::from_iter(rows.iter().map(|row| self.text(&row.0, skip_special_tokens))));
        let convert = |(text, Ids(row)): (Option<String>, &Ids)| match text {
            Some(text) => Ok(PyString::new(py, &text).into_any()),
            None => stock.call_method1("decode", (row, skip_special_tokens)),
        };
        work::here(py, size, decode)?.into_iter().zip(&rows).map(convert).collect::<PyResult<_>>().map(Some)
    }
}
