//! A stand-in for tokenizers' `Encoding`. It makes each list when it is asked for, and a real one for anything else.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::call::{Call, Window};
use super::engine::Engine;
use super::given::Given;
use super::settings::{Settings, Stored};
use super::view::{self, Run, View};

#[pyclass(frozen, module = "tok._tok")]
pub struct Row {
    call: Py<Call>,
    input: usize,
    window: Window,
    /// Its methods can change it, so once there is one it answers everything.
    real: OnceLock<Py<PyAny>>,
}

type Field<'py> = PyResult<Bound<'py, PyAny>>;

fn helper<'py>(py: Python<'py>, name: &str) -> Field<'py> {
    py.import("tok.transformers._encoding")?.getattr(name)
}

#[pymethods]
impl Call {
    /// tokenizers' `encode_batch`, unless the stock backend is left to answer.
    #[staticmethod]
    fn encode_batch(
        engine: &Bound<'_, Engine>,
        stock: Py<PyAny>,
        inputs: &Bound<'_, PyAny>,
        stored: Stored,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Option<Vec<Row>>> {
        let Some(given) = Given::of_batch(inputs, is_pretokenized) else { return Ok(None) };
        let settings = Arc::new(Settings::new(stored, is_pretokenized, add_special_tokens));
        let call = Self::new(engine, settings, stock, given)?;
        call.map(|call| Ok(Self::rows(&Bound::new(engine.py(), call)?))).transpose()
    }

    /// A row for each input.
    fn rows(this: &Bound<'_, Self>) -> Vec<Row> {
        this.get().kept.iter().enumerate().map(|(input, kept)| Row::new(this, input, kept.clone())).collect()
    }
}

impl Row {
    fn new(call: &Bound<'_, Call>, input: usize, window: Window) -> Self {
        Self { call: call.clone().unbind(), input, window, real: OnceLock::new() }
    }

    fn view(&self) -> View<'_> {
        View::new(self.call.get(), self.input, &self.window)
    }

    fn field<'py, T: IntoPyObject<'py>>(
        &self,
        py: Python<'py>,
        name: &str,
        make: impl FnOnce(View<'_>) -> PyResult<T>,
    ) -> Field<'py> {
        match self.real.get() {
            Some(real) => real.bind(py).getattr(name),
            None => make(self.view())?.into_bound_py_any(py),
        }
    }

    fn numbers<'py>(&self, py: Python<'py>, name: &str, field: view::Field) -> Field<'py> {
        self.field(py, name, |view| view.list(py, field, &mut Vec::new()))
    }

    fn spelled(&self, py: Python<'_>, sequence: usize, shown: Range<usize>) -> PyResult<Vec<String>> {
        let call = self.call.get();
        let (engine, ids) = (call.engine.get(), call.ids(self.input, sequence));
        if ids[shown.clone()].iter().any(|id| engine.spelled_by_text.contains(id)) {
            let texts = call.given.sequence(self.input, sequence);
            let stock = call.stock.call_method1(py, "spell", (texts, call.settings.is_words))?;
            let (their_ids, tokens): (Vec<u32>, Vec<String>) = stock.extract(py)?;
            // They differ if the backend has changed since the call.
            if let Some(tokens) = tokens.get(shown.clone()).filter(|_| their_ids == ids) {
                return Ok(tokens.to_vec());
            }
        }
        Ok(ids[shown].iter().map(|&id| engine.tokenizer.id_to_token(id).unwrap_or_default()).collect())
    }
}

#[pymethods]
impl Row {
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.numbers(py, "ids", view::Field::Ids)
    }

    #[getter]
    fn type_ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.numbers(py, "type_ids", view::Field::TypeIds)
    }

    #[getter]
    fn attention_mask<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.numbers(py, "attention_mask", view::Field::AttentionMask)
    }

    #[getter]
    fn special_tokens_mask<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.numbers(py, "special_tokens_mask", view::Field::SpecialTokensMask)
    }

    #[getter]
    fn tokens<'py>(&self, py: Python<'py>) -> Field<'py> {
        let token = |run: &Run<'_>| match run {
            Run::Padding(padding, _) => padding.pad_token.clone(),
            Run::Special(slot) | Run::Sequence(slot, ..) => slot.token.clone(),
        };
        self.field(py, "tokens", |view| view.of_sequences(token, |at, shown| self.spelled(py, at, shown)))
    }

    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.field(py, "offsets", |view| view.offset_list(py))
    }

    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        let words = |sequence, shown: Range<usize>| {
            let call = self.call.get();
            let origins = call.origins(self.input, sequence)?;
            // The stock backend counts only the words that it has tokenized.
            let unseen = call.seen(py, self.input, sequence)?.start.min(shown.start);
            let first = if unseen > 0 { origins[unseen].word } else { 0 };
            Ok(origins[shown].iter().map(move |it| Some(it.word - first)))
        };
        self.field(py, "word_ids", |view| view.of_sequences(|_| None, words))
    }

    /// Each sequence whose place the encoding records, with its start and end.
    fn _ranges(&self) -> Vec<(usize, usize, usize)> {
        self.view().ranges()
    }

    #[getter]
    fn sequence_ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.field(py, "sequence_ids", |view| {
            let (mut cells, ranges) = (vec![None; view.len()], view.ranges());
            // A sequence with no recorded place is taken to be everywhere.
            for sequence in 0..view.n_sequences() {
                let place = ranges.iter().find(|it| it.0 == sequence).map_or(0..cells.len(), |it| it.1..it.2);
                cells[place].fill(Some(sequence));
            }
            Ok(cells)
        })
    }

    #[getter]
    fn n_sequences<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.field(py, "n_sequences", |view| Ok(view.n_sequences()))
    }

    #[getter]
    fn overflowing<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.field(py, "overflowing", |_| {
            let call = self.call.bind(py);
            // A row that has itself overflowed has none.
            let is_first = self.window == call.get().kept[self.input];
            let windows = if is_first { call.get().overflowing(py, self.input)? } else { Vec::new() };
            Ok(Vec::from_iter(windows.into_iter().map(|window| Self::new(call, self.input, window))))
        })
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.real.get().map_or_else(|| Ok(self.view().len()), |real| real.bind(py).len())
    }

    /// The real `Encoding` with the same fields.
    fn _real<'py>(this: &Bound<'py, Self>) -> Field<'py> {
        let (py, cell) = (this.py(), &this.get().real);
        if let Some(real) = cell.get() {
            return Ok(real.bind(py).clone());
        }
        let real = helper(py, "realize")?.call1((this,))?.unbind();
        Ok(cell.get_or_init(|| real).bind(py).clone())
    }

    #[getter]
    fn __class__<'py>(&self, py: Python<'py>) -> Field<'py> {
        helper(py, "Encoding")
    }

    fn __getattr__<'py>(this: &Bound<'py, Self>, name: &Bound<'py, PyString>) -> Field<'py> {
        Self::_real(this)?.getattr(name)
    }

    fn __setattr__(
        this: &Bound<'_, Self>,
        name: &Bound<'_, PyString>,
        value: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        Self::_real(this)?.setattr(name, value)
    }

    fn __repr__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyString>> {
        Self::_real(this)?.repr()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Field<'py> {
        let real = Self::_real(this)?;
        (real.get_type(), (), real.call_method0("__getstate__")?).into_bound_py_any(this.py())
    }
}
