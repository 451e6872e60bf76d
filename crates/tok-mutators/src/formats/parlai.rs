//! ParlAI text. What only chats have goes into fields with reserved names:
//!
//! | field | holds |
//! |---|---|
//! | `system`, `episode.KEY` | on an episode's first line, its system prompt and its own fields |
//! | `label.KEY` | a field of the assistant's message |
//! | `before.json`, `steps.json` | messages before the text, and between it and the label |
//! | `KEY.json` | any value that isn't a string |

use std::borrow::Cow;

use super::escape::{escape, unescape};
use super::{Notes, objects, openai, roles};
use crate::example::{Message, SILENCE, header_of};
use crate::syntax::parse_flag;
use crate::{Episode, Example, Value};

/// The other fields that ParlAI reads as lists.
const LISTS: [&str; 2] = ["eval_labels", "text_candidates"];
const RESERVED: [&str; 4] = ["text", "labels", "label_candidates", "episode_done"];
/// Room for this many spares most episodes a reallocation.
const USUAL_TURNS: usize = 8;

pub fn recognizes(line: &str) -> bool {
    line.split('\t').any(|field| field.starts_with("text:") || field.starts_with("labels:"))
}

/// Adds a line's example to `episode`. Even a bad line sets `done`, so that skipping it joins no episodes.
pub fn read(line: &str, episode: &mut Episode, done: &mut bool) -> Result<(), String> {
    let mut example =
        Example { header: episode.first().and_then(|first| first.header.clone()), ..Example::default() };
    let (mut has_text, mut fault, mut start) = (false, None, 0);
    for end in memchr::memchr_iter(b'\t', line.as_bytes()).chain([line.len()]) {
        let field = &line[std::mem::replace(&mut start, end + 1)..end];
        let colon = field.bytes().position(|byte| byte == b':');
        let outcome = match colon.map(|at| (&field[..at], &field[at + 1..])) {
            Some(("text", value)) if !has_text => {
                (example.text, has_text) = (unescape(value), true);
                if value.is_empty() {
                    example.extras_mut().spoken = true;
                }
                continue;
            }
            Some(("labels", value)) if example.labels.is_empty() => {
                example.labels = list(value);
                continue;
            }
            Some(("label_candidates", value)) if example.candidates.is_empty() => {
                example.candidates = list(value);
                continue;
            }
            Some(("episode_done", value)) => parse_flag(value.trim_ascii())
                .or(value.is_empty().then_some(false))
                .map(|flag| *done = flag)
                .ok_or_else(|| format!("episode_done is {value:?}, which is neither True nor False")),
            Some((key, _)) if RESERVED.contains(&key) => Err(format!("there are two {key} fields")),
            Some((key, value)) => read_other(key, value, &mut example, episode.is_empty()),
            None if field.trim().is_empty() => continue,
            None => Err(format!("the field {field:.60?} has no colon; a tab inside a value is written \\t")),
        };
        fault = fault.or(outcome.err());
    }
    match fault {
        Some(fault) => return Err(fault),
        None if !has_text => return Err("there is no text: field".to_owned()),
        None if episode.is_empty() => episode.reserve(USUAL_TURNS),
        None => {}
    }
    episode.push(example);
    Ok(())
}

fn list(value: &str) -> Vec<String> {
    match memchr::memchr3(b'|', b'\\', b'_', value.as_bytes()) {
        Some(_) => value.split('|').map(unescape).collect(),
        None => vec![value.to_owned()],
    }
}

fn read_other(key: &str, raw: &str, example: &mut Example, first: bool) -> Result<(), String> {
    let text = unescape(raw);
    let as_json = || Value::from_json(&text).filter(|value| value.as_json().is_some());
    let (key, value) = match key.strip_suffix(".json").and_then(|key| Some((key, as_json()?))) {
        Some(field) => field,
        None if LISTS.contains(&key) => (key, Value::array(list(raw))),
        None if key == "reward" => (key, as_json().filter(is_number).unwrap_or_else(|| text.as_str().into())),
        None => (key, text.into()),
    };
    let messages = matches!(key, "system" | "before" | "steps").then(|| openai::read(&value).ok()).flatten();
    roles::check(messages.as_deref().unwrap_or_default(), true)?;
    match (key, key.split_once('.'), messages) {
        ("system", _, Some(messages)) if first => example.header_mut().system = messages,
        ("system", ..) if first && value.as_str().is_some() => example.set_system(&value.to_string()),
        ("before", _, Some(messages)) => example.extras_mut().before = messages,
        ("steps", _, Some(messages)) => example.extras_mut().steps = messages,
        (_, Some(("episode", key)), _) if first => example.header_mut().fields.set(key, value),
        (_, Some(("label", key)), _) => example.extras_mut().label_fields.set(key, value),
        _ if example.fields.get(key).is_some() => return Err(format!("there are two {key} fields")),
        _ => example.fields.set(key, value),
    }
    Ok(())
}

fn is_number(value: &Value) -> bool {
    value.parse::<f64>().is_some()
}

/// Writes the usual fields in ParlAI's order.
pub fn write(episode: &[Example], out: &mut Vec<u8>, notes: &mut Notes) {
    let mut line = Line { out, notes };
    for (index, example) in episode.iter().enumerate() {
        if let Some(id) = example.fields.get("id") {
            line.value("", "id", id);
        }
        line.strings("text", &[if example.is_silent() { SILENCE } else { &example.text }]);
        line.strings("labels", &example.labels);
        line.strings("label_candidates", &example.candidates);
        if index + 1 == episode.len() {
            line.out.extend_from_slice(b"episode_done:True\t");
        }
        example
            .fields
            .iter()
            .filter(|&(key, _)| key != "id")
            .for_each(|(key, value)| line.value("", key, value));
        if let Some(header) = header_of(episode).filter(|_| index == 0) {
            match header.system.first().and_then(|only| only.plain("system")) {
                Some(prompt) if header.system.len() == 1 => line.strings("system", &[prompt]),
                _ => line.messages("system", &header.system),
            }
            if !header.system.is_empty() {
                line.notes.insert("ParlAI text has no system prompt, so it is in the extra field system");
            }
            header.fields.iter().for_each(|(key, value)| line.value("episode.", key, value));
        }
        if let Some(extras) = &example.extras {
            line.messages("before", &extras.before);
            line.messages("steps", &extras.steps);
            if !extras.before.is_empty() || !extras.steps.is_empty() {
                line.notes.insert(
                    "ParlAI text has no tool calls or other roles, so they are in steps.json or before.json",
                );
            }
            extras.label_fields.iter().for_each(|(key, value)| line.value("label.", key, value));
        }
        line.out.pop();
        line.out.push(b'\n');
    }
}

/// Appends fields, each with a tab after it.
struct Line<'a> {
    out: &'a mut Vec<u8>,
    notes: &'a mut Notes,
}

impl Line<'_> {
    #[inline]
    fn strings(&mut self, key: &str, items: &[impl AsRef<str>]) {
        if items.is_empty() {
            return;
        }
        self.out.extend_from_slice(key.as_bytes());
        for (index, item) in items.iter().enumerate() {
            self.out.push(if index == 0 { b':' } else { b'|' });
            if escape(item.as_ref(), self.out) {
                self.notes.insert(
                    r"a CR, a literal \n or \t, or __PIPE__ took an escape that ParlAI itself will misread",
                );
            }
        }
        self.out.push(b'\t');
    }

    fn value(&mut self, prefix: &str, name: &str, value: &Value) {
        let mut key = Cow::from(name);
        if !prefix.is_empty() {
            key = format!("{prefix}{name}").into();
        }
        if key.contains([':', '\t', '\n', '\r']) || RESERVED.contains(&&*key) {
            key = format!("_{}", key.replace([':', '\t', '\n', '\r'], "_")).into();
            self.notes.insert(objects::RENAMED);
        }
        let list = LISTS.contains(&&*key).then(|| value.parse::<Vec<String>>()).flatten();
        match (value.as_str(), list) {
            (Some(text), _) => self.strings(&key, &[text]),
            (_, Some(list)) if !list.is_empty() => self.strings(&key, &list),
            _ if key == "reward" && is_number(value) => self.strings(&key, &[value.to_string()]),
            _ => self.strings(&format!("{key}.json"), &[value.to_string()]),
        }
    }

    fn messages(&mut self, key: &str, messages: &[Message]) {
        if !messages.is_empty() {
            let objects = messages
                .iter()
                .map(|message| objects::write_message(message.clone(), openai::KEYS, self.notes));
            let list = Value::array(objects);
            self.value("", key, &list);
        }
    }
}
