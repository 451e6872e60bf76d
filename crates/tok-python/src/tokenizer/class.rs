//! The class alone, which the objects that its methods return can hold.

use pyo3::prelude::*;

/// Turns text into ids and back. It never changes, so threads can share it.
#[pyclass(frozen, module = "tok")]
pub struct Tokenizer(pub tok::Tokenizer);
