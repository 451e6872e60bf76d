//! transformers' `__call__` and `encode` with one set of keywords, from the texts to the result.

use std::sync::Arc;

use numpy::PyArray;
use numpy::ndarray::ArrayD;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyRange, PyString};

use super::call::Call;
use super::engine::Engine;
use super::given::Given;
use super::settings::{Settings, Stored};
use super::view::{Field, View};
use crate::convert::choose;
use crate::error::invalid;

type Value<'py> = PyResult<Bound<'py, PyAny>>;

/// python/tok/transformers/_plans.py learns what these are.
#[pyclass(frozen, module = "tok._tok")]
pub struct Form {
    settings: Arc<Settings>,
    /// The keys of the result, each with its field, or `None` for the offsets.
    keys: Vec<(Py<PyString>, Option<Field>)>,
    /// Makes an empty `BatchEncoding`. Without it, the result is the first key's value alone.
    new_batch: Option<Py<PyAny>>,
    is_arrays: bool,
    /// Makes a tensor of an array.
    as_tensor: Option<Py<PyAny>>,
    /// transformers warns of a row that is longer.
    longest: usize,
}

#[pymethods]
impl Form {
    #[new]
    fn new(
        stored: Stored,
        is_words: bool,
        add_special_tokens: bool,
        keys: Vec<Bound<'_, PyString>>,
        new_batch: Option<Py<PyAny>>,
        is_arrays: bool,
        as_tensor: Option<Py<PyAny>>,
        longest: usize,
    ) -> PyResult<Self> {
        let fields = [
            ("input_ids", Some(Field::Ids)),
            ("token_type_ids", Some(Field::TypeIds)),
            ("attention_mask", Some(Field::AttentionMask)),
            ("special_tokens_mask", Some(Field::SpecialTokensMask)),
            ("offset_mapping", None),
        ];
        let with_field =
            |key: &Bound<'_, PyString>| Ok((key.clone().unbind(), choose("a key", key.to_str()?, fields)?));
        let keys = keys.iter().map(with_field).collect::<PyResult<_>>()?;
        let settings = Arc::new(Settings::new(stored, is_words, add_special_tokens));
        Ok(Self { settings, keys, new_batch, is_arrays, as_tensor, longest })
    }

    /// The result, or `None` if transformers is left to answer.
    fn answer<'py>(
        &self,
        engine: &Bound<'py, Engine>,
        stock: Py<PyAny>,
        tokenizer: &Bound<'py, PyAny>,
        text: &Bound<'py, PyAny>,
        pair: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = engine.py();
        let Some((given, is_batch)) = Given::of_call(text, pair, self.settings.is_words) else {
            return Ok(None);
        };
        // The versions of transformers differ in what `encode` makes of a batch.
        if is_batch && self.new_batch.is_none() {
            return Ok(None);
        }
        let Some(call) = Call::new(engine, self.settings.clone(), stock, given)? else { return Ok(None) };
        let (one, all);
        let rows: &[View<'_>] = if is_batch {
            all = Vec::from_iter(call.kept.iter().enumerate().map(|(at, kept)| View::new(&call, at, kept)));
            &all
        } else {
            one = [View::new(&call, 0, &call.kept[0])];
            &one
        };
        if self.is_arrays && (rows[0].len() == 0 || rows.iter().any(|row| row.len() != rows[0].len())) {
            return Ok(None);
        }
        if let Some(row) = rows.iter().find(|row| row.len() > self.longest) {
            let ids = PyRange::new(py, 0, row.len() as isize)?;
            tokenizer.call_method1("_eventual_warn_about_too_long_sequence", (ids, py.None(), true))?;
        }

        let mut cells = Vec::new();
        let mut value = |field| self.value(py, rows, is_batch, field, &mut cells);
        let Some(new_batch) = &self.new_batch else { return value(Some(Field::Ids)).map(Some) };
        let (data, batch) = (PyDict::new(py), new_batch.bind(py).call0()?);
        self.keys.iter().try_for_each(|(key, field)| data.set_item(key, value(*field)?))?;
        batch.setattr(intern!(py, "data"), data)?;
        batch.setattr(intern!(py, "_n_sequences"), rows[0].n_sequences())?;
        batch.setattr(intern!(py, "_call"), call)?;
        Ok(Some(batch))
    }
}

impl Form {
    fn value<'py>(
        &self,
        py: Python<'py>,
        rows: &[View<'_>],
        is_batch: bool,
        field: Option<Field>,
        cells: &mut Vec<u32>,
    ) -> Value<'py> {
        if self.is_arrays {
            let array = array(py, rows, field)?;
            return match &self.as_tensor {
                Some(as_tensor) => as_tensor.bind(py).call1((array,)),
                None => Ok(array),
            };
        }
        let mut list = |row: &View<'_>| match field {
            Some(field) => row.list(py, field, cells),
            None => row.offset_list(py),
        };
        match is_batch {
            true => {
                PyList::new(py, rows.iter().map(list).collect::<PyResult<Vec<_>>>()?).map(Bound::into_any)
            }
            false => list(&rows[0]),
        }
    }
}

/// A field of rows that are equally long. The array takes over the buffer.
fn array<'py>(py: Python<'py>, rows: &[View<'_>], field: Option<Field>) -> Value<'py> {
    let shape = &[rows.len(), rows[0].len(), 2][..if field.is_some() { 2 } else { 3 }];
    let mut cells = Vec::<i64>::new();
    cells.try_reserve_exact(shape.iter().product()).map_err(invalid)?;
    if let Some(field) = field {
        cells.resize(shape[0] * shape[1], rows[0].blank(field).into());
        rows.iter().zip(cells.chunks_mut(shape[1])).for_each(|(row, cells)| row.write(field, cells));
    } else {
        for row in rows {
            cells.extend(row.offsets()?.into_flattened().into_iter().map(i64::from));
        }
    }
    Ok(PyArray::from_owned_array(py, ArrayD::from_shape_vec(shape, cells).map_err(invalid)?).into_any())
}
