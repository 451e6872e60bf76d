//! `tok.BatchEncoder`.

use std::ops::Range;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tok::batch_encoder::{self, Batch, BatchOptions, Overflow, PairStrategy, Rows, Truncation, Width};

use crate::convert::{Texts, Threads, choose, class, encode_options, side};
use crate::error::invalid;
use crate::tokenizer::Tokenizer;
use crate::work;

/// Turns texts into the padded rectangles that a model takes.
#[pyclass(frozen, module = "tok")]
pub struct BatchEncoder {
    encoder: batch_encoder::BatchEncoder,
    arguments: ((Py<Tokenizer>,), Keywords),
}

#[derive(IntoPyObjectRef)]
struct Keywords {
    max_length: Option<usize>,
    truncate_side: Option<String>,
    pair_strategy: String,
    stride: Option<usize>,
    pad_id: Option<u32>,
    pad_side: Option<String>,
    pad_to_multiple: Option<usize>,
    pad_to: Option<usize>,
    type_ids: bool,
    position_ids: bool,
    add_special_tokens: bool,
    split_special_tokens: bool,
    threads: Threads,
}

impl Keywords {
    fn options(&self, tokenizer: &tok::Tokenizer) -> PyResult<BatchOptions> {
        let width = match (self.pad_to, self.pad_to_multiple) {
            (Some(_), Some(_)) => return Err(invalid("give pad_to or pad_to_multiple, and not both")),
            (fixed, multiple) => {
                fixed.map(Width::Fixed).or(multiple.map(Width::MultipleOf)).unwrap_or_default()
            }
        };
        let options = BatchOptions::new()
            .encode(encode_options(self.add_special_tokens, self.split_special_tokens))
            .width(width)
            .type_ids(self.type_ids)
            .position_ids(self.position_ids);
        let options = self.pad_id.into_iter().fold(options, BatchOptions::pad_id);
        let side = |name, value: &Option<String>| value.as_deref().map(|value| side(name, value)).transpose();
        let options = side("pad_side", &self.pad_side)?.into_iter().fold(options, BatchOptions::pad_side);
        let strategies = [
            ("longest_first", PairStrategy::LongestFirst),
            ("only_first", PairStrategy::OnlyFirst),
            ("only_second", PairStrategy::OnlySecond),
        ];
        let strategy = choose("pair_strategy", &self.pair_strategy, strategies)?;
        let end = side("truncate_side", &self.truncate_side)?;
        let overflow = self.stride.map_or(Overflow::Cut, |stride| Overflow::Windows { stride });
        match tokenizer.spec().metadata.truncation(self.max_length) {
            Some(own) => {
                let truncation = end.into_iter().fold(own, Truncation::side);
                Ok(options.truncation(truncation.strategy(strategy).overflow(overflow)))
            }
            None if self.stride.is_some() => Err(invalid("stride needs max_length")),
            None => Ok(options),
        }
    }
}

/// A rectangle, and for each of its rows the index of its text.
type Window = (Vec<i64>, Batch<i64>);

#[pymethods]
impl BatchEncoder {
    #[new]
    #[pyo3(signature = (
        tokenizer, *, max_length=None, truncate_side=None, pair_strategy="longest_first", stride=None,
        pad_id=None, pad_side=None, pad_to_multiple=None, pad_to=None, type_ids=false, position_ids=false,
        add_special_tokens=true, split_special_tokens=false, threads=None,
    ))]
    fn new(
        tokenizer: Py<Tokenizer>,
        max_length: Option<usize>,
        truncate_side: Option<String>,
        pair_strategy: &str,
        stride: Option<usize>,
        pad_id: Option<u32>,
        pad_side: Option<String>,
        pad_to_multiple: Option<usize>,
        pad_to: Option<usize>,
        type_ids: bool,
        position_ids: bool,
        add_special_tokens: bool,
        split_special_tokens: bool,
        threads: Threads,
    ) -> PyResult<Self> {
        let keywords = Keywords {
            max_length,
            truncate_side,
            pair_strategy: pair_strategy.into(),
            stride,
            pad_id,
            pad_side,
            pad_to_multiple,
            pad_to,
            type_ids,
            position_ids,
            add_special_tokens,
            split_special_tokens,
            threads,
        };
        let Tokenizer(own) = tokenizer.get();
        let encoder = batch_encoder::BatchEncoder::new(own, keywords.options(own)?)
            .map_err(|error| invalid(format!("{error} (the argument `pad_id`)")))?;
        Ok(Self { encoder, arguments: ((tokenizer,), keywords) })
    }

    /// All texts as one rectangle. With `seconds`, each row is a pair.
    #[pyo3(signature = (texts, seconds=None))]
    fn encode_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        seconds: Option<Texts>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let window = self.with_rows(py, texts, seconds, |encoder, rows| {
            pad(encoder, rows, &Vec::from_iter(0..rows.len()), 0..rows.len())
        })?;
        to_python(py, window, None)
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
        let planner = self.encoder.planner().group_by_length(group_by_length);
        let planner = planner.limits(batch_size, max_tokens);
        let windows: Vec<Window> = self.with_rows(py, texts, seconds, move |encoder, rows| {
            let plan = planner.plan(rows)?;
            plan.windows().iter().map(|window| pad(encoder, rows, plan.order(), window.clone())).collect()
        })?;
        windows.into_iter().map(|window| to_python(py, window, None)).collect()
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.arguments.0, &self.arguments.1).into_pyobject(py)
    }
}

impl BatchEncoder {
    fn with_rows<T: Send + 'static>(
        &self,
        py: Python<'_>,
        texts: Texts,
        seconds: Option<Texts>,
        shape: impl FnOnce(&batch_encoder::BatchEncoder, &Rows) -> Result<T, tok::Error> + Send + 'static,
    ) -> PyResult<T> {
        let (encoder, bytes) = (self.encoder.clone(), texts.size + seconds.as_ref().map_or(0, |it| it.size));
        work::run(py, self.arguments.1.threads, bytes, (texts, seconds), move |(texts, seconds), stop| {
            let rows = match (&texts.texts, seconds.as_ref().map(|it| &it.texts)) {
                (texts, None) => encoder.encode_all(texts),
                (texts, Some(seconds)) if texts.len() == seconds.len() => {
                    encoder.encode_all_pairs(&texts.iter().zip(seconds).collect::<Vec<_>>())
                }
                (texts, Some(seconds)) => {
                    return Err(invalid(format!(
                        "there are {} texts and {} seconds",
                        texts.len(),
                        seconds.len()
                    )));
                }
            };
            stop.check()?;
            rows.and_then(|rows| shape(&encoder, &rows)).map_err(invalid)
        })
    }
}

fn pad(
    encoder: &batch_encoder::BatchEncoder,
    rows: &Rows,
    order: &[usize],
    window: Range<usize>,
) -> Result<Window, tok::Error> {
    let batch = encoder.pad(rows, window.start, window.len(), Some(order))?;
    Ok((order[window].iter().map(|&row| rows.input(row) as i64).collect(), batch))
}

/// A `tok.Batch`, whose arrays take over the buffers.
pub fn to_python(
    py: Python<'_>,
    (rows, batch): Window,
    assistant_mask: Option<Vec<i64>>,
) -> PyResult<Bound<'_, PyAny>> {
    let shape = batch.shape();
    let array = |cells: Vec<i64>| {
        let was_asked_for = cells.len() == shape[0] * shape[1];
        was_asked_for.then(|| PyArray1::from_vec(py, cells).reshape(shape)).transpose()
    };
    class(py, "Batch")?.call1((
        PyArray1::from_vec(py, rows),
        array(batch.input_ids)?,
        array(batch.attention_mask)?,
        array(batch.type_ids)?,
        array(batch.position_ids)?,
        assistant_mask.map(array).transpose()?,
    ))
}
