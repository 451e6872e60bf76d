//! `tok.Chat`.

mod given;
mod parser;
mod plain;
mod rollout;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList};
use rayon::prelude::*;
use tok::batch::{Packing, Side};
use tok::chat::{self, ChatOptions, Dialogue, Encoded, Prompt, PromptOptions, Tally};

use self::given::{Given, helper};
pub use self::parser::Parser;
pub use self::rollout::Rollout;
use self::wording::{explain, spelled, warn_of};
use crate::convert::{Text, Threads, class, each, from_json, side, to_json};
use crate::error::{invalid, warn};
use crate::ids::{self, Id, Ids};
use crate::pack_rows::IGNORED;
use crate::tokenizer::Tokenizer;
use crate::window::Window;
use crate::{pack_rows, work};

/// A tokenizer with its chat template.
#[pyclass(frozen, module = "tok")]
pub struct Chat {
    /// Work that may outlast its call holds it too.
    chat: Arc<chat::Chat>,
    arguments: ((Py<Tokenizer>,), Keywords),
}

#[derive(IntoPyObjectRef)]
struct Keywords {
    template: Option<String>,
    template_name: Option<String>,
    response_template: Option<Py<PyAny>>,
    generation_prompt: bool,
    continue_final_message: Continued,
    variables: Option<Py<PyDict>>,
    join_parts: bool,
    as_given: bool,
    each_turn: bool,
    last_turn: bool,
    allowed_special: Option<Vec<String>>,
    markers: Option<Vec<u32>>,
    fuel: Option<u64>,
}

/// Whether to end inside the last message, or inside which of its fields.
#[derive(FromPyObject, IntoPyObjectRef)]
enum Continued {
    #[pyo3(annotation = "bool")]
    Content(bool),
    #[pyo3(annotation = "str")]
    Field(String),
}

impl Keywords {
    fn options(&self, py: Python<'_>) -> PyResult<ChatOptions> {
        let allowed = || self.allowed_special.iter().flatten();
        let mut options = ChatOptions::new()
            .generation_prompt(self.generation_prompt)
            .join_parts(self.join_parts)
            .as_given(self.as_given)
            .each_turn(self.each_turn)
            .last_turn(self.last_turn)
            .allow_all_special(allowed().any(|token| token == "all"))
            .allowed_special(allowed().filter(|token| *token != "all"))
            .markers(self.markers.iter().flatten().copied());
        options = self.template.iter().fold(options, ChatOptions::template);
        options = self.template_name.iter().fold(options, ChatOptions::template_name);
        options = self.fuel.into_iter().fold(options, ChatOptions::fuel);
        if let Some(template) = &self.response_template {
            options = options.response_template(&*to_json(template.bind(py))?);
        }
        for (name, value) in self.variables.iter().flat_map(|variables| variables.bind(py)) {
            options = options.variable(&*name.extract::<Text>()?, &*to_json(&value)?);
        }
        Ok(match &self.continue_final_message {
            Continued::Content(continued) => options.continue_final_message(*continued),
            Continued::Field(field) => options.continue_final_field(field),
        })
    }
}

#[pymethods]
impl Chat {
    #[new]
    #[pyo3(
        signature = (
            tokenizer, *, template=None, template_name=None, generation_prompt=false,
            continue_final_message=Continued::Content(false), variables=None, join_parts=false, allowed_special=None,
            markers=None, fuel=None, as_given=false, each_turn=false, last_turn=false, response_template=None,
        ),
        text_signature = "(tokenizer, *, template=None, template_name=None, generation_prompt=False, \
            continue_final_message=False, variables=None, join_parts=False, allowed_special=None, markers=None, \
            fuel=None, as_given=False, each_turn=False, last_turn=False, response_template=None)",
    )]
    fn new(
        py: Python<'_>,
        tokenizer: Py<Tokenizer>,
        template: Option<Text>,
        template_name: Option<String>,
        generation_prompt: bool,
        continue_final_message: Continued,
        variables: Option<Bound<'_, PyDict>>,
        join_parts: bool,
        allowed_special: Option<&Bound<'_, PyAny>>,
        markers: Option<Vec<u32>>,
        fuel: Option<u64>,
        as_given: bool,
        each_turn: bool,
        last_turn: bool,
        response_template: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let keywords = Keywords {
            template: template.as_deref().map(str::to_owned),
            template_name,
            response_template: response_template
                .map(|given| from_json(py, &to_json(given)?))
                .transpose()?
                .map(Bound::unbind),
            generation_prompt,
            continue_final_message,
            // A copy, so that a pickle has the values that were compiled in.
            variables: variables.map(|variables| variables.copy()).transpose()?.map(Bound::unbind),
            join_parts,
            as_given,
            each_turn,
            last_turn,
            allowed_special: allowed_special.map(strings).transpose()?,
            markers,
            fuel,
        };
        let (model, options) = (&tokenizer.get().0, keywords.options(py)?);
        let chat = work::detached(py, || chat::Chat::new(model, options).map_err(invalid))?;
        Ok(Self { chat: Arc::new(chat), arguments: ((tokenizer,), keywords) })
    }

    /// The ids of a request's prompt. With `max_tokens`, as few of the oldest turns are dropped as it must.
    #[pyo3(signature = (request, *, max_tokens=None, now=None))]
    fn prompt<'py>(
        &self,
        request: &Bound<'py, PyAny>,
        max_tokens: Option<usize>,
        now: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        ids::to_list(
            request.py(),
            &self.prompt_of(request, now, PromptOptions::new().max_tokens(max_tokens))?.ids,
        )
    }

    /// The number of ids in a request's whole prompt.
    #[pyo3(signature = (request, *, now=None))]
    fn count(&self, request: &Bound<'_, PyAny>, now: Option<&Bound<'_, PyAny>>) -> PyResult<usize> {
        Ok(self.prompt_of(request, now, PromptOptions::new())?.ids.len())
    }

    /// For each of a request's messages, the start and the end of its ids in the prompt, or `None` if it was dropped.
    #[pyo3(signature = (request, *, max_tokens=None, now=None))]
    fn ranges(
        &self,
        request: &Bound<'_, PyAny>,
        max_tokens: Option<usize>,
        now: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Vec<Option<(usize, usize)>>> {
        let prompt =
            self.prompt_of(request, now, PromptOptions::new().max_tokens(max_tokens).ranges(true))?;
        Ok(prompt.ranges.into_iter().map(|range| range.map(|it| (it.start, it.end))).collect())
    }

    /// The message in the ids that a model generated after `prompt`. With `openai`, it is as that API sends it.
    #[pyo3(signature = (reply, *, prompt=None, tools=None, openai=false))]
    fn parse<'py>(
        &self,
        py: Python<'py>,
        reply: Ids,
        prompt: Option<Ids>,
        tools: Option<&Bound<'py, PyAny>>,
        openai: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (prompt, tools) = (prompt.unwrap_or_default(), given::tools(tools)?);
        let reply = work::detached(py, || self.chat.parse(&reply.0, &prompt.0, &tools).map_err(invalid))?;
        from_json(py, &reply.to_json(parser::shape(openai)))
    }

    /// A parser for one reply to `prompt`, which takes its ids one at a time. The reply ends before any `stop` string.
    #[pyo3(signature = (*, prompt=None, tools=None, stop=None, openai=false))]
    fn parser(
        &self,
        py: Python<'_>,
        prompt: Option<Ids>,
        tools: Option<&Bound<'_, PyAny>>,
        stop: Option<&Bound<'_, PyAny>>,
        openai: bool,
    ) -> PyResult<Parser> {
        let (prompt, tools) = (prompt.unwrap_or_default(), given::tools(tools)?);
        let stop = stop.map(strings).transpose()?.unwrap_or_default();
        let parser = work::detached(py, || {
            self.chat.parser(&prompt.0, &tools).and_then(|it| it.stop_at(stop)).map_err(invalid)
        })?;
        Ok(Parser::new(parser, parser::shape(openai)))
    }

    /// How replies are written, as transformers' `parse_response` takes it. It is `None` where that can't say it.
    #[getter]
    fn response_template<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let json = work::detached(py, || match self.chat.response_template() {
            Ok(json) => Ok(json),
            Err(_) if self.arguments.1.response_template.is_none() => Ok(None),
            Err(error) => Err(invalid(error)),
        })?;
        json.map(|json| from_json(py, json)).transpose()
    }

    /// Starts a rollout with the request's prompt.
    #[pyo3(signature = (request, *, now=None))]
    fn rollout(&self, request: &Bound<'_, PyAny>, now: Option<&Bound<'_, PyAny>>) -> PyResult<Rollout> {
        let (py, (request, _)) = (request.py(), given::request(request, now)?);
        let rollout =
            work::detached(py, || self.chat.rollout(&request).map_err(|error| invalid(explain(&error))))?;
        warn_of(py, rollout.encoded().warnings())?;
        Ok(Rollout(rollout))
    }

    /// The dialogue as text. Encoding that would trust the messages: for ids, call `encode`.
    fn render(&self, dialogue: &Bound<'_, PyAny>) -> PyResult<String> {
        let (text, warnings) = self.one(dialogue, chat::Chat::render_checked)?;
        warn_of(dialogue.py(), &warnings)?;
        Ok(text)
    }

    /// The dialogue's ids, of which no control token comes from a message, and its assistant mask.
    fn encode<'py>(&self, dialogue: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        to_python(dialogue.py(), &self.one(dialogue, chat::Chat::encode)?)
    }

    /// A row for each of the assistant's messages, as the model saw it, with only that one in the mask.
    fn encode_turns<'py>(&self, dialogue: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.one(dialogue, chat::Chat::encode_turns)?
            .iter()
            .map(|row| to_python(dialogue.py(), row))
            .collect()
    }

    /// Many dialogues as columns of unpadded lists, which `dataset.map` takes: `input_ids`, `attention_mask` and `labels`.
    #[pyo3(signature = (dialogues, *, max_length=None, truncate_side="right", threads=None))]
    fn encode_rows<'py>(
        &self,
        dialogues: &Bound<'py, PyAny>,
        max_length: Option<usize>,
        truncate_side: &str,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyDict>> {
        let py = dialogues.py();
        let cut = (max_length, side("truncate_side", truncate_side)?);
        let Rows { encoded: rows, logprobs, .. } = self.many(dialogues, cut, threads, Ok)?;
        let labels = |row: &Encoded| {
            let tokens = row.ids().iter().zip(row.assistant_mask());
            Vec::from_iter(tokens.map(|(&id, &is_trained)| if is_trained { id.into() } else { IGNORED }))
        };
        let ids = rows.iter().map(|row| ids::to_list(py, row.ids())).collect::<PyResult<Vec<_>>>()?;
        let columns = PyDict::new(py);
        columns.set_item("input_ids", ids)?;
        columns
            .set_item("attention_mask", Vec::from_iter(rows.iter().map(|row| vec![1; row.ids().len()])))?;
        columns.set_item("labels", Vec::from_iter(rows.iter().map(labels)))?;
        if !logprobs.is_empty() {
            columns.set_item("logprobs", logprobs)?;
        }
        Ok(columns)
    }

    /// Many dialogues as one rectangle, with its assistant mask and its labels.
    #[pyo3(signature = (
        dialogues, *, pad_id=None, pad_side=None, max_length=None, truncate_side="right", threads=None,
    ))]
    fn encode_batch<'py>(
        &self,
        dialogues: &Bound<'py, PyAny>,
        pad_id: Option<Id>,
        pad_side: Option<&str>,
        max_length: Option<usize>,
        truncate_side: &str,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut padding = self.chat.padding(self.pad_id(pad_id)?);
        if let Some(given) = pad_side {
            padding = padding.side(side("pad_side", given)?);
        }
        let cut = (max_length, side("truncate_side", truncate_side)?);
        let window =
            self.many(dialogues, cut, threads, move |Rows { encoded, dialogues: rows, dropped, .. }| {
                let window = chat::pad(&encoded, &padding)?;
                let labels = window.labels(IGNORED);
                let cells = vec![("assistant_mask", window.assistant_mask), ("labels", labels)];
                Ok(Window { batch: window.batch, rows, dropped, cells, offsets: None })
            })?;
        window.into_python(dialogues.py(), true)
    }

    /// Whole dialogues side by side in as few rows of `width` as it can, with their labels and position ids.
    #[pyo3(signature = (dialogues, width, *, pad_id=None, max_length=None, truncate_side="right", threads=None))]
    fn pack<'py>(
        &self,
        dialogues: &Bound<'py, PyAny>,
        width: usize,
        pad_id: Option<Id>,
        max_length: Option<usize>,
        truncate_side: &str,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let packing = Packing::new(width, self.pad_id(pad_id)?);
        let cut = (max_length, side("truncate_side", truncate_side)?);
        let (window, logprobs) = self.many(dialogues, cut, threads, move |rows| {
            let window = chat::pack(&rows.encoded, &packing)?;
            let logprobs = (!rows.logprobs.is_empty()).then(|| window.packed.lay_out(rows.logprobs, 0.0));
            Ok((window, logprobs))
        })?;
        let labels = window.labels(IGNORED);
        let (py, shape) = (dialogues.py(), [window.packed.rows, window.packed.width]);
        let packed = pack_rows::to_python(py, window.packed, Some(labels))?;
        let Some(logprobs) = logprobs else { return Ok(packed) };
        let change = [("logprobs", PyArray1::from_vec(py, logprobs).reshape(shape)?)].into_py_dict(py)?;
        py.import("dataclasses")?.call_method("replace", (packed,), Some(&change))
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        (&self.arguments.0, &self.arguments.1).into_pyobject(py).map(Bound::into_any)
    }
}

impl Chat {
    fn prompt_of(
        &self,
        request: &Bound<'_, PyAny>,
        now: Option<&Bound<'_, PyAny>>,
        options: PromptOptions,
    ) -> PyResult<Prompt> {
        let (py, (request, bytes)) = (request.py(), given::request(request, now)?);
        let prompt = work::here(py, bytes, || {
            self.chat.prompt(&request, &options).map_err(|error| invalid(explain(&error)))
        })?;
        warn_of(py, &prompt.warnings)?;
        Ok(prompt)
    }

    fn pad_id(&self, given: Option<Id>) -> PyResult<u32> {
        let missing = || invalid("the tokenizer names neither a pad token nor an end token; pass pad_id");
        given.map(|id| id.0).or(self.chat.pad_id()).ok_or_else(missing)
    }

    fn one<T: Send + 'static>(
        &self,
        dialogue: &Bound<'_, PyAny>,
        call: fn(&chat::Chat, &Dialogue) -> Result<T, chat::Error>,
    ) -> PyResult<T> {
        let (chat, given) = (self.chat.clone(), Given::new(dialogue)?);
        work::run(dialogue.py(), None, given.size(), given, move |given, _| {
            given
                .dialogue()
                .and_then(|dialogue| call(&chat, &dialogue))
                .map_err(|error| invalid(explain(&error)))
        })
    }

    /// Encodes and cuts the dialogues' rows, gives their warnings, and hands them to `arrange`.
    fn many<T: Send + 'static>(
        &self,
        dialogues: &Bound<'_, PyAny>,
        (max_length, end): (Option<usize>, Side),
        threads: Threads,
        arrange: impl FnOnce(Rows) -> Result<T, chat::Error> + Send + 'static,
    ) -> PyResult<T> {
        let (py, chat, max_length) = (dialogues.py(), self.chat.clone(), max_length.unwrap_or(usize::MAX));
        let given = each(&helper(dialogues, "dialogues")?, |item| match item.cast::<Rollout>() {
            Ok(rollout) => {
                let Rollout(rollout) = &*rollout.try_borrow()?;
                Ok(Item::Rollout(rollout.encoded().clone(), rollout.logprobs().to_vec()))
            }
            Err(_) => Given::new(item).map(Item::Dialogue),
        })?;
        let has_rollouts = given.iter().any(|item| matches!(item, Item::Rollout(..)));
        let (arranged, warnings) = work::run(py, threads, usize::MAX, given, move |given, stop| {
            let encode = |(index, given): (usize, &Item)| {
                stop.check()?;
                let rows = match given {
                    Item::Dialogue(given) => {
                        given.dialogue().and_then(|dialogue| chat.rows(dialogue.into_owned()))
                    }
                    Item::Rollout(encoded, _) => return Ok(vec![encoded.clone()]),
                };
                let encoded = rows.and_then(|rows| rows.iter().map(|row| chat.encode(row)).collect());
                encoded.map_err(|error| invalid(format!("dialogue {index}: {}", explain(&error))))
            };
            // Collected in two steps, so that the error is always the first dialogue's.
            let all: Vec<PyResult<Vec<Encoded>>> = given.par_iter().enumerate().map(encode).collect();
            let mut rows = Rows::default();
            let mut tally = Tally::default();
            let mut emptied = 0;
            for (index, own) in (0..).zip(all) {
                let own = own?;
                let warnings = BTreeSet::from_iter(own.iter().flat_map(Encoded::warnings).cloned());
                tally.add(index, &Vec::from_iter(warnings));
                for mut row in own {
                    emptied += usize::from(row.would_lose_answer(max_length, end));
                    rows.dialogues.push(index as i64);
                    rows.dropped.push(row.ids().len().saturating_sub(max_length) as i64);
                    let length = row.ids().len();
                    row.truncate(max_length, end);
                    if has_rollouts {
                        let skipped = if end == Side::Left { length - row.ids().len() } else { 0 };
                        rows.logprobs.push(match &given[index as usize] {
                            Item::Rollout(_, logprobs) => logprobs[skipped..][..row.ids().len()].to_vec(),
                            Item::Dialogue(_) => row
                                .assistant_mask()
                                .iter()
                                .map(|&on| if on { f32::NAN } else { 0.0 })
                                .collect(),
                        });
                    }
                    rows.encoded.push(row);
                }
            }
            let cut = format!("max_length left no token of the assistant's (dialogues: {emptied})");
            let warnings: Vec<String> = tally.lines(spelled).chain((emptied > 0).then_some(cut)).collect();
            Ok((arrange(rows).map_err(invalid)?, warnings))
        })?;
        warnings.iter().try_for_each(|warning| warn(py, warning))?;
        Ok(arranged)
    }
}

/// What gives rows.
enum Item {
    Dialogue(Given),
    /// With its log-probabilities.
    Rollout(Encoded, Vec<f32>),
}

/// The rows of many dialogues.
#[derive(Default)]
struct Rows {
    encoded: Vec<Encoded>,
    /// For each row, the index of its dialogue.
    dialogues: Vec<i64>,
    /// For each row, how many tokens truncation dropped.
    dropped: Vec<i64>,
    /// For each row, if any is a rollout.
    logprobs: Vec<Vec<f32>>,
}

/// One string, or any number.
fn strings(given: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    given.extract().map(|one| vec![one]).or_else(|_| each(given, |item| item.extract()))
}

fn to_python<'py>(py: Python<'py>, row: &Encoded) -> PyResult<Bound<'py, PyAny>> {
    warn_of(py, row.warnings())?;
    let media = Vec::from_iter(row.media().iter().map(|it| (it.kind, it.tokens.start, it.tokens.end)));
    let ids = ids::to_list(py, row.ids())?;
    let mask = mask_to_list(py, row.assistant_mask())?;
    class(py, "Encoded")?.call1((ids, mask, media))
}

/// A mask has long runs, and Python fills a run faster than its items can be set one by one.
fn mask_to_list<'py>(py: Python<'py>, mask: &[bool]) -> PyResult<Bound<'py, PyList>> {
    let falses = PyList::new(py, [false])?.as_sequence().repeat(mask.len())?;
    let list = falses.cast_into::<PyList>()?;
    let one_true = PyList::new(py, [true])?;
    let mut start = 0;
    for run in mask.chunk_by(bool::eq) {
        let end = start + run.len();
        if run[0] {
            let trues = one_true.as_sequence().repeat(run.len())?;
            list.set_slice(start, end, trues.as_any())?;
        }
        start = end;
    }
    Ok(list)
}
