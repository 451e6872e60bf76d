//! Arrow's capsules, and numpy's memory as an Arrow buffer.

#![allow(unsafe_code)]

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::{Buffer, ScalarBuffer};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::invalid;

/// A schema and an array.
pub type Capsules<'py> = (Bound<'py, PyCapsule>, Bound<'py, PyCapsule>);

/// Takes over what `__arrow_c_array__` gave.
pub fn import_array((schema, array): &Capsules<'_>) -> PyResult<ArrayRef> {
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: by Arrow's protocol a capsule of this name holds an array, which its consumer may move out.
    let array = unsafe { FFI_ArrowArray::from_raw(array.as_ptr()) };
    if array.is_released() {
        return Err(invalid("the Arrow array has been read before"));
    }
    // SAFETY: by the same protocol the other capsule holds that array's schema, and it outlives this call.
    unsafe { from_ffi(array, schema.as_ref()) }.map(make_array).map_err(invalid)
}

/// Takes over what `__arrow_c_stream__` gave.
pub fn import_stream(stream: &Bound<'_, PyCapsule>) -> PyResult<ArrayStreamReader> {
    let stream = stream.pointer_checked(Some(c"arrow_array_stream"))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: by Arrow's protocol a capsule of this name holds a stream, which its consumer may move out.
    unsafe { ArrayStreamReader::from_raw(stream.as_ptr()) }.map_err(invalid)
}

pub fn export<'py>(py: Python<'py>, array: &dyn Array) -> PyResult<Capsules<'py>> {
    let (array, schema) = to_ffi(&array.to_data()).map_err(invalid)?;
    Ok((
        PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
        PyCapsule::new_with_value(py, array, c"arrow_array")?,
    ))
}

/// The memory of an array, without a copy.
pub fn share(ids: &PyReadonlyArray1<'_, u32>) -> PyResult<ScalarBuffer<u32>> {
    let (cells, owner) = (ids.as_slice()?, AssertUnwindSafe(ids.as_any().clone().unbind()));
    // SAFETY: the buffer holds a reference to the array, and numpy neither frees nor resizes an array that has one.
    let buffer = unsafe {
        Buffer::from_custom_allocation(NonNull::from(cells).cast(), size_of_val(cells), Arc::new(owner))
    };
    Ok(buffer.into())
}
