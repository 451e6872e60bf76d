//! What a model said: a message, the deltas that add up to it, and their JSON.

use std::fmt;

use crate::json::Json;

/// An assistant's message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// What it says to the user. The text of a call that couldn't be read is here too.
    pub content: String,
    /// What it thought first.
    pub reasoning: String,
    /// The tools that it calls.
    pub calls: Vec<Call>,
    /// What is wrong with it, each kind once. There is usually nothing.
    pub problems: Vec<Problem>,
    /// Any other fields that a response template names, with their JSON.
    pub fields: Vec<(String, String)>,
}

/// A call of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The model's own id for it, or else nine letters and digits that follow from the prompt and the call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// A JSON object, typed by the tool's schema.
    pub arguments: String,
}

/// Why a reply may not be what the model meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// It doesn't end with a token that ends a turn.
    CutOff,
    /// It ends its turn inside the reasoning.
    UnclosedReasoning,
    /// A call couldn't be read, and its text is in the content.
    MalformedCall,
    /// Another field of a response template couldn't be read, and its text is in the content.
    MalformedField,
    /// It lacks a field that a response template requires.
    MissingField,
}

/// What one more token added to a reply. None of it is ever taken back.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta {
    /// More of the content.
    Content(String),
    /// More of the reasoning.
    Reasoning(String),
    /// A whole call, and its index among the reply's.
    Call(usize, Call),
    /// The name of [another field](Reply::fields), and the JSON of its value. These come at the reply's end.
    Field(String, String),
    /// Something that is wrong.
    Problem(Problem),
}

/// The JSON of a reply or a delta.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// As chat templates take a message: the arguments of a call are an object.
    #[default]
    Message,
    /// As OpenAI's API sends it: they are JSON inside a string, and a delta's call has an `index`.
    OpenAi,
}

impl Reply {
    /// Adds the next delta.
    pub fn push(&mut self, delta: &Delta) {
        match delta {
            Delta::Content(text) => self.content += text,
            Delta::Reasoning(text) => self.reasoning += text,
            Delta::Call(_, call) => self.calls.push(call.clone()),
            Delta::Field(name, json) => self.fields.push((name.clone(), json.clone())),
            Delta::Problem(problem) => self.problems.push(*problem),
        }
    }

    /// OpenAI's `finish_reason`: `length`, `tool_calls` or `stop`.
    pub fn finish_reason(&self) -> &'static str {
        if self.problems.contains(&Problem::CutOff) {
            "length"
        } else if self.calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        }
    }

    /// An object with `role`, `content`, `reasoning_content` and `tool_calls`, and with `problems` if it has any.
    /// In OpenAI's shape, reasoning and calls are there only if it has some, and a content is null if it is empty
    /// beside calls.
    pub fn to_json(&self, shape: Shape) -> String {
        self.json(shape).to_text()
    }

    pub(crate) fn json(&self, shape: Shape) -> Json {
        let is_wire = shape == Shape::OpenAi;
        let text = |text: &str, may_be_null: bool| {
            if text.is_empty() && may_be_null { Json::Null } else { text.into() }
        };
        let content = text(&self.content, is_wire && !self.calls.is_empty());
        let mut message = Json::object([("role", "assistant".into()), ("content", content)]);
        if !is_wire || !self.reasoning.is_empty() {
            message.set("reasoning_content", text(&self.reasoning, true));
        }
        if !is_wire || !self.calls.is_empty() {
            message.set("tool_calls", Json::List(self.calls.iter().map(|call| call.json(shape)).collect()));
        }
        self.fields.iter().for_each(|(name, json)| message.set(name, parsed(json)));
        if !self.problems.is_empty() {
            message.set("problems", Json::List(self.problems.iter().map(|it| it.name().into()).collect()));
        }
        message
    }
}

impl Call {
    fn json(&self, shape: Shape) -> Json {
        let arguments = match shape {
            Shape::Message => parsed(&self.arguments),
            Shape::OpenAi => self.arguments.as_str().into(),
        };
        let function = Json::object([("name", self.name.as_str().into()), ("arguments", arguments)]);
        Json::object([("id", self.id.as_str().into()), ("type", "function".into()), ("function", function)])
    }
}

impl Delta {
    /// An object with one of a message's keys. Texts and lists add to those of the deltas before.
    pub fn to_json(&self, shape: Shape) -> String {
        let field = match self {
            Self::Content(text) => ("content", text.as_str().into()),
            Self::Reasoning(text) => ("reasoning_content", text.as_str().into()),
            Self::Call(index, call) => {
                let mut call = call.json(shape);
                if shape == Shape::OpenAi {
                    call.set("index", Json::Int(*index as i128));
                }
                ("tool_calls", Json::List(vec![call]))
            }
            Self::Field(name, json) => (name.as_str(), parsed(json)),
            Self::Problem(problem) => ("problems", Json::List(vec![problem.name().into()])),
        };
        Json::object([field]).to_text()
    }
}

impl Problem {
    /// As JSON spells it, such as `cut_off`.
    pub fn name(self) -> &'static str {
        match self {
            Self::CutOff => "cut_off",
            Self::UnclosedReasoning => "unclosed_reasoning",
            Self::MalformedCall => "malformed_call",
            Self::MalformedField => "malformed_field",
            Self::MissingField => "missing_field",
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A caller may have put anything in a public field, and then it stays a string.
fn parsed(json: &str) -> Json {
    Json::parse("", json).unwrap_or_else(|_| json.into())
}
