//! A stand-in for tokenizers' `DecodeStream`. It gives the same pieces at the same steps, which `tok.DecodeStream` doesn't.

use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::engine::Engine;

/// It keeps the ids of the last piece that it gave, and finds the next as what more ids add to that one's text.
#[pyclass(module = "tok._tok")]
pub struct Stream {
    skip_special_tokens: bool,
    /// Those of the last piece, and then those that have given nothing yet.
    ids: Vec<u32>,
    /// How many of them are the last piece's, and what they decode to on their own.
    given: (usize, String),
    has_begun: bool,
    /// The stock stream, which takes over if the first step is not with an accelerated tokenizer.
    stock: Option<Py<PyAny>>,
}

#[derive(FromPyObject)]
enum Step {
    One(u32),
    Several(Vec<u32>),
}

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (ids=None, skip_special_tokens=false))]
    fn new(ids: Option<Vec<u32>>, skip_special_tokens: Option<bool>) -> Self {
        let (ids, skip_special_tokens) = (ids.unwrap_or_default(), skip_special_tokens.unwrap_or(false));
        Self { skip_special_tokens, ids, given: Default::default(), has_begun: false, stock: None }
    }

    /// The text that an id or a list of them adds, or `None` while there is no whole character.
    fn step<'py>(
        &mut self,
        tokenizer: &Bound<'py, PyAny>,
        id: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = tokenizer.py();
        let engine = if self.stock.is_none() { engine_of(tokenizer)? } else { None };
        if !std::mem::replace(&mut self.has_begun, true) && engine.is_none() {
            self.stock = Some(self.new_stock(py)?.unbind());
        }
        if let Some(stock) = &self.stock {
            return stock.bind(py).call_method1(intern!(py, "step"), (tokenizer, id));
        }
        let Ok(step) = id.extract() else {
            // The stock stream has the error to raise.
            return self.new_stock(py)?.call_method1("step", (tokenizer, id));
        };
        let decoder = Decoder { tokenizer, engine, skip_special_tokens: self.skip_special_tokens };
        Ok(self.advance(&decoder, step)?.map_or_else(|| py.None().into_bound(py), Bound::into_any))
    }

    fn __copy__(&self, py: Python<'_>) -> PyResult<Self> {
        let stock = self.stock.as_ref().map(|stock| stock.call_method0(py, "__copy__")).transpose()?;
        Ok(Self { ids: self.ids.clone(), given: self.given.clone(), stock, ..*self })
    }

    fn __deepcopy__(&self, memo: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.__copy__(memo.py())
    }
}

impl Stream {
    fn new_stock<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("tok.transformers._hooks")?
            .call_method1("stock_stream", (&self.ids, self.skip_special_tokens))
    }

    fn advance<'py>(
        &mut self,
        decoder: &Decoder<'_, 'py>,
        step: Step,
    ) -> PyResult<Option<Bound<'py, PyString>>> {
        // A prompt counts as given, once it has some text and no unfinished character.
        if self.given.1.is_empty()
            && !self.ids.is_empty()
            && let Some(text) = decoder.finished(&self.ids)?
        {
            self.given = (self.ids.len(), text);
        }
        match step {
            Step::One(id) => self.ids.push(id),
            Step::Several(ids) => self.ids.extend(ids),
        }
        let (count, before) = &self.given;
        let Some(text) = decoder.finished(&self.ids)?.filter(|text| text.len() > before.len()) else {
            return Ok(None);
        };
        let Some(piece) = text.strip_prefix(before) else {
            // vLLM knows this error by its words.
            let id = self.ids.last().unwrap_or(&0);
            return Err(PyException::new_err(format!(
                "Invalid prefix encountered while decoding stream. Token ID: {id}, Expected prefix: '{before}', \
                 Actual string: '{text}'"
            )));
        };
        self.ids.drain(..count);
        self.given = (self.ids.len(), decoder.text(&self.ids, decoder.own(&self.ids))?);
        Ok(Some(PyString::new(decoder.tokenizer.py(), piece)))
    }
}

/// The engine of a backend that runs on tok.
fn engine_of<'py>(tokenizer: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, Engine>>> {
    let py = tokenizer.py();
    let Some(shared) = tokenizer.getattr_opt(intern!(py, "_shared"))? else { return Ok(None) };
    match shared.getattr(intern!(py, "engine"))?.cast_into() {
        Ok(engine) => Ok(Some(engine)),
        Err(_) => Ok(shared.call_method0("refresh")?.cast_into().ok()),
    }
}

struct Decoder<'a, 'py> {
    tokenizer: &'a Bound<'py, PyAny>,
    engine: Option<Bound<'py, Engine>>,
    skip_special_tokens: bool,
}

impl Decoder<'_, '_> {
    fn own(&self, ids: &[u32]) -> Option<String> {
        self.engine.as_ref()?.get().own_text(ids, self.skip_special_tokens)
    }

    /// The stock backend's text, which is mostly tok's `own`.
    fn text(&self, ids: &[u32], own: Option<String>) -> PyResult<String> {
        match own.filter(|text| self.engine.as_ref().is_some_and(|engine| engine.get().is_sure_of(text))) {
            Some(text) => Ok(text),
            None => self.tokenizer.call_method1("decode", (ids, self.skip_special_tokens))?.extract(),
        }
    }

    /// The text, unless it ends inside a character.
    fn finished(&self, ids: &[u32]) -> PyResult<Option<String>> {
        let is_open = |text: &String| text.ends_with(char::REPLACEMENT_CHARACTER);
        match self.own(ids) {
            Some(own) if is_open(&own) => Ok(None),
            own => Ok(Some(self.text(ids, own)?).filter(|text| !is_open(text))),
        }
    }
}
