//! `tok.Normalizer`.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tok::normalize::{self, Form};

use crate::convert::{Text, choose};
use crate::error::invalid;
use crate::tokenizer::Tokenizer;
use crate::work;

/// Rewrites text, and can tell where each character of the result came from.
#[pyclass(frozen, module = "tok")]
pub struct Normalizer {
    normalizer: normalize::Normalizer,
    source: Source,
}

enum Source {
    Arguments((Option<String>, bool, bool, bool)),
    Tokenizer(Py<Tokenizer>),
}

impl Normalizer {
    pub fn of(tokenizer: Py<Tokenizer>) -> Self {
        Self { normalizer: tokenizer.get().0.normalizer().clone(), source: Source::Tokenizer(tokenizer) }
    }
}

#[pymethods]
impl Normalizer {
    #[new]
    #[pyo3(signature = (form=None, lowercase=false, strip_accents=false, collapse_whitespace=false))]
    fn new(
        form: Option<String>,
        lowercase: bool,
        strip_accents: bool,
        collapse_whitespace: bool,
    ) -> PyResult<Self> {
        let forms = [("nfc", Form::Nfc), ("nfd", Form::Nfd), ("nfkc", Form::Nfkc), ("nfkd", Form::Nfkd)];
        let chosen = form.as_ref().map(|form| choose("form", &form.to_lowercase(), forms)).transpose()?;
        let steps = [
            lowercase.then(normalize::Normalizer::lowercase),
            strip_accents.then(normalize::Normalizer::strip_accents),
            collapse_whitespace.then(normalize::Normalizer::collapse_whitespace),
        ];
        let normalizer = normalize::Normalizer::within_form(chosen, steps.into_iter().flatten());
        Ok(Self {
            normalizer,
            source: Source::Arguments((form, lowercase, strip_accents, collapse_whitespace)),
        })
    }

    /// The rewritten text.
    fn normalize(&self, py: Python<'_>, text: Text) -> PyResult<String> {
        let normalizer = self.normalizer.clone();
        work::run(py, None, text.len(), text, move |text, _| {
            normalizer.normalize(text).map(String::from).map_err(invalid)
        })
    }

    /// The rewritten text, and for each of its characters the start and end of those that it came from.
    fn normalize_mapped<'py>(
        &self,
        py: Python<'py>,
        text: Text,
    ) -> PyResult<(String, Bound<'py, PyArray2<i64>>)> {
        let normalizer = self.normalizer.clone();
        let (text, sources) = work::run(py, None, text.len(), text, move |source, _| {
            let (text, map) = normalizer.normalize_mapped(source).map_err(invalid)?;
            let mut chars_before = tok::Encoding::chars_before(source);
            let ranges = text.char_indices().map(|(at, c)| map.to_source(at..at + c.len_utf8()));
            let sources =
                Vec::from_iter(ranges.map(|it| [it.start, it.end].map(|at| chars_before(at) as i64)));
            Ok((text.into_owned(), sources))
        })?;
        let shape = [sources.len(), 2];
        Ok((text, PyArray1::from_vec(py, sources.into_flattened()).reshape(shape)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.source {
            Source::Arguments(arguments) => (py.get_type::<Self>(), arguments).into_bound_py_any(py),
            Source::Tokenizer(of) => {
                (py.import("builtins")?.getattr("getattr")?, (of, "normalizer")).into_bound_py_any(py)
            }
        }
    }
}
