//! A stand-in for tokenizers' `Encoding`. It makes each list when it is asked for, and a real one for anything else.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use tok::spec::Trim;

use super::call::{Call, Window};
use super::layout::Slot;
use super::settings::Padding;
use crate::ids;

#[pyclass(frozen, module = "tok._tok")]
pub struct Row {
    call: Arc<Call>,
    item: usize,
    window: Window,
    /// Its methods can change it, so once there is one it answers everything.
    real: OnceLock<Py<PyAny>>,
}

/// A stretch of a row.
enum Run<'a> {
    Padding(&'a Padding, usize),
    Special(&'a Slot),
    /// With the index of the sequence, and its tokens that are shown.
    Sequence(&'a Slot, usize, Range<usize>),
}

impl Run<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Padding(_, count) => *count,
            Self::Special(_) => 1,
            Self::Sequence(.., tokens) => tokens.len(),
        }
    }
}

type Field<'py> = PyResult<Bound<'py, PyAny>>;

fn helper<'py>(py: Python<'py>, name: &str) -> Field<'py> {
    py.import("tok.transformers._encoding")?.getattr(name)
}

impl Row {
    pub(super) fn new(call: Arc<Call>, item: usize, window: Window) -> Self {
        Self { call, item, window, real: OnceLock::new() }
    }

    fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let [before, after] = match &self.call.padding {
            Some((padding, width)) => {
                let length = self.call.unpadded(self.item, &self.window);
                let (before, after) = padding.direction.margins(length, *width);
                [before, after].map(|count| (count > 0).then_some(Run::Padding(padding, count)))
            }
            None => [None, None],
        };
        let body = self.call.slots(self.item, &self.window).iter().map(|slot| match slot.sequence {
            Some(at) => Run::Sequence(slot, at, self.window[at].clone()),
            None => Run::Special(slot),
        });
        before.into_iter().chain(body).chain(after)
    }

    /// A field that `fill` appends to, run by run, and `convert` makes a list of.
    fn field<'py, T>(
        &self,
        py: Python<'py>,
        name: &str,
        mut fill: impl FnMut(Run<'_>, &mut Vec<T>) -> PyResult<()>,
        convert: impl FnOnce(Vec<T>) -> Field<'py>,
    ) -> Field<'py> {
        if let Some(real) = self.real.get() {
            return real.bind(py).getattr(name);
        }
        let mut cells = Vec::with_capacity(self.runs().map(|run| run.len()).sum());
        self.runs().try_for_each(|run| fill(run, &mut cells))?;
        convert(cells)
    }

    /// A field that has one value throughout a run. Python repeats a list faster than we could fill it.
    fn steady<'py>(&self, py: Python<'py>, name: &str, value: impl Fn(&Run<'_>) -> u32) -> Field<'py> {
        let fill = |run: Run<'_>, cells: &mut Vec<(u32, usize)>| {
            match cells.last_mut() {
                Some((last, count)) if *last == value(&run) => *count += run.len(),
                _ => cells.push((value(&run), run.len())),
            }
            Ok(())
        };
        self.field(py, name, fill, |cells| {
            let mut lists =
                cells.into_iter().map(|(value, count)| PyList::new(py, [value])?.as_sequence().repeat(count));
            let first = lists.next().unwrap_or_else(|| Ok(PyList::empty(py).into_sequence()))?;
            lists.try_fold(first, |all, list| all.in_place_concat(&list?)).map(Bound::into_any)
        })
    }

    fn spelled(&self, py: Python<'_>, sequence: usize, shown: Range<usize>) -> PyResult<Vec<String>> {
        let (engine, ids) = (self.call.engine.get(), &self.call.items[self.item].ids[sequence]);
        if ids[shown.clone()].iter().any(|id| engine.spelled_by_text.contains(id)) {
            let stock = self.call.spell.call1(py, (self.call.given[self.item].get(sequence),))?;
            let (their_ids, tokens): (Vec<u32>, Vec<String>) = stock.extract(py)?;
            // They differ if the backend has changed since the call.
            if let Some(tokens) = tokens.get(shown.clone()).filter(|_| their_ids == *ids) {
                return Ok(tokens.to_vec());
            }
        }
        Ok(ids[shown].iter().map(|&id| engine.tokenizer.id_to_token(id).unwrap_or_default()).collect())
    }

    /// tokenizers trims each window as if it started the text, and so leaves one space before its first token.
    fn untrim(&self, sequence: usize, token: usize, offsets: &mut (u32, u32)) -> PyResult<()> {
        let tokenizer = &self.call.engine.get().tokenizer;
        if token == 0 || tokenizer.spec().template.trim_offsets != [Trim::KeepPrefixSpace] {
            return Ok(());
        }
        let name = tokenizer.id_to_token(self.call.items[self.item].ids[sequence][token]).unwrap_or_default();
        let spaces = name.chars().take_while(|&c| c == 'Ġ' || c.is_whitespace()).count();
        if spaces == 1 && self.call.origins(self.item, sequence)?[token - 1].end < offsets.0 {
            offsets.0 -= 1;
            offsets.1 -= u32::from(name.chars().count() == 1);
        }
        Ok(())
    }
}

#[pymethods]
impl Row {
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        let fill = |run: Run<'_>, ids: &mut Vec<u32>| {
            match run {
                Run::Padding(padding, count) => ids.resize(ids.len() + count, padding.pad_id),
                Run::Special(slot) => ids.push(slot.id),
                Run::Sequence(_, at, shown) => {
                    ids.extend_from_slice(&self.call.items[self.item].ids[at][shown])
                }
            }
            Ok(())
        };
        self.field(py, "ids", fill, |ids| ids::to_list(py, &ids).map(Bound::into_any))
    }

    #[getter]
    fn type_ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.steady(py, "type_ids", |run| match run {
            Run::Padding(padding, _) => padding.pad_type_id,
            Run::Special(slot) | Run::Sequence(slot, ..) => slot.type_id,
        })
    }

    #[getter]
    fn attention_mask<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.steady(py, "attention_mask", |run| u32::from(!matches!(run, Run::Padding(..))))
    }

    #[getter]
    fn special_tokens_mask<'py>(&self, py: Python<'py>) -> Field<'py> {
        self.steady(py, "special_tokens_mask", |run| u32::from(!matches!(run, Run::Sequence(..))))
    }

    #[getter]
    fn tokens<'py>(&self, py: Python<'py>) -> Field<'py> {
        let fill = |run: Run<'_>, tokens: &mut Vec<String>| {
            match run {
                Run::Padding(padding, count) => {
                    tokens.resize(tokens.len() + count, padding.pad_token.clone())
                }
                Run::Special(slot) => tokens.push(slot.token.clone()),
                Run::Sequence(_, at, shown) => tokens.extend(self.spelled(py, at, shown)?),
            }
            Ok(())
        };
        self.field(py, "tokens", fill, |tokens| tokens.into_bound_py_any(py))
    }

    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> Field<'py> {
        let fill = |run: Run<'_>, offsets: &mut Vec<(u32, u32)>| {
            let first = offsets.len();
            let Run::Sequence(_, at, shown) = run else {
                offsets.resize(first + run.len(), (0, 0));
                return Ok(());
            };
            offsets
                .extend(self.call.origins(self.item, at)?[shown.clone()].iter().map(|it| (it.start, it.end)));
            offsets.get_mut(first).map_or(Ok(()), |offsets| self.untrim(at, shown.start, offsets))
        };
        self.field(py, "offsets", fill, |offsets| {
            let pairs =
                offsets.into_iter().map(|(start, end)| (ids::to_int(py, start), ids::to_int(py, end)));
            PyList::new(py, pairs).map(Bound::into_any)
        })
    }

    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        let fill = |run: Run<'_>, words: &mut Vec<Option<u32>>| {
            match run {
                Run::Sequence(_, at, shown) => {
                    words.extend(self.call.origins(self.item, at)?[shown].iter().map(|it| Some(it.word)));
                }
                _ => words.resize(words.len() + run.len(), None),
            }
            Ok(())
        };
        self.field(py, "word_ids", fill, |words| words.into_bound_py_any(py))
    }

    /// Each sequence whose place the encoding records, with its start and end.
    fn _ranges(&self) -> Vec<(usize, usize, usize)> {
        let (mut ranges, mut start) = (Vec::new(), 0);
        for run in self.runs() {
            if let Run::Sequence(Slot { has_range: true, .. }, at, _) = run {
                ranges.push((at, start, start + run.len()));
            }
            start += run.len();
        }
        ranges
    }

    #[getter]
    fn sequence_ids<'py>(&self, py: Python<'py>) -> Field<'py> {
        let fill = |run: Run<'_>, cells: &mut Vec<Option<usize>>| {
            cells.resize(cells.len() + run.len(), None);
            Ok(())
        };
        self.field(py, "sequence_ids", fill, |mut cells| {
            let ranges = self._ranges();
            // A sequence with no recorded place is taken to be everywhere.
            for sequence in 0..ranges.len().max(1) {
                let place = ranges.iter().find(|it| it.0 == sequence).map_or(0..cells.len(), |it| it.1..it.2);
                cells[place].fill(Some(sequence));
            }
            cells.into_bound_py_any(py)
        })
    }

    #[getter]
    fn n_sequences<'py>(&self, py: Python<'py>) -> Field<'py> {
        match self.real.get() {
            Some(real) => real.bind(py).getattr("n_sequences"),
            None => self._ranges().len().max(1).into_bound_py_any(py),
        }
    }

    #[getter]
    fn overflowing<'py>(&self, py: Python<'py>) -> Field<'py> {
        if let Some(real) = self.real.get() {
            return real.bind(py).getattr("overflowing");
        }
        let item = &self.call.items[self.item];
        // A row that has itself overflowed has none.
        let all = item.overflowing().take_while(|_| self.window == item.kept);
        Vec::from_iter(all.map(|it| Self::new(self.call.clone(), self.item, it))).into_bound_py_any(py)
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.real.get().map_or_else(|| Ok(self.runs().map(|run| run.len()).sum()), |real| real.bind(py).len())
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
