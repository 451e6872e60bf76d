//! Lists of Python's integers, made and read by the C API. The safe wrappers take longer than encoding the tokens does.

#![allow(unsafe_code)]

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use prefetch_index::prefetch_index;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

/// So many integers are asked for from memory before the first is used, so that the waits overlap.
const RUN: usize = 128;

/// Making an integer costs more than encoding its token, so those of a usual vocabulary are made once and kept for good.
/// Each is made when it is first needed, which leaves the common ones close together in memory. The GIL guards them.
static KEPT: [AtomicPtr<ffi::PyObject>; 320 << 10] = [const { AtomicPtr::new(null_mut()) }; 320 << 10];

#[inline]
pub fn to_int(py: Python<'_>, id: u32) -> Bound<'_, PyAny> {
    match KEPT.get(id as usize).map(|kept| kept.load(Relaxed)) {
        // SAFETY: `KEPT` owns a reference to this object, and never gives it up.
        Some(kept) if !kept.is_null() => unsafe { Bound::from_borrowed_ptr(py, kept) },
        _ => new_int(py, id),
    }
}

/// Starts loading an id's integer, whose count of references is about to change.
#[inline]
fn prefetch(id: u32) {
    if let Some(kept) = KEPT.get(id as usize).and_then(|kept| NonNull::new(kept.load(Relaxed))) {
        // SAFETY: an empty slice of bytes needs only an address that isn't null.
        prefetch_index(unsafe { std::slice::from_raw_parts(kept.cast::<u8>().as_ptr(), 0) }, 0);
    }
}

#[cold]
fn new_int(py: Python<'_>, id: u32) -> Bound<'_, PyAny> {
    let int = PyInt::new(py, id).into_any();
    if let Some(kept) = KEPT.get(id as usize) {
        kept.store(int.clone().into_ptr(), Relaxed);
    }
    int
}

pub fn new<'py>(py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
    let prefetch_run = |first: usize| ids.iter().skip(first).take(RUN).copied().for_each(prefetch);
    // The first integers arrive while the list is being made.
    prefetch_run(0);
    // SAFETY: the GIL is held, and the result is a new reference to a list, or null with an error set.
    let list = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyList_New(ids.len() as isize))?.cast_into_unchecked()
    };
    for (first, run) in (0..).step_by(RUN).zip(ids.chunks(RUN)) {
        for (at, &id) in (first as isize..).zip(run) {
            // SAFETY: `at` is within the list, which takes over the reference. No Python code runs while it has empty
            // slots.
            unsafe { ffi::PyList_SetItem(list.as_ptr(), at, to_int(py, id).into_ptr()) };
        }
        prefetch_run(first + RUN);
    }
    Ok(list)
}

/// The ids of a list, if it has nothing but plain integers that can be ids.
pub fn read(list: &Bound<'_, PyList>) -> Option<Vec<u32>> {
    let mut ids = Vec::with_capacity(list.len());
    for at in 0..list.len() as isize {
        let mut overflow = 0;
        // SAFETY: the GIL is held and none of these calls runs Python code, so the list keeps its length and its item.
        let value = unsafe {
            let item = ffi::PyList_GetItem(list.as_ptr(), at);
            if ffi::PyLong_CheckExact(item) == 0 {
                return None;
            }
            ffi::PyLong_AsLongAndOverflow(item, &raw mut overflow)
        };
        // An overflow gives -1.
        ids.push(u32::try_from(value).ok()?);
    }
    Some(ids)
}
