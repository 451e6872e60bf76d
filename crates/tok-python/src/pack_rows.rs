//! `tok.pack_rows`.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use tok::batch::{self, Packed, Packing};

use crate::convert::{class, each};
use crate::error::invalid;
use crate::ids::{self, Id};
use crate::work;

/// The label that PyTorch's losses ignore.
pub const IGNORED: i64 = -100;

/// Packs whole rows of ids side by side into as few rows of `width` as it can, or in their order.
#[pyfunction]
#[pyo3(signature = (rows, width, *, pad_id, keep_order=false, labels=None))]
pub fn pack_rows<'py>(
    rows: &Bound<'py, PyAny>,
    width: usize,
    pad_id: Id,
    keep_order: bool,
    labels: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = rows.py();
    let (rows, _) = ids::rows(rows)?;
    let labels = labels.map(|labels| each(labels, |row| row.extract::<Vec<i64>>())).transpose()?;
    if labels
        .as_ref()
        .is_some_and(|labels| !labels.iter().map(Vec::len).eq(rows.iter().map(|row| row.0.len())))
    {
        return Err(invalid("labels must have a list for each row, as long as that row"));
    }
    let size = rows.len().saturating_mul(width);
    let packing = Packing::new(width, pad_id.0).keep_order(keep_order);
    let packed =
        work::run(py, None, size, rows, move |rows, _| batch::pack(rows, &packing).map_err(invalid))?;
    let labels = labels.map(|mut labels| {
        // A row's first token would be predicted from the row before it.
        labels.iter_mut().filter_map(|row| row.first_mut()).for_each(|first| *first = IGNORED);
        packed.lay_out(labels, IGNORED)
    });
    to_python(py, packed, labels)
}

/// A `tok.Packed`, whose arrays take over the buffers.
pub fn to_python(
    py: Python<'_>,
    packed: Packed<i64>,
    labels: Option<Vec<i64>>,
) -> PyResult<Bound<'_, PyAny>> {
    let array = |cells: Vec<i64>| PyArray1::from_vec(py, cells).reshape([packed.rows, packed.width]);
    let places =
        packed.placements.iter().flat_map(|it| it.map_or([-1; 2], |it| [it.row as i64, it.column as i64]));
    class(py, "Packed")?.call1((
        array(packed.input_ids)?,
        array(packed.position_ids)?,
        array(packed.segment_ids)?,
        PyArray1::from_vec(py, places.collect()).reshape([packed.placements.len(), 2])?,
        labels.map(array).transpose()?,
    ))
}
