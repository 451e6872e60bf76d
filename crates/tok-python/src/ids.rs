//! Ids between Python's integers and Rust's.

mod lists;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyMapping, PySet, PyString};

pub use self::lists::to_int;
use crate::convert::{class, each, is_bytes};
use crate::error::invalid;

/// How many ids are converted between two looks for Ctrl-C.
const SLAB: usize = 1 << 20;

/// One id.
#[derive(Clone, Copy)]
pub struct Id(pub u32);

impl FromPyObject<'_, '_> for Id {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(Self).map_err(|error| explain(&object, None, error))
    }
}

#[cold]
fn explain(given: &Bound<'_, PyAny>, position: Option<usize>, error: PyErr) -> PyErr {
    let (py, at) = (given.py(), position.map(|at| format!(", at position {at},")).unwrap_or_default());
    if !error.is_instance_of::<PyOverflowError>(py) {
        let is_row = position.is_some() && given.len().is_ok() && !given.is_instance_of::<PyString>();
        let hint = if is_row { "; pass one row at a time, or call decode_batch" } else { "" };
        let name = given.get_type().name().map(|name| name.to_string()).unwrap_or_default();
        return PyTypeError::new_err(format!("an id{at} is a {name} and not an int{hint}"));
    }
    let hint =
        if given.eq(-100).unwrap_or(false) { "; it marks a label to ignore, so leave those out" } else { "" };
    let message = format!("the id {given}{at} is not in any vocabulary{hint}");
    class(py, "IdError")
        .and_then(|class| class.call1((message,)))
        .map_or_else(|error| error, PyErr::from_value)
}

/// A sequence of ids, or an array or tensor of any integer type.
#[derive(Default)]
pub struct Ids(pub Vec<u32>);

impl AsRef<[u32]> for Ids {
    fn as_ref(&self) -> &[u32] {
        &self.0
    }
}

impl FromPyObject<'_, '_> for Ids {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let mut ids = Self::default();
        if let Ok(list) = object.cast::<PyList>() {
            let plain = (list.len() <= SLAB).then(|| lists::read(&list)).flatten();
            return plain
                .map_or_else(|| ids.extend(list.iter().map(Ok)).map(|()| ids), |plain| Ok(Self(plain)));
        }
        if let Ok(array) = object.cast::<PyArray1<u32>>()
            && let Ok(all) = array.to_vec()
        {
            return Ok(Self(all));
        }
        // An id out of range is left to the general way, which names it.
        if let Ok(array) = object.cast_exact::<PyArray1<i64>>()
            && let Ok(array) = array.try_readonly()
            && array.as_array().fold(0, |bits, id| bits | id) >> u32::BITS == 0
        {
            return Ok(Self(array.as_array().iter().map(|&id| id as u32).collect()));
        }
        let is_text = is_bytes(&object) || object.is_instance_of::<PyString>();
        if is_text || object.cast::<PyMapping>().is_ok() || object.is_instance_of::<PySet>() {
            let name = object.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "expected ids, as a list or array of integers, and not {name}"
            )));
        }
        let tolist = intern!(object.py(), "tolist");
        if !object.hasattr(tolist)? {
            return ids.extend(object.try_iter()?).map(|()| ids);
        }
        for start in (0..object.len()?).step_by(SLAB) {
            let slab = pyo3::types::PySlice::new(object.py(), start as isize, (start + SLAB) as isize, 1);
            ids.extend(object.get_item(slab)?.call_method0(tolist)?.try_iter()?)?;
        }
        Ok(ids)
    }
}

impl Ids {
    fn extend<'py>(&mut self, items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>) -> PyResult<()> {
        self.0.reserve(items.size_hint().0.min(SLAB));
        for item in items {
            let item = item?;
            self.0.push(item.extract().map_err(|error| explain(&item, Some(self.0.len()), error))?);
            if self.0.len().is_multiple_of(SLAB) {
                item.py().check_signals()?;
            }
        }
        Ok(())
    }
}

/// An iterable of rows of ids. For `Rows` with nulls, which are empty, it also gives whether each row is valid.
pub fn rows(rows: &Bound<'_, PyAny>) -> PyResult<(Vec<Ids>, Option<Vec<bool>>)> {
    if !rows.get_type().is(class(rows.py(), "Rows")?) {
        return Ok((each(rows, |row| row.extract())?, None));
    }
    // A view for each row would cost more than decoding it.
    let flat: Flat<'_> = rows.extract()?;
    let lists = flat.rows()?.map(|row| Ids(row.to_vec())).collect();
    Ok((lists, flat.valid.map(|valid| valid.as_array().to_vec())))
}

/// The arrays of a `tok.Rows`.
pub struct Flat<'py> {
    pub ids: PyReadonlyArray1<'py, u32>,
    pub boundaries: PyReadonlyArray1<'py, i64>,
    pub valid: Option<PyReadonlyArray1<'py, bool>>,
}

impl<'py> FromPyObject<'_, 'py> for Flat<'py> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (ids, boundaries, valid) = rows.call_method0("_arrays")?.extract()?;
        Ok(Self { ids, boundaries, valid })
    }
}

impl Flat<'_> {
    /// Anyone can make a `Rows` or change its arrays, so this checks that they fit together.
    pub fn rows(&self) -> PyResult<impl ExactSizeIterator<Item = &[u32]>> {
        let (ids, boundaries) = (self.ids.as_slice()?, self.boundaries.as_slice()?);
        let is_inside = |at: Option<&i64>| at.is_some_and(|at| (0..=ids.len() as i64).contains(at));
        if !(is_inside(boundaries.first()) && is_inside(boundaries.last()) && boundaries.is_sorted()) {
            return Err(invalid("the rows' `boundaries` must rise, and lie within their `ids`"));
        }
        if self.valid.as_ref().is_some_and(|valid| valid.len() + 1 != boundaries.len()) {
            return Err(invalid("the rows' `valid` must have one value for each row"));
        }
        Ok(boundaries.windows(2).map(|row| &ids[row[0] as usize..row[1] as usize]))
    }
}

pub fn to_list<'py>(py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
    let mut slabs = ids.chunks(SLAB).map(|slab| lists::new(py, slab));
    let list = slabs.next().unwrap_or_else(|| Ok(PyList::empty(py)))?;
    for slab in slabs {
        py.check_signals()?;
        list.set_slice(list.len(), list.len(), slab?.as_any())?;
    }
    Ok(list)
}
