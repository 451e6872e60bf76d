//! A conversation, brought from the forms that people have it in to the one that templates expect.

use tok_mutators::{Example, Format, Reader, Writer, usual_role};

use crate::Error;
use crate::json::Json;

/// The names of a message's reasoning. Templates read the first two.
pub const REASONING: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

/// Messages in OpenAI's form, with any tools and documents. All of it is untrusted.
#[derive(Clone, Debug)]
pub struct Dialogue {
    pub(crate) messages: Vec<Json>,
    pub(crate) tools: Json,
    pub(crate) documents: Json,
}

impl Dialogue {
    /// An episode of tok-mutators, from any of its formats.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] if its messages can't be read as JSON, as when they are nested too deeply, or if its tools
    /// are a string that isn't JSON.
    pub fn from_episode(episode: &[Example]) -> Result<Self, Error> {
        let mut json = Vec::new();
        Writer::new(Format::OpenAi).write(episode, &mut json);
        Self::from_record(parse_record(&String::from_utf8_lossy(&json))?)
    }

    /// A list of messages, or an object with `messages` and perhaps `tools` and `documents`. ShareGPT's
    /// `conversations`, with `from` and `value`, are read too.
    ///
    /// Keys that are null are dropped, roles such as `human` and `gpt` get their usual names, reasoning is given
    /// under each name that templates read, and tools and calls that are JSON inside a string are parsed.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] for anything else.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let record = parse_record(json)?;
        let messages = record.get("messages").unwrap_or(&record).items();
        let json = match &record {
            Json::Object(_) if record.get("messages").is_none() && record.get("conversations").is_some() => {
                json
            }
            Json::List(_)
                if messages
                    .iter()
                    .any(|message| message.get("from").is_some() && role(message).is_empty()) =>
            {
                &format!(r#"{{"conversations": {json}}}"#)
            }
            _ if messages.iter().all(|message| role(message) != "function_call") => {
                return Self::from_record(record);
            }
            Json::List(_) => &format!(r#"{{"messages": {json}}}"#),
            _ => json,
        };
        // The other forms are those of files, whose reader takes a record a line.
        let line = json.replace(['\n', '\r'], " ");
        let episode = Reader::new("JSON", line.as_bytes()).next().unwrap_or(Ok(Vec::new()));
        Self::from_episode(&episode.map_err(|error| invalid(error.to_string()))?)
    }

    fn from_record(mut record: Json) -> Result<Self, Error> {
        let (tools, documents) =
            (listed("tools", record.take("tools"))?, listed("documents", record.take("documents"))?);
        let list = if let Json::Object(_) = record { record.take("messages") } else { record };
        match list {
            Json::List(mut messages)
                if messages.iter().all(|message| message.get("role").and_then(Json::as_str).is_some()) =>
            {
                messages.iter_mut().try_for_each(normalize)?;
                Ok(Self { messages, tools, documents })
            }
            _ => Err(invalid("expected a list of messages, each with a role".to_owned())),
        }
    }
}

/// Python's `NaN` counts as null, since pandas writes it for a field that a message lacks.
fn parse_record(json: &str) -> Result<Json, Error> {
    let parse = |json: &str| Json::parse("the dialogue", json);
    parse(json).or_else(|error| parse(&tok_files::nullify_non_finite(json).ok_or(error)?))
}

fn invalid(reason: String) -> Error {
    Error::Json { what: "the dialogue".to_owned(), reason }
}

/// A list that may be JSON inside a string, whole or item by item. An empty one inside a string is none at all.
pub fn listed(what: &str, mut list: Json) -> Result<Json, Error> {
    let what = format!("the string of {what}");
    if let Json::Str(text) = &list {
        list = match Json::parse(&what, if text.trim().is_empty() { "null" } else { text })? {
            Json::List(items) if items.is_empty() => Json::Null,
            one @ Json::Object(_) => Json::List(vec![one]),
            parsed @ (Json::List(_) | Json::Null) => parsed,
            _ => return Err(Error::Json { what, reason: "expected a list".to_owned() }),
        };
    }
    for item in list.items_mut() {
        if let Some(object @ Json::Object(_)) = item.as_str().and_then(|text| Json::parse(&what, text).ok()) {
            *item = object;
        }
    }
    Ok(list)
}

fn normalize(message: &mut Json) -> Result<(), Error> {
    if let Some(calls) = message.get_mut("tool_calls") {
        *calls = listed("tool_calls", std::mem::take(calls))?;
    }
    if let Some(usual) = usual_role(role(message)).filter(|&usual| usual != role(message)) {
        message.set("role", usual.into());
    }
    let reasoning = REASONING.iter().find_map(|key| message.get(key)).cloned();
    let lacks_thinking = message.get("thinking").is_none();
    let Json::Object(fields) = message else { return Ok(()) };
    fields.retain(|(_, value)| *value != Json::Null);
    if let Some(reasoning) = reasoning {
        fields.splice(..0, lacks_thinking.then(|| ("thinking".to_owned(), reasoning.clone())));
        message.set("reasoning_content", reasoning);
    }
    Ok(())
}

pub fn role(message: &Json) -> &str {
    message.get("role").and_then(Json::as_str).unwrap_or_default()
}

/// OpenAI's format leaves a message out of training by `"weight": 0`.
pub fn has_no_weight(message: &Json) -> bool {
    matches!(message.get("weight"), Some(Json::Int(0) | Json::Float(0.0) | Json::Bool(false)))
}

pub fn is_trained_on(message: &Json) -> bool {
    role(message) == "assistant" && !has_no_weight(message)
}

pub fn has_calls(message: &Json) -> bool {
    message.get("tool_calls").is_some_and(|calls| !calls.items().is_empty())
        || message.get("function_call").is_some()
}

/// The content, or the texts among its parts.
pub fn texts(message: &Json) -> impl Iterator<Item = &str> {
    let content = message.get("content").unwrap_or(&Json::Null);
    content.as_str().into_iter().chain(content.items().iter().filter_map(|part| part.get("text")?.as_str()))
}
