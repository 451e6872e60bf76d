//! A chat request in OpenAI's form: a dialogue, with the options of one call.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::dialogue::parse_record;
use crate::json::Json;
use crate::template::Ending;
use crate::{Dialogue, Error, Tools};

/// The keys that become the template's variables, unless `chat_template_kwargs` has them.
const VARIABLES: [&str; 4] = ["reasoning_effort", "enable_thinking", "tool_choice", "response_format"];
const OF_A_DIALOGUE: [&str; 6] =
    ["messages", "system", "tools", "functions", "documents", "chat_template_kwargs"];

/// What a client asks a model to answer. All of it is untrusted.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) dialogue: Dialogue,
    /// How the prompt ends, if the request says.
    pub(crate) ending: Option<Ending>,
}

impl Request {
    /// The keys that shape a prompt.
    pub const KEYS: [&str; 14] = [
        "messages",
        "system",
        "tools",
        "functions",
        "documents",
        "chat_template_kwargs",
        "reasoning",
        "reasoning_effort",
        "enable_thinking",
        "tool_choice",
        "response_format",
        "add_generation_prompt",
        "continue_final_message",
        "now",
    ];

    /// Any type that serializes as a request does, such as a server's own.
    ///
    /// # Errors
    ///
    /// As for [`from_json`](Self::from_json).
    pub fn new(request: &(impl Serialize + ?Sized)) -> Result<Self, Error> {
        Self::from_json(&serde_json::to_string(request).map_err(|error| invalid(error.to_string()))?)
    }

    /// An object with [these keys](Self::KEYS), or a list of messages. Other keys, such as those about sampling, are
    /// passed over. Messages may be spelled in all the ways that a [`Dialogue`] takes.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] if a value has the wrong type, or a key looks like a misspelling of one that shapes the prompt.
    /// [`Error::TwoEndings`] if it asks both for a generation prompt and to continue the final message.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        Self::from_record(parse_record(json)?)
    }

    /// Sets what the template's clock shows, as the key `now` does: `2031-05-04` or `2031-05-04T13:30:00`.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] if that is no time.
    pub fn at(mut self, now: &str) -> Result<Self, Error> {
        self.dialogue.now = Some(now.parse().map_err(|error| invalid(format!("now: {error}")))?);
        Ok(self)
    }

    /// Its tools, for parsing the reply.
    pub fn tools(&self) -> Tools {
        Tools(Arc::new(self.dialogue.tools.clone()))
    }

    fn from_record(record: Json) -> Result<Self, Error> {
        let mut record =
            if let Json::Object(_) = record { record } else { Json::object([("messages", record)]) };
        record.drop_nulls();
        record.fields().iter().try_for_each(|(key, _)| check_key(key))?;
        let mut dialogue = Dialogue::from_record(record.extract(&OF_A_DIALOGUE))?;
        if dialogue.messages.is_empty() {
            return Err(invalid("it has no messages".to_owned()));
        }
        if record.get("reasoning_effort").is_none() && record.get("reasoning").is_some() {
            let effort = record.take("reasoning").take("effort");
            record.set("reasoning_effort", effort);
        }
        for name in VARIABLES {
            if let Some(value) = record.get(name) {
                dialogue.offer_variable(name, value.clone());
            }
        }
        let request = Self { dialogue, ending: ending(&record)? };
        match record.get("now") {
            None => Ok(request),
            Some(Json::Str(now)) => request.at(now),
            Some(_) => Err(invalid("now must be a string such as 2031-05-04T13:30:00".to_owned())),
        }
    }
}

impl From<Dialogue> for Request {
    fn from(dialogue: Dialogue) -> Self {
        Self { dialogue, ending: None }
    }
}

/// As [`Request::from_json`], from any format that describes itself.
impl<'de> Deserialize<'de> for Request {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_record(Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// Servers take many keys that are no concern of a prompt, so only a near miss is refused.
fn check_key(key: &str) -> Result<(), Error> {
    const LONGEST: usize = 32;
    if key == "chat_template" {
        return Err(invalid("it can't bring a chat_template of its own".to_owned()));
    }
    if Request::KEYS.contains(&key) || key.len() > LONGEST {
        return Ok(());
    }
    let is_near = |known: &&str| {
        let typos = (known.len() + 2) / 7;
        key.len().abs_diff(known.len()) <= typos && strsim::osa_distance(key, known) <= typos
    };
    match Request::KEYS.into_iter().find(is_near) {
        Some(known) => Err(invalid(format!("the key {key:?} is unknown; did you mean {known:?}?"))),
        None => Ok(()),
    }
}

fn ending(record: &Json) -> Result<Option<Ending>, Error> {
    let continued = match record.get("continue_final_message") {
        None | Some(Json::Bool(false)) => None,
        Some(Json::Bool(true)) => Some("content"),
        Some(Json::Str(field)) => Some(&**field),
        Some(_) => {
            return Err(invalid("continue_final_message must be a boolean or a field's name".to_owned()));
        }
    };
    match (continued, record.get("add_generation_prompt")) {
        (Some(_), Some(Json::Bool(true))) => Err(Error::TwoEndings),
        (Some(field), None | Some(Json::Bool(false))) => Ok(Some(Ending::Continued(field.to_owned()))),
        (None, Some(Json::Bool(true))) => Ok(Some(Ending::GenerationPrompt)),
        (None, Some(Json::Bool(false))) => Ok(Some(Ending::Closed)),
        (None, None) => Ok(record.get("continue_final_message").map(|_| Ending::GenerationPrompt)),
        _ => Err(invalid("add_generation_prompt must be a boolean".to_owned())),
    }
}

fn invalid(reason: String) -> Error {
    Error::Json { what: "the request".to_owned(), reason }
}
