//! `tok.Chat`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rayon::prelude::*;
use tok::batch::Padding;
use tok::chat::{self, ChatOptions, Dialogue};

use crate::convert::{Text, Threads, class, iterate, side, to_json};
use crate::error::{invalid, warn};
use crate::tokenizer::Tokenizer;
use crate::window::Window;
use crate::{example, work};

/// A tokenizer with its chat template.
#[pyclass(frozen, module = "tok")]
pub struct Chat {
    chat: Arc<chat::Chat>,
    arguments: ((Py<Tokenizer>,), Keywords),
}

#[derive(IntoPyObjectRef)]
struct Keywords {
    template: Option<String>,
    template_name: Option<String>,
    generation_prompt: bool,
    variables: Option<Py<PyDict>>,
    markers: Option<Vec<u32>>,
}

/// Messages, an object that holds them, or an episode.
fn dialogue(given: &Bound<'_, PyAny>) -> PyResult<Dialogue> {
    let example = class(given.py(), "Example")?;
    let dialogue = match given.get_item(0).is_ok_and(|first| first.is_instance(&example).unwrap_or(false)) {
        true => Dialogue::from_episode(&example::episode_from(given)?),
        false => Dialogue::from_json(&to_json(given)?),
    };
    dialogue.map_err(invalid)
}

#[pymethods]
impl Chat {
    #[new]
    #[pyo3(signature = (
        tokenizer, *, template=None, template_name=None, generation_prompt=false, variables=None, markers=None,
    ))]
    fn new(
        tokenizer: Py<Tokenizer>,
        template: Option<Text>,
        template_name: Option<String>,
        generation_prompt: bool,
        variables: Option<Bound<'_, PyDict>>,
        markers: Option<Vec<u32>>,
    ) -> PyResult<Self> {
        let template = template.as_deref().map(str::to_owned);
        let mut options = ChatOptions::new().generation_prompt(generation_prompt);
        options = template.iter().fold(options, ChatOptions::template);
        options = template_name.iter().fold(options, ChatOptions::template_name);
        options = options.markers(markers.iter().flatten().copied());
        // A copy, so that a pickle has the values that were compiled in.
        let variables = variables.map(|variables| variables.copy()).transpose()?;
        for (name, value) in variables.iter().flatten() {
            options = options.variable(&*name.extract::<Text>()?, &*to_json(&value)?);
        }
        let chat = Arc::new(chat::Chat::new(&tokenizer.get().0, options).map_err(invalid)?);
        let variables = variables.map(Bound::unbind);
        let keywords = Keywords { template, template_name, generation_prompt, variables, markers };
        Ok(Self { chat, arguments: ((tokenizer,), keywords) })
    }

    /// The dialogue as text. Encoding that would trust the messages: for ids, call `encode`.
    fn render(&self, dialogue: &Bound<'_, PyAny>) -> PyResult<String> {
        let (py, dialogue) = (dialogue.py(), self::dialogue(dialogue)?);
        work::detached(py, || self.chat.render(&dialogue).map_err(invalid))
    }

    /// The dialogue's ids, of which no control token comes from a message, and its assistant mask.
    fn encode<'py>(&self, dialogue: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, dialogue) = (dialogue.py(), self::dialogue(dialogue)?);
        let encoded = work::detached(py, || self.chat.encode(&dialogue).map_err(invalid))?;
        class(py, "Encoded")?.call1((encoded.ids(), encoded.assistant_mask()))
    }

    /// Many dialogues as one rectangle, with its assistant mask.
    #[pyo3(signature = (dialogues, *, pad_id, pad_side="right", max_length=None, truncate_side="right", threads=None))]
    fn encode_batch<'py>(
        &self,
        dialogues: &Bound<'py, PyAny>,
        pad_id: u32,
        pad_side: &str,
        max_length: Option<usize>,
        truncate_side: &str,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, chat) = (dialogues.py(), self.chat.clone());
        let padding = Padding::new(pad_id).side(side("pad_side", pad_side)?);
        let (end, max_length) = (side("truncate_side", truncate_side)?, max_length.unwrap_or(usize::MAX));
        let dialogues: Vec<_> =
            iterate(dialogues)?.map(|given| dialogue(&given?)).collect::<PyResult<_>>()?;
        let (window, emptied) = work::run(py, threads, usize::MAX, dialogues, move |dialogues, stop| {
            let encode = |(index, dialogue)| {
                stop.check()?;
                let mut row =
                    chat.encode(dialogue).map_err(|error| invalid(format!("dialogue {index}: {error}")))?;
                let loses_answer = row.would_lose_answer(max_length, end);
                row.truncate(max_length, end);
                Ok((row, loses_answer))
            };
            // Collected in two steps, so that the error is always the first dialogue's.
            let rows: Vec<PyResult<_>> = dialogues.par_iter().enumerate().map(encode).collect();
            let rows = rows.into_iter().collect::<PyResult<Vec<_>>>()?;
            let window = chat::pad(rows.iter().map(|(row, _)| row), &padding).map_err(invalid)?;
            Ok((window, rows.iter().filter(|(_, loses_answer)| *loses_answer).count()))
        })?;
        if emptied > 0 {
            warn(py, &format!("max_length left no token of the assistant's (dialogues: {emptied})"))?;
        }
        let rows = (0..window.batch.rows as i64).collect();
        let cells = vec![("assistant_mask", window.assistant_mask)];
        Window { batch: window.batch, rows, cells, ..Window::default() }.into_python(py, true)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.arguments.0, &self.arguments.1).into_pyobject(py)
    }
}
