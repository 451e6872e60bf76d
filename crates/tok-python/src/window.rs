//! From a padded rectangle to a `tok.Batch`.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tok::batch::Rows;
use tok::batch_encoder::{Batch, Origins};

use crate::convert::class;

/// A rectangle with all that a `tok.Batch` tells of it.
#[derive(Default)]
pub struct Window {
    pub batch: Batch<i64>,
    /// For each row, the index of its input.
    pub rows: Vec<i64>,
    /// For each row, how many tokens truncation dropped.
    pub dropped: Vec<i64>,
    /// Further fields that have a value for each cell, by name.
    pub cells: Vec<(&'static str, Vec<i64>)>,
    pub offsets: Option<Vec<[i64; 2]>>,
}

impl Window {
    /// `rows` are those of `all` that the batch holds. `wanted` is whether to give offsets, word ids and sequence ids.
    pub fn new(
        batch: Batch<i64>,
        all: &Rows,
        rows: &[usize],
        origins: Option<&Origins>,
        wanted: [bool; 3],
    ) -> Self {
        fn column<T>(rows: &[usize], width: usize, write: impl Fn(usize, usize, &mut Vec<T>)) -> Vec<T> {
            let mut cells = Vec::with_capacity(rows.len() * width);
            rows.iter().for_each(|&row| write(row, width, &mut cells));
            cells
        }
        let [offsets, word_ids, sequence_ids] = wanted.map(|wanted| origins.filter(|_| wanted));
        let width = batch.width;
        let cells = [
            word_ids.map(|it| {
                ("word_ids", column(rows, width, |row, width, to| it.word_ids_into(row, width, to)))
            }),
            sequence_ids.map(|it| {
                ("sequence_ids", column(rows, width, |row, width, to| it.sequence_ids_into(row, width, to)))
            }),
        ];
        Self {
            batch,
            rows: rows.iter().map(|&row| all.input(row) as i64).collect(),
            dropped: rows.iter().map(|&row| all.dropped(row) as i64).collect(),
            cells: cells.into_iter().flatten().collect(),
            offsets: offsets.map(|it| column(rows, width, |row, width, to| it.offsets_into(row, width, to))),
        }
    }

    /// A `tok.Batch`, whose arrays take over the buffers. Type ids that weren't asked for are in its mapping alone.
    pub fn into_python(self, py: Python<'_>, asked_for_type_ids: bool) -> PyResult<Bound<'_, PyAny>> {
        let (shape, batch, fields) = (self.batch.shape(), self.batch, PyDict::new(py));
        let own = [
            ("input_ids", batch.input_ids),
            ("attention_mask", batch.attention_mask),
            (if asked_for_type_ids { "type_ids" } else { "_pair_type_ids" }, batch.type_ids),
            ("position_ids", batch.position_ids),
        ];
        for (name, cells) in
            own.into_iter().chain(self.cells).filter(|(_, cells)| cells.len() == shape[0] * shape[1])
        {
            fields.set_item(name, PyArray1::from_vec(py, cells).reshape(shape)?)?;
        }
        if let Some(offsets) = self.offsets {
            fields.set_item(
                "offsets",
                PyArray1::from_vec(py, offsets.into_flattened()).reshape([shape[0], shape[1], 2])?,
            )?;
        }
        fields.set_item("dropped", PyArray1::from_vec(py, self.dropped))?;
        class(py, "Batch")?.call((PyArray1::from_vec(py, self.rows),), Some(&fields))
    }
}
