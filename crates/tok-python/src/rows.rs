//! Many texts' ids in the layout that numpy takes over without a copy.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;
use tok::{EncodeOptions, Tokenizer};

use crate::convert::class;
use crate::ids::{self, Flat};
use crate::texts::Texts;
use crate::work::Stop;

pub struct Rows {
    pub ids: Vec<u32>,
    /// 0, and then where each text's ids end.
    pub boundaries: Vec<i64>,
    pub offsets: Option<Vec<[u32; 2]>>,
    pub valid: Option<Vec<bool>>,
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
            self.valid.map(|valid| PyArray1::from_vec(py, valid)),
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
    let (mut ids, mut ends) = (Vec::with_capacity(texts.size / 3), Vec::new());
    let mut offsets = wants_offsets.then(|| Vec::with_capacity(ids.capacity()));
    texts.each_slab(stop, |slab| match &mut offsets {
        Some(offsets) => tokenizer.encode_batch_offsets_into(slab, options, &mut ids, &mut ends, offsets),
        None => tokenizer.encode_batch_into(slab, options, &mut ids, &mut ends),
    })?;
    ids.shrink_to_fit();
    offsets.iter_mut().for_each(Vec::shrink_to_fit);
    let mut boundaries = vec![0];
    // A null ends where the row before it does.
    boundaries.extend(texts.spread(ends).scan(0, |last, end| {
        *last = end.unwrap_or(*last);
        Some(*last as i64)
    }));
    Ok(Rows { ids, boundaries, offsets, valid: texts.valid.clone() })
}

/// `Rows.tolist`.
#[pyfunction]
pub fn to_lists<'py>(py: Python<'py>, rows: Flat<'py>) -> PyResult<Bound<'py, PyList>> {
    let valid = rows.valid.as_ref().map(|valid| valid.as_array());
    let list = |(at, row)| {
        if at % 1024 == 1023 {
            py.check_signals()?;
        }
        valid.is_none_or(|valid| valid[at]).then(|| ids::to_list(py, row)).transpose()
    };
    PyList::new(py, rows.rows()?.enumerate().map(list).collect::<PyResult<Vec<_>>>()?)
}
