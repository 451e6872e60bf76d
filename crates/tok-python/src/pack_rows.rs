//! `tok.pack_rows`.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use tok::batch::{self, Packed, Packing};

use crate::convert::{class, each};
use crate::error::invalid;
use crate::ids::{Id, Ids};
use crate::work;

/// Packs whole rows of ids side by side into as few rows of `width` as it can, or in their order.
#[pyfunction]
#[pyo3(signature = (rows, width, *, pad_id, keep_order=false))]
pub fn pack_rows<'py>(
    rows: &Bound<'py, PyAny>,
    width: usize,
    pad_id: Id,
    keep_order: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, rows) = (rows.py(), each(rows, |row| row.extract::<Ids>())?);
    let (size, packing) =
        (rows.len().saturating_mul(width), Packing::new(width, pad_id.0).keep_order(keep_order));
    to_python(
        py,
        work::run(py, None, size, rows, move |rows, _| batch::pack(rows, &packing).map_err(invalid))?,
        None,
    )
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
