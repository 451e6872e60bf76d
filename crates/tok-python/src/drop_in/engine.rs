//! A stock backend's stages and vocabulary on tok. Each call answers `None` where only the stock backend is sure to.

mod class;

use std::num::NonZeroU16;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyList;
use rayon::prelude::*;
use tok::DecodeOptions;
use tok::formats::{self, LoadOptions};
use tok::spec::Model;

pub use self::class::Engine;
use super::call::{Call, Given, Item};
use super::layout::Layout;
use super::row::Row;
use super::settings::{Padding, Truncation};
use crate::convert::Threads;
use crate::error::{invalid, of_formats};
use crate::work;

/// So many bytes are encoded before anyone would miss Ctrl-C.
const UNINTERRUPTED: usize = 2 << 20;

/// tokenizers' own switch.
fn threads() -> Threads {
    let value = std::env::var("TOKENIZERS_PARALLELISM").ok()?.to_ascii_lowercase();
    ["", "off", "false", "f", "no", "n", "0"].contains(&&*value).then_some(NonZeroU16::MIN)
}

#[pymethods]
impl Engine {
    /// `scores` are a Unigram model's as they are in memory. Reading them from JSON may change their last bit.
    #[new]
    fn new(
        py: Python<'_>,
        json: PyBackedBytes,
        scores: Option<Vec<f64>>,
        layouts: [[Option<Layout>; 2]; 2],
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
        let spelled_by_text = loose.map(|token| token.id).chain(unknown).collect();
        Ok(Self { tokenizer, layouts, spelled_by_text })
    }

    /// Each added token's id and text.
    fn added_tokens(&self) -> Vec<(u32, &str)> {
        self.tokenizer.spec().added_tokens.iter().map(|token| (token.id, &*token.content)).collect()
    }

    /// A row for each input. `spell` gives the stock backend's ids and tokens for one sequence.
    fn encode<'py>(
        this: Bound<'py, Self>,
        inputs: &Bound<'py, PyAny>,
        is_pretokenized: bool,
        add_special_tokens: bool,
        settings: (Option<Truncation>, Option<Padding>, bool),
        spell: Py<PyAny>,
    ) -> PyResult<Option<Bound<'py, PyList>>> {
        let py = this.py();
        let (truncation, padding, splits_special) = settings;
        let truncation = match truncation {
            Some(truncation) => truncation.convert()?,
            None => tok::batch::Truncation::new(usize::MAX),
        };
        let Some(given) = Given::all(inputs, is_pretokenized).map(Arc::new) else { return Ok(None) };
        let engine = this.unbind();
        let bytes = given.iter().map(Given::size).sum();
        let threads = threads();
        // With one thread, handing a batch over would only move its text and ids from one core's cache to another's.
        let stays = bytes < if threads.is_some() { UNINTERRUPTED } else { work::SMALL };
        let shared = (engine.clone_ref(py), given.clone());
        let items =
            work::run(py, threads, if stays { 0 } else { bytes }, shared, move |(engine, given), stop| {
                let item = |given| {
                    stop.check().ok()?;
                    Item::new(engine.get(), given, add_special_tokens, splits_special, truncation)
                };
                Ok(match stays {
                    true => given.iter().map(item).collect::<Option<Vec<_>>>(),
                    false => given.par_iter().map(item).collect(),
                })
            })?;
        let call = items.and_then(|it| Call::new(engine, given, it, add_special_tokens, padding, spell));
        let Some(call) = call.map(Arc::new) else { return Ok(None) };
        let rows =
            call.items.iter().enumerate().map(|(at, item)| Row::new(call.clone(), at, item.kept.clone()));
        PyList::new(py, rows).map(Some)
    }

    /// The text of a list of ids, unless one is unknown or their bytes aren't whole characters.
    fn decode(&self, ids: &Bound<'_, PyAny>, skip_special_tokens: bool) -> PyResult<Option<String>> {
        let Some(list) = ids.cast::<PyList>().ok().and_then(|list| list.extract::<Vec<u32>>().ok()) else {
            return Ok(None);
        };
        let options = DecodeOptions::new().skip_special_tokens(skip_special_tokens);
        work::detached(ids.py(), || {
            let mut text = String::new();
            let decoded = self.tokenizer.decode_into(&list, &options, &mut text);
            Ok((decoded.is_ok() && !text.contains(char::REPLACEMENT_CHARACTER)).then_some(text))
        })
    }
}
