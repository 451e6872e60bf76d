//! Ids between Python's integers and Rust's.

use std::sync::OnceLock;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyMapping, PySet, PyString};

use crate::convert::{class, is_bytes};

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
            return ids.extend(list.iter().map(Ok)).map(|()| ids);
        }
        if let Ok(array) = object.cast::<PyArray1<u32>>()
            && let Ok(all) = array.to_vec()
        {
            return Ok(Self(all));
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

/// Making an integer costs more than encoding its token, so those of a usual vocabulary are made once.
#[inline]
pub fn to_int(py: Python<'_>, id: u32) -> Bound<'_, PyInt> {
    const PAGE: u32 = 1 << 11;
    // A page is filled with the GIL held throughout, so no thread ever waits for one.
    static PAGES: [OnceLock<Vec<Py<PyInt>>>; 160] = [const { OnceLock::new() }; 160];
    let Some(page) = PAGES.get((id / PAGE) as usize) else { return PyInt::new(py, id) };
    let fill = || (0..PAGE).map(|at| PyInt::new(py, id / PAGE * PAGE + at).unbind()).collect();
    page.get_or_init(fill)[(id % PAGE) as usize].bind(py).clone()
}

pub fn to_list<'py>(py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
    let mut slabs = ids.chunks(SLAB).map(|slab| PyList::new(py, slab.iter().map(|&id| to_int(py, id))));
    let list = slabs.next().unwrap_or_else(|| Ok(PyList::empty(py)))?;
    for slab in slabs {
        py.check_signals()?;
        list.set_slice(list.len(), list.len(), slab?.as_any())?;
    }
    Ok(list)
}
