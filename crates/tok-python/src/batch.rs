//! `tok.BatchEncoder`.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tok::Input;
use tok::batch::Planner;
use tok::batch_encoder::{self, BatchOptions, Choices, LongInputs};

use crate::convert::{Sampling, Threads, encode_options, pair_strategy, side};
use crate::error::invalid;
use crate::texts::Texts;
use crate::tokenizer::Tokenizer;
use crate::window::Window;
use crate::work;

/// Turns texts into the padded rectangles that a model takes.
#[pyclass(frozen, module = "tok")]
pub struct BatchEncoder {
    encoder: batch_encoder::BatchEncoder,
    /// For pairs, which may need type ids unasked.
    pair_encoder: batch_encoder::BatchEncoder,
    arguments: ((Py<Tokenizer>,), Keywords),
}

#[derive(IntoPyObjectRef)]
struct Keywords {
    max_length: Option<usize>,
    truncate: bool,
    truncate_side: Option<String>,
    pair_strategy: String,
    stride: Option<usize>,
    pad_id: Option<u32>,
    pad_side: Option<String>,
    pad_to_multiple: Option<usize>,
    pad_to: Option<usize>,
    type_ids: Option<bool>,
    position_ids: bool,
    offsets: bool,
    word_ids: bool,
    sequence_ids: bool,
    add_special_tokens: bool,
    split_special_tokens: bool,
    sampling: Option<Py<PyAny>>,
    threads: Threads,
}

impl Keywords {
    fn options(&self, py: Python<'_>, tokenizer: &tok::Tokenizer) -> PyResult<BatchOptions> {
        let side = |name, value: &Option<String>| value.as_deref().map(|value| side(name, value)).transpose();
        let mut choices = Choices::default();
        choices.max_length = self.max_length;
        choices.long_inputs = if self.truncate { LongInputs::Cut } else { LongInputs::Keep };
        choices.truncate_side = side("truncate_side", &self.truncate_side)?;
        choices.pair_strategy = pair_strategy(&self.pair_strategy)?;
        choices.stride = self.stride;
        choices.pad_id = self.pad_id;
        choices.pad_side = side("pad_side", &self.pad_side)?;
        choices.pad_to_multiple = self.pad_to_multiple;
        choices.pad_to = self.pad_to;
        let sampling = self.sampling.as_ref().map(|it| it.extract(py)).transpose()?;
        let encoding = encode_options(self.add_special_tokens, self.split_special_tokens);
        Ok(choices
            .options(tokenizer)
            .map_err(invalid)?
            .encode(Sampling::apply(sampling, encoding))
            .origins(self.offsets || self.word_ids || self.sequence_ids)
            .type_ids(self.type_ids == Some(true))
            .position_ids(self.position_ids))
    }
}

#[pymethods]
impl BatchEncoder {
    #[new]
    #[pyo3(signature = (
        tokenizer, *, max_length=None, truncate=true, truncate_side=None, pair_strategy="longest_first", stride=None,
        pad_id=None, pad_side=None, pad_to_multiple=None, pad_to=None, type_ids=None, position_ids=false,
        offsets=false, word_ids=false, sequence_ids=false, add_special_tokens=true, split_special_tokens=false,
        sampling=None, threads=None,
    ))]
    fn new(
        py: Python<'_>,
        tokenizer: Py<Tokenizer>,
        max_length: Option<usize>,
        truncate: bool,
        truncate_side: Option<String>,
        pair_strategy: &str,
        stride: Option<usize>,
        pad_id: Option<u32>,
        pad_side: Option<String>,
        pad_to_multiple: Option<usize>,
        pad_to: Option<usize>,
        type_ids: Option<bool>,
        position_ids: bool,
        offsets: bool,
        word_ids: bool,
        sequence_ids: bool,
        add_special_tokens: bool,
        split_special_tokens: bool,
        sampling: Option<Py<PyAny>>,
        threads: Threads,
    ) -> PyResult<Self> {
        let keywords = Keywords {
            max_length,
            truncate,
            truncate_side,
            pair_strategy: pair_strategy.into(),
            stride,
            pad_id,
            pad_side,
            pad_to_multiple,
            pad_to,
            type_ids,
            position_ids,
            offsets,
            word_ids,
            sequence_ids,
            add_special_tokens,
            split_special_tokens,
            sampling,
            threads,
        };
        let Tokenizer(own) = tokenizer.get();
        let options = keywords.options(py, own)?;
        let encoder = |options| batch_encoder::BatchEncoder::new(own, options).map_err(invalid);
        let pair_encoder =
            encoder(options.clone().type_ids(type_ids.unwrap_or_else(|| own.spec().takes_type_ids())))?;
        Ok(Self { encoder: encoder(options)?, pair_encoder, arguments: ((tokenizer,), keywords) })
    }

    /// All texts as one rectangle. With `seconds`, each row is a pair.
    #[pyo3(signature = (texts, seconds=None))]
    fn encode_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        seconds: Option<Texts>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.encode(py, Inputs::Texts(texts), seconds.map(Inputs::Texts), None)?.remove(0))
    }

    /// The same for texts that are already split, each into a list of words.
    #[pyo3(signature = (words, seconds=None))]
    fn encode_words<'py>(
        &self,
        words: &Bound<'py, PyAny>,
        seconds: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let lists = |given| Texts::lists(given).map(Inputs::Words);
        Ok(self.encode(words.py(), lists(words)?, seconds.map(lists).transpose()?, None)?.remove(0))
    }

    /// The texts as rectangles of at most `batch_size` rows and `max_tokens` cells, each as wide as it needs.
    #[pyo3(signature = (texts, seconds=None, *, batch_size=None, max_tokens=None, group_by_length=false))]
    fn batches<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        seconds: Option<Texts>,
        batch_size: Option<usize>,
        max_tokens: Option<usize>,
        group_by_length: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let planner = self.encoder.planner().group_by_length(group_by_length).limits(batch_size, max_tokens);
        self.encode(py, Inputs::Texts(texts), seconds.map(Inputs::Texts), Some(planner))
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.arguments.0, &self.arguments.1).into_pyobject(py)
    }
}

enum Inputs {
    Texts(Texts),
    Words(Vec<Texts>),
}

impl Inputs {
    fn size(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.size,
            Self::Words(lists) => lists.iter().map(|words| words.size + 1).sum(),
        }
    }

    /// A rectangle has no way to show a null.
    fn borrow(&self) -> PyResult<Vec<Input<'_>>> {
        match self {
            Self::Texts(texts) => Ok(texts.without_nulls()?.iter().map(|text| Input::Text(text)).collect()),
            Self::Words(lists) => lists.iter().map(|words| words.without_nulls().map(Input::Words)).collect(),
        }
    }
}

impl BatchEncoder {
    /// The rectangles that a planner makes, or else one.
    fn encode<'py>(
        &self,
        py: Python<'py>,
        firsts: Inputs,
        seconds: Option<Inputs>,
        planner: Option<Planner>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let Keywords { offsets, word_ids, sequence_ids, type_ids, threads, .. } = self.arguments.1;
        let encoder = if seconds.is_some() { &self.pair_encoder } else { &self.encoder }.clone();
        let bytes = firsts.size() + seconds.as_ref().map_or(0, Inputs::size);
        let windows = work::run(py, threads, bytes, (firsts, seconds), move |(firsts, seconds), stop| {
            let seconds = seconds.as_ref().map(Inputs::borrow).transpose()?;
            let (rows, origins) =
                encoder.encode_inputs(&firsts.borrow()?, seconds.as_deref()).map_err(invalid)?;
            let pad = |order: &[usize], window: Range<usize>| {
                stop.check()?;
                let batch = encoder.pad(&rows, window.start, window.len(), Some(order)).map_err(invalid)?;
                Ok(Window::new(
                    batch,
                    &rows,
                    &order[window],
                    origins.as_ref(),
                    [offsets, word_ids, sequence_ids],
                ))
            };
            match planner.map(|planner| planner.plan(&rows)).transpose().map_err(invalid)? {
                Some(plan) => plan.windows().iter().map(|window| pad(plan.order(), window.clone())).collect(),
                None => pad(&Vec::from_iter(0..rows.len()), 0..rows.len()).map(|window| vec![window]),
            }
        })?;
        windows.into_iter().map(|window: Window| window.into_python(py, type_ids == Some(true))).collect()
    }
}
