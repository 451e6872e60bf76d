//! The arrays that a Python object exports.

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{ArrayReader, ArrayRef};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyString, PyTuple};

use super::ffi::{self, Capsules};
use super::strings::{Strings, is_text};
use crate::error::invalid;
use crate::work;

/// A column or a table, which is read one chunk at a time.
pub struct Source {
    data_type: DataType,
    array: Option<ArrayRef>,
    stream: Option<ArrayStreamReader>,
    /// The column that is wanted of a table.
    field: Option<usize>,
    /// The rows of a data set that was shuffled or filtered.
    picks: Option<Vec<usize>>,
}

#[derive(FromPyObject)]
enum Exported<'py> {
    Array(Capsules<'py>),
    Stream(Bound<'py, PyCapsule>),
}

impl Source {
    /// `None` if the object is to be iterated over instead. A table is refused unless there is a `field` to take from it.
    pub fn of(object: &Bound<'_, PyAny>, field: Option<&str>) -> PyResult<Option<Self>> {
        let py = object.py();
        if object.is_instance_of::<PyList>()
            || object.is_instance_of::<PyTuple>()
            || object.is_instance_of::<PyString>()
        {
            return Ok(None);
        }
        let found = py.import(intern!(py, "tok._columns"))?.call_method1("exported", (object, field))?;
        let Some((exported, picks)) =
            found.extract::<Option<(Exported<'_>, Option<numpy::PyReadonlyArray1<'_, u64>>)>>()?
        else {
            return Ok(None);
        };
        let picks = picks.map(|picks| picks.as_array().iter().map(|&row| row as usize).collect());
        let (data_type, array, stream) = match exported {
            Exported::Array(capsules) => {
                let array = ffi::import_array(&capsules)?;
                (array.data_type().clone(), Some(array), None)
            }
            Exported::Stream(capsule) => {
                let stream = ffi::import_stream(&capsule)?;
                (stream.field().data_type().clone(), None, Some(stream))
            }
        };
        let DataType::Struct(columns) = &data_type else {
            return Ok(Some(Self { data_type, array, stream, field: None, picks }));
        };
        let names = Vec::from_iter(columns.iter().map(|column| column.name()));
        let Some(field) = field else {
            let kind = object.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "expected one column, and not a {kind} with {names:?}; pass a field of it, such as [\"text\"]"
            )));
        };
        let missing = || invalid(format!("no column {field:?}; choose the field from {names:?}"));
        let (index, column) = columns.find(field).ok_or_else(missing)?;
        Ok(Some(Self { data_type: column.data_type().clone(), array, stream, field: Some(index), picks }))
    }

    pub fn has_texts(&self) -> bool {
        is_text(&self.data_type)
    }

    pub fn has_lists_of_texts(&self) -> bool {
        matches!(&self.data_type, DataType::List(item) | DataType::LargeList(item) if is_text(item.data_type()))
    }

    /// The complaint about a column that holds something else.
    pub fn not_texts(&self) -> PyErr {
        PyTypeError::new_err(format!("expected a column of strings, and not one of {}", self.data_type))
    }

    fn next_array(&mut self, py: Python<'_>) -> PyResult<Option<ArrayRef>> {
        let array = match &mut self.stream {
            // A stream may read files, on threads that need the GIL.
            Some(stream) => work::detached(py, || stream.next().transpose().map_err(invalid))?,
            None => self.array.take(),
        };
        let Some(field) = self.field else { return Ok(array) };
        Ok(array.map(|table| table.as_struct().flatten().1.swap_remove(field)))
    }

    /// All the texts that are left.
    pub fn all(&mut self, py: Python<'_>) -> PyResult<Strings> {
        let arrays = std::iter::from_fn(|| self.next_array(py).transpose()).collect::<PyResult<Vec<_>>>()?;
        Strings::new(&arrays, self.picks.take())
    }

    /// The next chunk's texts. Picked rows may lie in any chunk, so they all come at once.
    pub fn next(&mut self, py: Python<'_>) -> PyResult<Option<Strings>> {
        if self.picks.is_none() {
            return self.next_array(py)?.map(|array| Strings::new(&[array], None)).transpose();
        }
        let all = self.all(py)?;
        self.stream = None;
        Ok(Some(all))
    }

    /// Each row of a column of lists, or `None` for a null.
    pub fn lists(&mut self, py: Python<'_>) -> PyResult<Vec<Option<ArrayRef>>> {
        let mut rows = Vec::new();
        while let Some(array) = self.next_array(py)? {
            rows.extend(array.as_list_opt::<i32>().into_iter().flatten());
            rows.extend(array.as_list_opt::<i64>().into_iter().flatten());
        }
        let Some(picks) = &self.picks else { return Ok(rows) };
        Ok(picks.iter().map(|&row| rows.get(row).cloned().flatten()).collect())
    }
}
