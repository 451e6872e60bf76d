//! Many texts' ids in the layout that numpy takes over without a copy.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use tok::{EncodeOptions, Error, Tokenizer};

use crate::convert::{Texts, class};
use crate::error::invalid;
use crate::work::Stop;

/// Bytes of text between two looks for Ctrl-C.
const SLAB: usize = 32 << 20;

pub struct Rows {
    pub ids: Vec<u32>,
    /// 0, and then where each text's ids end.
    pub boundaries: Vec<i64>,
    pub offsets: Option<Vec<[u32; 2]>>,
}

impl Rows {
    /// A `tok.Rows`.
    pub fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let shape = [self.ids.len(), 2];
        let offsets =
            self.offsets.map(|it| PyArray1::from_vec(py, it.into_flattened()).reshape(shape)).transpose()?;
        class(py, "Rows")?.call1((
            PyArray1::from_vec(py, self.ids),
            PyArray1::from_vec(py, self.boundaries),
            offsets,
        ))
    }
}

pub fn encode(
    tokenizer: &Tokenizer,
    texts: &Texts,
    options: &EncodeOptions,
    wants_offsets: bool,
    stop: &Stop,
) -> PyResult<Rows> {
    let (mut ids, mut ends, mut rest) = (Vec::with_capacity(texts.size / 3), vec![0], &texts.texts[..]);
    let mut offsets = wants_offsets.then(|| Vec::with_capacity(ids.capacity()));
    while !rest.is_empty() {
        stop.check()?;
        let mut sizes =
            rest.iter().scan(0, |size, text| Some(std::mem::replace(size, *size + text.len() + 1)));
        let (slab, later) = rest.split_at(sizes.position(|before| before >= SLAB).unwrap_or(rest.len()));
        let done = ends.len() - 1;
        let encoded = match &mut offsets {
            Some(offsets) => tokenizer.encode_batch_offsets_into(slab, options, &mut ids, &mut ends, offsets),
            None => tokenizer.encode_batch_into(slab, options, &mut ids, &mut ends),
        };
        encoded.map_err(|error| match error {
            Error::InBatch { index, error } => invalid(Error::InBatch { index: done + index, error }),
            error => invalid(error),
        })?;
        rest = later;
    }
    ids.shrink_to_fit();
    offsets.iter_mut().for_each(Vec::shrink_to_fit);
    Ok(Rows { ids, offsets, boundaries: ends.into_iter().map(|end| end as i64).collect() })
}
