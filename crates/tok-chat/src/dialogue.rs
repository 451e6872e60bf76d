//! A conversation as a template sees it.

use minijinja::Value;
use minijinja::value::ValueKind;
use tok_mutators::{Example, Format, Writer};

use crate::Error;

/// Messages in OpenAI's form, with any tools and documents. All of it is untrusted.
#[derive(Clone, Debug)]
pub struct Dialogue {
    pub(crate) messages: Vec<Value>,
    pub(crate) tools: Value,
    pub(crate) documents: Value,
}

impl Dialogue {
    /// An episode of tok-mutators, from any of its formats.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] if its messages can't be read as JSON, as when they are nested too deeply.
    pub fn from_episode(episode: &[Example]) -> Result<Self, Error> {
        let mut json = Vec::new();
        Writer::new(Format::OpenAi).write(episode, &mut json);
        Self::from_json(&String::from_utf8_lossy(&json))
    }

    /// A list of messages, or an object with `messages` and perhaps `tools` and `documents`.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] for anything else.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let record = parse("the dialogue", json)?;
        let list = if record.kind() == ValueKind::Map { field(&record, "messages") } else { record.clone() };
        let messages = items(&list);
        if list.kind() != ValueKind::Seq
            || messages.iter().any(|message| field(message, "role").as_str().is_none())
        {
            let reason = "expected a list of messages, each with a role".to_owned();
            return Err(Error::Json { what: "the dialogue".to_owned(), reason });
        }
        Ok(Self { messages, tools: field(&record, "tools"), documents: field(&record, "documents") })
    }

    /// The same with every content a string, if any was missing, null, or a list of nothing but texts.
    pub(crate) fn with_plain_contents(&self) -> Option<Self> {
        let plain = |message: &Value| {
            let content = field(message, "content");
            let text_of = |part: &Value| field(part, "text").as_str().map(String::from);
            let texts: Option<Vec<String>> = items(&content).iter().map(text_of).collect();
            match texts.filter(|_| content.kind() == ValueKind::Seq || content.is_none()) {
                Some(texts) => with_content(message, &texts.join("\n"), &[]),
                None => message.clone(),
            }
        };
        let messages: Vec<Value> = self.messages.iter().map(plain).collect();
        (messages != self.messages).then(|| Self { messages, ..self.clone() })
    }
}

pub fn parse(what: &str, json: &str) -> Result<Value, Error> {
    serde_json::from_str(json)
        .map_err(|error| Error::Json { what: what.to_owned(), reason: error.to_string() })
}

/// An object's field, or none.
pub fn field(object: &Value, key: &str) -> Value {
    object.get_attr(key).ok().filter(|value| !value.is_undefined()).unwrap_or(Value::from(()))
}

pub fn is_assistant(message: &Value) -> bool {
    field(message, "role").as_str() == Some("assistant")
}

/// A list's items. Anything else has none.
pub fn items(list: &Value) -> Vec<Value> {
    let is_list = matches!(list.kind(), ValueKind::Seq | ValueKind::Iterable);
    is_list.then(|| list.try_iter().ok()).flatten().into_iter().flatten().collect()
}

/// An object's keys and values.
pub fn entries(object: &Value) -> impl Iterator<Item = (Value, Value)> + use<> {
    object.as_object().and_then(|object| object.try_iter_pairs()).into_iter().flatten()
}

/// A copy of a message with this content, and without some fields.
pub fn with_content(message: &Value, content: &str, without: &[&str]) -> Value {
    let kept = entries(message).filter(|(key, _)| !key.as_str().is_some_and(|key| without.contains(&key)));
    kept.chain([("content".into(), content.into())]).collect()
}
