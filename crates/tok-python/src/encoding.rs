//! What stands behind a `tok.Encoding`, whose fields are converted only when they are read.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{choose, class};
use crate::ids;

#[pyclass(frozen, module = "tok._tok")]
pub struct Fields {
    tokenizer: tok::Tokenizer,
    encoding: tok::Encoding,
    /// In characters.
    offsets: Vec<std::ops::Range<usize>>,
}

#[derive(Clone, Copy)]
enum Field {
    Ids,
    Offsets,
    WordIndices,
    TextIndices,
    TypeIds,
}

const NUMERIC: [(&str, Field); 5] = [
    ("ids", Field::Ids),
    ("offsets", Field::Offsets),
    ("word_indices", Field::WordIndices),
    ("text_indices", Field::TextIndices),
    ("type_ids", Field::TypeIds),
];

impl Fields {
    /// `texts` is what was encoded. Without them, offsets stay in bytes.
    pub fn new(tokenizer: &tok::Tokenizer, encoding: tok::Encoding, texts: &[&str]) -> Self {
        Self { tokenizer: tokenizer.clone(), offsets: encoding.char_offsets(texts), encoding }
    }

    pub fn into_encoding(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        class(py, "lazy_encoding")?.call1((self,))
    }
}

#[pymethods]
impl Fields {
    fn __len__(&self) -> usize {
        self.encoding.len()
    }

    fn list<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let Self { tokenizer, encoding, offsets } = self;
        if name == "tokens" {
            let tokens = encoding.ids().iter().map(|&id| tokenizer.id_to_token(id).unwrap_or_default());
            return Vec::from_iter(tokens).into_bound_py_any(py);
        }
        match choose("the field", name, NUMERIC)? {
            Field::Ids => ids::to_list(py, encoding.ids()).map(Bound::into_any),
            Field::Offsets => {
                Vec::from_iter(offsets.iter().map(|it| (it.start, it.end))).into_bound_py_any(py)
            }
            Field::WordIndices => encoding.word_indices().into_bound_py_any(py),
            Field::TextIndices => encoding.text_indices().into_bound_py_any(py),
            Field::TypeIds => encoding.type_ids().into_bound_py_any(py),
        }
    }

    fn array<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let Self { encoding, offsets, .. } = self;
        let indices =
            |all: Vec<Option<usize>>| all.into_iter().map(|it| it.map_or(-1, |it| it as i64)).collect();
        let cells: Vec<i64> = match choose("the field", name, NUMERIC)? {
            Field::Offsets => {
                let cells = Vec::from_iter(offsets.iter().map(|it| [it.start as i64, it.end as i64]));
                return PyArray1::from_vec(py, cells.into_flattened())
                    .reshape([offsets.len(), 2])
                    .map(Bound::into_any);
            }
            Field::Ids => encoding.ids().iter().map(|&id| id.into()).collect(),
            Field::WordIndices => indices(encoding.word_indices()),
            Field::TextIndices => indices(encoding.text_indices()),
            Field::TypeIds => encoding.type_ids().into_iter().map(i64::from).collect(),
        };
        Ok(PyArray1::from_vec(py, cells).into_any())
    }
}
