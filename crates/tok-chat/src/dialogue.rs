//! A conversation, and the rows that it gives a trainer.

use serde::{Deserialize, Deserializer};
use tok_jinja::Time;
use tok_mutators::{Example, Format, Reader, Writer, usual_role};

use crate::Error;
use crate::json::Json;
use crate::message::{self, has_no_weight, is_trained_on, role};
use crate::spellings::{self, listed};

/// Messages in OpenAI's form, with any tools, documents and variables. All of it is untrusted.
#[derive(Clone, Debug)]
pub struct Dialogue {
    pub(crate) messages: Vec<Json>,
    /// For each message, the number of the one that it was given as, from 1.
    pub(crate) numbers: Vec<usize>,
    pub(crate) tools: Json,
    pub(crate) documents: Json,
    /// The row's `chat_template_kwargs`.
    pub(crate) variables: Json,
    /// A preference row's chosen and rejected answers, each of which follows the messages.
    pub(crate) answers: Option<[Vec<Json>; 2]>,
    /// Whether a message had null for its calls, as in a row that went through Arrow.
    pub(crate) has_null_calls: bool,
    /// What a request's clock shows, in place of the present.
    pub(crate) now: Option<Time>,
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

    /// A list of messages, or an object with `messages` and perhaps `tools`, `documents` and `chat_template_kwargs`.
    /// Any record that tok-mutators reads will do too: ShareGPT's, Alpaca's, a `prompt` with a `completion`, or one
    /// with a `chosen` and a `rejected` [answer](Self::answers).
    ///
    /// Keys that are null are dropped, roles such as `human` and `gpt` get their usual names, reasoning is given
    /// under each name that templates read, Anthropic's blocks become OpenAI's fields, and tools and calls that are
    /// JSON inside a string are parsed.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] for anything else.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        Self::from_any(parse_record(json)?)
    }

    fn from_any(record: Json) -> Result<Self, Error> {
        let messages = record.get("messages").unwrap_or(&record).items();
        let is_sharegpt = |message: &Json| message.get("from").is_some() && role(message).is_empty();
        let spells_a_call = |message: &Json| matches!(role(message), "function_call" | "tool_call");
        let record = match &record {
            Json::Object(_) if record.get("messages").is_none() => record,
            Json::List(_) if messages.iter().any(is_sharegpt) => Json::object([("conversations", record)]),
            _ if !messages.iter().any(spells_a_call) => return Self::from_record(record),
            Json::List(_) => Json::object([("messages", record)]),
            _ => record,
        };
        // The other forms are those of files, whose reader takes a record a line.
        let line = record.to_text();
        let episode = Reader::new("JSON", line.as_bytes()).next().unwrap_or(Ok(Vec::new()));
        Self::from_episode(&episode.map_err(|error| invalid(error.to_string()))?)
    }

    pub(crate) fn from_record(mut record: Json) -> Result<Self, Error> {
        let mut tools = listed("tools", record.take("tools"))?;
        if tools == Json::Null {
            tools = spellings::functions(record.take("functions"));
        }
        let documents = listed("documents", record.take("documents"))?;
        let variables = variables(record.take("chat_template_kwargs"))?;
        let [system, completion, chosen, rejected] =
            ["system", "completion", "chosen", "rejected"].map(|key| record.take(key));
        let given = messages_of(if let Json::Object(_) = record { record.take("messages") } else { record })?;

        // A dialogue that is complete may have such columns for another use.
        let is_complete = given
            .last()
            .is_some_and(|last| usual_role(role(last)) == Some("assistant") && !has_no_weight(last));
        let completion =
            (!is_complete && completion != Json::Null).then(|| answer(completion, &given)).transpose()?;
        let answers = match (is_complete, chosen, rejected) {
            (true, ..) | (_, Json::Null, Json::Null) => None,
            (_, Json::Null, _) | (_, _, Json::Null) => {
                return Err(invalid("it has only one of chosen and rejected".into()));
            }
            (_, chosen, rejected) => Some([answer(chosen, &given)?, answer(rejected, &given)?]),
        };
        let mut dialogue = Self {
            messages: Vec::new(),
            numbers: Vec::new(),
            tools: spellings::tools(tools),
            documents,
            variables,
            answers,
            has_null_calls: given.iter().any(|message| message.has_null("tool_calls")),
            now: None,
        };
        // Anthropic's requests have the system prompt beside the messages.
        if !message::is_blank(&system)
            && given.first().is_none_or(|first| first.get("content") != Some(&system))
        {
            spellings::push_message(message::new("system", system), &mut dialogue.messages)?;
            dialogue.numbers.resize(dialogue.messages.len(), 0);
        }
        dialogue.extend(given)?;
        if let Some(completion) = completion {
            dialogue.train_from(dialogue.messages.len());
            dialogue.extend(completion)?;
        }
        Ok(dialogue)
    }

    pub(crate) fn extend(&mut self, given: Vec<Json>) -> Result<(), Error> {
        let first = self.numbers.last().map_or(1, |last| last + 1);
        for (message, number) in given.into_iter().zip(first..) {
            spellings::push_message(message, &mut self.messages)?;
            self.numbers.resize(self.messages.len(), number);
        }
        Ok(())
    }

    /// A preference row gives its chosen and then its rejected answer, each after the messages and with only that
    /// answer in the mask. Any other dialogue gives itself.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] if an answer's tool calls are a string that isn't JSON.
    pub fn answers(mut self) -> Result<Vec<Self>, Error> {
        let Some(answers) = self.answers.take() else { return Ok(vec![self]) };
        self.train_from(self.messages.len());
        let with = |answer| {
            let mut dialogue = self.clone();
            dialogue.extend(answer).map(|()| dialogue)
        };
        answers.into_iter().map(with).collect()
    }

    /// For each of the assistant's messages, the dialogue as far as that one, with only that one in the mask.
    pub(crate) fn turns(&self) -> impl Iterator<Item = Self> {
        let trained = (0..self.messages.len()).filter(|&at| is_trained_on(&self.messages[at]));
        trained.map(|at| {
            let mut turn = self.up_to(at + 1);
            turn.train_from(at);
            turn
        })
    }

    /// The same with only the first `count` messages.
    pub(crate) fn up_to(&self, count: usize) -> Self {
        self.with_only(0..count)
    }

    /// The same with only the messages at these places.
    pub(crate) fn with_only(&self, places: impl Iterator<Item = usize>) -> Self {
        let (messages, numbers) = places.map(|at| (self.messages[at].clone(), self.numbers[at])).unzip();
        Self {
            messages,
            numbers,
            tools: self.tools.clone(),
            documents: self.documents.clone(),
            variables: self.variables.clone(),
            answers: None,
            has_null_calls: self.has_null_calls,
            now: self.now,
        }
    }

    /// Sets a variable that the dialogue doesn't have yet.
    pub(crate) fn offer_variable(&mut self, name: &str, value: Json) {
        match &self.variables {
            Json::Null => self.variables = Json::object([(name, value)]),
            given if given.get(name).is_none() => self.variables.set(name, value),
            _ => {}
        }
    }

    /// How many messages at the start give instructions.
    pub(crate) fn instructions(&self) -> usize {
        self.messages.iter().take_while(|message| matches!(role(message), "system" | "developer")).count()
    }

    /// Leaves only the last answer in the mask, with the tool calls that led to it.
    pub(crate) fn train_last_turn(&mut self) {
        let last_answer = self.messages.iter().rposition(|message| role(message) == "assistant").unwrap_or(0);
        let question = self.messages[..last_answer].iter().rposition(|message| role(message) == "user");
        self.train_from(question.unwrap_or(0));
    }

    fn train_from(&mut self, first: usize) {
        for message in self.messages[..first].iter_mut().filter(|message| is_trained_on(message)) {
            message.set("weight", Json::Int(0));
        }
    }
}

/// As [`Dialogue::from_json`], from any format that describes itself.
impl<'de> Deserialize<'de> for Dialogue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_any(Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// Python's `NaN` counts as null, since pandas writes it for a field that a message lacks.
pub(crate) fn parse_record(json: &str) -> Result<Json, Error> {
    let parse = |json: &str| Json::parse("the dialogue", json);
    parse(json).or_else(|error| parse(&tok_files::nullify_non_finite(json).ok_or(error)?))
}

fn invalid(reason: String) -> Error {
    Error::Json { what: "the dialogue".to_owned(), reason }
}

pub(crate) fn messages_of(list: Json) -> Result<Vec<Json>, Error> {
    match list {
        Json::List(messages) if messages.iter().all(|message| !role(message).is_empty()) => Ok(messages),
        _ => Err(invalid("expected a list of messages, each with a role".to_owned())),
    }
}

/// The messages of an answer, which is a text, a message or a list of them, in OpenAI's form or ShareGPT's.
/// It may repeat the `prompt`.
fn answer(given: Json, prompt: &[Json]) -> Result<Vec<Json>, Error> {
    let mut messages = match given {
        Json::Str(_) => vec![message::new("assistant", given)],
        Json::List(messages) => messages,
        message => vec![message],
    };
    for message in messages.iter_mut().filter(|message| message.get("from").is_some()) {
        message.rename("from", "role");
        message.rename("value", "content");
    }
    for message in
        messages.iter_mut().filter(|message| matches!(role(message), "function_call" | "tool_call"))
    {
        let part = Json::object([("type", "tool_call".into()), ("value", message.take("content"))]);
        *message = message::new("assistant", Json::List(vec![part]));
    }
    if messages.len() > prompt.len() && messages.starts_with(prompt) {
        messages.drain(..prompt.len());
    }
    messages_of(Json::List(messages))
}

/// An object, perhaps as JSON inside a string, without the nulls that Arrow fills in.
fn variables(mut given: Json) -> Result<Json, Error> {
    const WHAT: &str = "chat_template_kwargs";
    if let Json::Str(text) = &given {
        given = Json::parse(WHAT, if text.trim().is_empty() { "null" } else { text })?;
    }
    given.drop_nulls();
    let refusal = |reason| Err(Error::Json { what: WHAT.to_owned(), reason });
    let is_reserved = |name: &&str| {
        name.ends_with("_token") || ["messages", "tools", "documents", "add_generation_prompt"].contains(name)
    };
    match &given {
        Json::Null => Ok(given),
        Json::Object(fields) => match fields.iter().map(|(name, _)| name.as_str()).find(is_reserved) {
            Some(name) => refusal(format!("a dialogue can't set the variable {name:?}")),
            None if fields.is_empty() => Ok(Json::Null),
            None => Ok(given),
        },
        _ => refusal("expected an object".to_owned()),
    }
}
