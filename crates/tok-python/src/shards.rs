//! `tok.Shards` and `tok.Windows`.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use tok::corpus::{Error, pack};

use crate::convert::from_json;
use crate::error::{of_corpus, os_error};

/// The documents of a finished pack job, mapped into memory. Each is an array of its ids.
#[pyclass(frozen, sequence, module = "tok")]
pub struct Shards {
    shards: pack::Shards,
    /// A pickle holds only this, so a worker maps the same files and copies none.
    folder: PathBuf,
}

#[pymethods]
impl Shards {
    #[new]
    fn new(py: Python<'_>, folder: PathBuf) -> PyResult<Self> {
        let folder = std::path::absolute(&folder).map_err(|error| os_error(&folder, error))?;
        Ok(Self { shards: py.detach(|| pack::Shards::open(&folder)).map_err(of_corpus)?, folder })
    }

    /// The job's manifest.
    #[getter]
    fn manifest<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &self.shards.manifest().to_string())
    }

    /// All ids end to end, in windows of `length` that start `stride` apart. By default they don't overlap.
    #[pyo3(signature = (length, *, stride=None))]
    fn windows(this: Py<Self>, length: u64, stride: Option<u64>) -> PyResult<Windows> {
        Windows::new(this, length, stride.unwrap_or(length))
    }

    fn __len__(&self) -> usize {
        self.shards.len() as usize
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Bound<'py, PyArray1<i64>>> {
        item(py, index, self.shards.len(), |index| self.shards.document(index))
    }

    fn __getnewargs__(&self) -> (PathBuf,) {
        (self.folder.clone(),)
    }
}

/// A pack job's ids in windows of one length, which run across documents and shards.
#[pyclass(frozen, sequence, module = "tok")]
pub struct Windows {
    windows: pack::Windows,
    arguments: (Py<Shards>, u64, u64),
}

#[pymethods]
impl Windows {
    #[new]
    fn new(shards: Py<Shards>, length: u64, stride: u64) -> PyResult<Self> {
        let windows = shards.get().shards.windows(length, stride).map_err(of_corpus)?;
        Ok(Self { windows, arguments: (shards, length, stride) })
    }

    fn __len__(&self) -> usize {
        self.windows.len() as usize
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Bound<'py, PyArray1<i64>>> {
        item(py, index, self.windows.len(), |index| self.windows.get(index))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> (Py<Shards>, u64, u64) {
        let (shards, length, stride) = &self.arguments;
        (shards.clone_ref(py), *length, *stride)
    }
}

/// The ids at an index that may count from the end. They are `int64`, which embeddings and losses take.
fn item(
    py: Python<'_>,
    index: isize,
    len: u64,
    get: impl FnOnce(u64) -> Result<Vec<u32>, Error> + Send,
) -> PyResult<Bound<'_, PyArray1<i64>>> {
    let place = if index < 0 { len.checked_add_signed(index as i64) } else { Some(index as u64) };
    let place = place.filter(|&place| place < len);
    let place = place.ok_or_else(|| {
        PyIndexError::new_err(format!("the index {index} is out of range, since there are {len}"))
    })?;
    let ids = py.detach(|| get(place)).map_err(of_corpus)?;
    Ok(PyArray1::from_iter(py, ids.into_iter().map(i64::from)))
}
