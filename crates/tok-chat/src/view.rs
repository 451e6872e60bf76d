//! A dialogue as one template is shown it: in the form that it wants, with a source on every string.

use std::borrow::Cow;

use tok_jinja::{Kind, Source, Value};

use crate::json::Json;
use crate::message::{self, REASONING};

/// Templates build tokens out of these, as in `'<|' + role + '|>'`.
pub const ROLES: [&str; 7] = ["system", "developer", "user", "assistant", "tool", "function", "ipython"];
const TYPES: [&str; 5] = ["text", "image", "audio", "video", "function"];

/// The [item](Source::item) of a string that needn't be written, such as a call's id.
pub const UNCOUNTED: u16 = 0x7FFF;
/// The tools' items start at 0, and the documents' here.
pub const FIRST_DOCUMENT: u16 = 0x8000;

/// The item for a place in a list. Those at the end of a huge list share one.
pub fn item(place: usize) -> u16 {
    place.min(usize::from(UNCOUNTED - 2)) as u16
}

/// How the contents and the arguments of calls are given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    pub contents: Contents,
    pub arguments: Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    AsGiven,
    /// A list of nothing but texts is one string.
    Joined,
    /// The same, and a missing content is an empty string.
    Strings,
    /// A string is a list of one text.
    Parts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    AsGiven,
    /// JSON inside a string is parsed.
    Objects,
    /// An object is written as JSON.
    Strings,
}

impl Form {
    /// The messages in this form. Only those that change are copied.
    pub fn apply(self, messages: &[Json]) -> Vec<Cow<'_, Json>> {
        messages.iter().map(|message| self.message(message)).collect()
    }

    fn message(self, message: &Json) -> Cow<'_, Json> {
        let mut shown = Cow::Borrowed(message);
        let is_text = |part: &Json| part.get("text").and_then(Json::as_str).is_some();
        match (self.contents, message.get("content")) {
            (Contents::Joined | Contents::Strings, Some(Json::List(parts))) if parts.iter().all(is_text) => {
                shown.to_mut().set("content", Vec::from_iter(message::texts(message)).join("\n").into());
            }
            (Contents::Strings, None) => shown.to_mut().set("content", "".into()),
            (Contents::Parts, None) => shown.to_mut().set("content", Json::List(Vec::new())),
            (Contents::Parts, Some(text @ Json::Str(_))) => {
                let part = Json::object([("type", "text".into()), ("text", text.clone())]);
                shown.to_mut().set("content", Json::List(vec![part]));
            }
            _ => {}
        }
        for (at, given) in arguments_of(message) {
            let changed = match (self.arguments, given) {
                (Arguments::Objects, Json::Str(text)) => parse_arguments(text),
                (Arguments::Strings, Json::Object(_)) => {
                    tok_jinja::to_json(|| given.to_value("", &|_, _| Source::default())).ok().map(Json::from)
                }
                _ => None,
            };
            if let Some(changed) = changed
                && let Some(calls) = shown.to_mut().get_mut("tool_calls")
            {
                let function = match &mut calls.items_mut()[at] {
                    call if call.get("function").is_none() => Some(call),
                    call => call.get_mut("function"),
                };
                if let Some(function) = function {
                    function.set("arguments", changed);
                }
            }
        }
        shown
    }
}

/// The arguments of each of a message's calls, with the call's index.
pub fn arguments_of(message: &Json) -> impl Iterator<Item = (usize, &Json)> {
    let calls = message.get("tool_calls").map(Json::items).unwrap_or_default().iter().enumerate();
    calls.filter_map(|(at, call)| Some((at, call.get("function").unwrap_or(call).get("arguments")?)))
}

pub fn parse_arguments(text: &str) -> Option<Json> {
    Json::parse("", if text.trim().is_empty() { "{}" } else { text }).ok()
}

pub fn messages<'a>(messages: &'a [Cow<'a, Json>]) -> Result<Value<'a>, tok_jinja::Error> {
    Value::list(messages.iter().zip(0..).map(|(message, index)| {
        let Json::Object(fields) = &**message else { return Ok(Value::NONE) };
        let name = Source { kind: Kind::Label, message: Some(index), item: 0 };
        Value::dict(
            fields.iter().map(|(key, value)| Ok((Value::string(key, name), field(index, key, value)?))),
        )
    }))
}

/// The value of one field of the message at `index`.
fn field<'a>(index: u32, name: &str, value: &'a Json) -> Result<Value<'a>, tok_jinja::Error> {
    let kind = match name {
        "content" | "refusal" => Kind::Content,
        "tool_calls" | "function_call" => Kind::Call,
        "tool_responses" => Kind::Result,
        "role" if value.as_str().is_some_and(|role| ROLES.contains(&role)) => Kind::Word,
        _ if name == "tool_plan" || REASONING.contains(&name) => Kind::Reasoning,
        _ => Kind::Label,
    };
    let is_parts = kind == Kind::Content && matches!(value, Json::List(_));
    let source = |text: &str, key: Option<&str>, place: usize| {
        let (kind, item) = match key {
            Some("type") if TYPES.contains(&text) && kind != Kind::Result => (Kind::Word, 0),
            None if is_parts && (text == "text" || text == "type") => (Kind::PartKey, 0),
            _ if is_parts && key != Some("text") && key != Some(name) => (kind, UNCOUNTED),
            Some("id") if kind == Kind::Call => (kind, UNCOUNTED),
            _ => (kind, item(place)),
        };
        Source { kind, message: Some(index), item }
    };
    by_item(name, value, source)
}

/// The tools or the documents, whose items start at `first`.
pub fn shared(list: &Json, first: u16) -> Result<Value<'_>, tok_jinja::Error> {
    by_item("", list, |text, key, place| {
        let kind = if key == Some("type") && TYPES.contains(&text) { Kind::Word } else { Kind::Shared };
        Source { kind, message: None, item: first + item(place) }
    })
}

/// As [`Json::to_value`], but `source` is also told which item of a list each string is in.
fn by_item<'a>(
    name: &str,
    value: &'a Json,
    source: impl Fn(&str, Option<&str>, usize) -> Source,
) -> Result<Value<'a>, tok_jinja::Error> {
    let at = |(place, item): (usize, &'a Json)| item.to_value(name, &|text, key| source(text, key, place));
    match value {
        Json::Str(text) => Ok(Value::string(text, source(text, Some(name), 0))),
        Json::List(items) => Value::list(items.iter().enumerate().map(at)),
        _ => at((0, value)),
    }
}
