//! Between the crate's examples and the dataclass `tok.mutators.Example`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tok::mutators::{Episode, Example, Fields, Format, Reader, Value, Writer};

use crate::convert::{Text, class, from_json, iterate, to_json};
use crate::error::{invalid, of_mutators};

/// What an example carries that Python doesn't see, such as tool calls and its conversation's fields.
///
/// Stored pickles know it by its Python name.
#[pyclass(frozen, module = "tok._tok", name = "Origin")]
pub struct Carried(Example);

#[pymethods]
impl Carried {
    #[new]
    fn new(record: &str) -> PyResult<Self> {
        Ok(Self(read_record(record)?.into_iter().next().unwrap_or_default()))
    }

    /// Those parts are private to the crate, so they travel as a conversation of one turn.
    fn __getnewargs__(&self) -> (String,) {
        let mut carrier = self.0.clone().label("-");
        carrier.text = "-".into();
        (write_record(&[carrier]),)
    }
}

fn read_record(record: &str) -> PyResult<Episode> {
    let first = Reader::new("the messages", record.as_bytes()).expecting(Format::OpenAi).next();
    first.unwrap_or(Ok(Episode::new())).map_err(of_mutators)
}

fn write_record(episode: &[Example]) -> String {
    let mut record = Vec::new();
    Writer::new(Format::OpenAi).write(episode, &mut record);
    String::from_utf8_lossy(&record).into_owned()
}

/// An episode from a list of OpenAI's messages, or from an object with the key `messages`.
#[pyfunction]
pub fn from_messages<'py>(messages: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let json = to_json(messages)?;
    let record =
        if json.starts_with('{') { json.to_string() } else { format!("{{\"messages\": {}}}", &*json) };
    episode_to(messages.py(), read_record(&record)?)
}

/// An episode as a list of OpenAI's messages.
#[pyfunction]
pub fn to_messages<'py>(episode: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    from_json(episode.py(), &write_record(&episode_from(episode)?))?.get_item("messages")
}

pub fn episode_to(py: Python<'_>, episode: Episode) -> PyResult<Vec<Bound<'_, PyAny>>> {
    episode.into_iter().map(|example| example_to(py, example)).collect()
}

pub fn episode_from(episode: &Bound<'_, PyAny>) -> PyResult<Episode> {
    iterate(episode)?.map(|example| example_from(&example?)).collect()
}

pub fn example_to(py: Python<'_>, mut example: Example) -> PyResult<Bound<'_, PyAny>> {
    use std::mem::take;
    let fields = PyDict::new(py);
    for (key, value) in take(&mut example.fields).iter() {
        match value.as_json() {
            Some(json) => fields.set_item(key, from_json(py, json)?)?,
            None => fields.set_item(key, value.as_str())?,
        }
    }
    let (text, labels, candidates) =
        (take(&mut example.text), take(&mut example.labels), take(&mut example.candidates));
    let system = example.system().map(str::to_owned);
    class(py, "Example")?.call1((text, labels, candidates, fields, system, Carried(example)))
}

pub fn example_from(given: &Bound<'_, PyAny>) -> PyResult<Example> {
    if !given.is_instance(&class(given.py(), "Example")?)? {
        let message = format!("expected a tok.mutators.Example, and not {}", given.get_type().name()?);
        return Err(pyo3::exceptions::PyTypeError::new_err(message));
    }
    let strings = |name| -> PyResult<_> {
        iterate(&given.getattr(name)?)?.map(|text| Ok(text?.extract::<Text>()?.to_string())).collect()
    };
    let origin: Option<Bound<'_, Carried>> = given.getattr("_origin")?.extract()?;
    let mut example = origin.map(|origin| origin.get().0.clone()).unwrap_or_default();
    example.text = given.getattr("text")?.extract::<Text>()?.to_string();
    (example.labels, example.candidates) = (strings("labels")?, strings("candidates")?);
    example.fields = fields_from(&given.getattr("fields")?.cast_into::<PyDict>()?.copy()?)?;
    match given.getattr("system")?.extract::<Option<Text>>()?.as_deref() {
        system if system == example.system() => {}
        Some(system) => example.set_system(system),
        None => return Err(invalid("a system prompt can be replaced, but only a new Example has none")),
    }
    Ok(example)
}

fn fields_from(given: &Bound<'_, PyDict>) -> PyResult<Fields> {
    let mut fields = Fields::default();
    for (key, value) in given {
        let key = key.extract::<Text>()?;
        let value = match value.is_instance_of::<PyString>() {
            true => Some(Value::from(&*value.extract::<Text>()?)),
            false => Value::from_json(&to_json(&value)?),
        };
        fields.set(&key, value.ok_or_else(|| invalid(format!("the field {:?} isn't JSON", &*key)))?);
    }
    Ok(fields)
}
