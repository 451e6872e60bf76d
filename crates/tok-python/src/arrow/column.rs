//! `tok.Column`.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, LargeListArray, UInt32Array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;

use super::ffi::{self, Capsules};
use crate::error::invalid;
use crate::ids::Flat;

/// An Arrow array, which pyarrow, Polars and others take without a copy.
#[pyclass(frozen, module = "tok")]
pub struct Column(ArrayRef);

impl Column {
    pub fn new(array: impl Array + 'static) -> Self {
        Self(Arc::new(array))
    }
}

#[pymethods]
impl Column {
    /// A `tok.Rows` as lists, which share its ids.
    #[new]
    fn of_rows(rows: Flat<'_>) -> PyResult<Self> {
        drop(rows.rows()?);
        let item = Arc::new(Field::new_list_field(DataType::UInt32, true));
        let boundaries = OffsetBuffer::new(rows.boundaries.as_slice()?.to_vec().into());
        let ids = Arc::new(UInt32Array::new(ffi::share(&rows.ids)?, None));
        let valid = rows.valid.map(|valid| NullBuffer::from_iter(valid.as_array().iter().copied()));
        LargeListArray::try_new(item, boundaries, ids, valid).map(Self::new).map_err(invalid)
    }

    /// The column as pyarrow's array.
    fn to_arrow<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("pyarrow")?.call_method1("array", (this,))
    }

    /// Arrow's protocol lets it pass over `requested_schema`, and the consumer then casts.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Capsules<'py>> {
        let _ = requested_schema;
        ffi::export(py, &self.0)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("<tok.Column with {} rows of {}>", self.0.len(), self.0.data_type())
    }
}
