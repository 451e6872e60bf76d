//! Replies whose every string is a word that occurs nowhere else, as a chat template renders them.

use tok_pipeline::Tokenizer;

use crate::json::Json;
use crate::renderer::{Rendered, Renderer, Settings};
use crate::template::Ending;
use crate::{Dialogue, Error, message, turns};

pub const QUESTION: &str = "Qzask";
pub const RESULT: &str = "Qzresult";
pub const FOLLOW_UP: &str = "Qzmore";
pub const REASONING: &str = "Qzthought";
pub const CONTENT: &str = "Qzsaid";
pub const NAMES: [&str; 2] = ["qzfind", "qzsend"];
pub const IDS: [&str; 2] = ["qzcallone", "qzcalltwo"];
pub const KEYS: [&str; 2] = ["qzfirst", "qzsecond"];
pub const VALUES: [&str; 2] = ["Qzhere", "Qzthere"];

/// Arguments of every type, with what templates escape. The proof has them, so the tools describe them.
pub const HARD_ARGUMENTS: &str = r#"{"qzfirst": "It's \"é\" <b> & \\n\n  {2}, 1", "qzsecond": "42", "whole": -7, "real": 0.5,
    "flag": false, "list": ["a b", "c"], "object": {"key": "d", "count": 2, "inner": {"flag": true}}}"#;
const PROPERTIES: &str = r#"{"qzfirst": {"type": "string"}, "qzsecond": {"type": "string"}, "whole": {"type": "integer"},
    "real": {"type": "number"}, "flag": {"type": "boolean"}, "list": {"type": "array", "items": {"type": "string"}},
    "object": {"type": "object", "additionalProperties": {"type": "string"}}}"#;

/// An answer. An empty text is none.
pub fn answer(reasoning: &str, content: &str, arguments: &[Json]) -> Json {
    let call = |(at, arguments): (usize, &Json)| {
        let function = Json::object([("name", NAMES[at].into()), ("arguments", arguments.clone())]);
        Json::object([("id", IDS[at].into()), ("type", "function".into()), ("function", function)])
    };
    let mut answer = message::new("assistant", content.into());
    answer.set("tool_calls", Json::List(arguments.iter().enumerate().map(call).collect()));
    if !reasoning.is_empty() {
        answer.set("reasoning_content", reasoning.into());
    }
    answer
}

pub fn one_argument() -> Json {
    Json::object([(KEYS[0], VALUES[0].into())])
}

pub fn question(text: &str) -> Json {
    message::new("user", text.into())
}

/// The result of an answer's call at this place.
pub fn result(at: usize) -> Json {
    let mut result = message::new("tool", RESULT.into());
    result.set("tool_call_id", IDS[at].into());
    result.set("name", NAMES[at].into());
    result
}

pub fn tools() -> Json {
    let mut properties = Json::parse("", PROPERTIES).unwrap_or_default();
    if let Json::Object(properties) = &mut properties {
        properties.iter_mut().for_each(|(_, schema)| schema.set("description", "Any.".into()));
    }
    let tool = |name: &str| {
        let required = Json::List(Vec::new());
        let parameters = Json::object([
            ("type", "object".into()),
            ("properties", properties.clone()),
            ("required", required),
        ]);
        let function = Json::object([
            ("name", name.into()),
            ("description", "Acts.".into()),
            ("parameters", parameters),
        ]);
        Json::object([("type", "function".into()), ("function", function)])
    };
    Json::List(NAMES.map(tool).into())
}

/// Renders samples through one template.
#[derive(Clone)]
pub struct Sampler<'a> {
    pub renderer: &'a Renderer,
    pub settings: Settings,
    tokenizer: &'a Tokenizer,
    tools: Json,
    /// The messages before the answer, and the last word in them.
    history: (Vec<Json>, &'static str),
    /// Whether to ask for reasoning, or for none, in place of the template's default.
    thinks: Option<bool>,
}

impl<'a> Sampler<'a> {
    pub fn new(renderer: &'a Renderer, settings: &Settings, tokenizer: &'a Tokenizer) -> Self {
        let settings = Settings { repairs: true, ..settings.clone() };
        let history = (vec![question(QUESTION)], QUESTION);
        let sampler = Self { renderer, settings, tokenizer, tools: tools(), history, thinks: None };
        // A template may refuse any tools.
        if sampler.prompt().is_some() { sampler } else { Self { tools: Json::Null, ..sampler } }
    }

    /// For an answer that follows a tool's result.
    pub fn after_a_result(&self) -> Self {
        let history = vec![question(QUESTION), answer("", "", &[one_argument()]), result(0)];
        Self { history: (history, RESULT), ..self.clone() }
    }

    /// With the template's default, with reasoning, and with none.
    pub fn in_each_mode(&self) -> [Self; 3] {
        [None, Some(true), Some(false)].map(|thinks| Self { thinks, ..self.clone() })
    }

    /// The tags that end any model's turn or pad it.
    pub fn usual_ends(&self) -> Vec<String> {
        let roles = &self.tokenizer.spec().metadata.roles;
        ["eos_token", "pad_token"].iter().filter_map(|role| roles.get(*role).cloned()).collect()
    }

    pub fn dialogue(&self, messages: Vec<Json>) -> Result<Dialogue, Error> {
        let record = Json::object([("messages", Json::List(messages)), ("tools", self.tools.clone())]);
        let mut dialogue = Dialogue::from_record(record)?;
        // The clock may be missing, as in a browser.
        dialogue.now = "2000-01-01".parse().ok();
        if let Some(thinks) = self.thinks {
            ["enable_thinking", "thinking"]
                .into_iter()
                .for_each(|name| dialogue.offer_variable(name, Json::Bool(thinks)));
        }
        Ok(dialogue)
    }

    /// The text after the history's last word, when these messages follow. With a last answer, it ends with that one's turn.
    pub fn render(&self, further: &[Json], ending: &Ending) -> Result<String, Error> {
        let (history, last_word) = &self.history;
        let dialogue = self.dialogue([history, further].concat())?;
        let Rendered { rendering, dialogue: repaired, .. } =
            self.renderer.render(&dialogue, &self.settings, ending)?;
        let refusal = |cause: &str| Error::Template(cause.to_owned());
        let has_words = |message: &Json| message::texts(message).any(|text| !text.is_empty());
        if !repaired.messages.iter().map(has_words).eq(dialogue.messages.iter().map(has_words)) {
            return Err(refusal("it has no place for all of a message"));
        }
        let text = rendering.text();
        let start = text.rfind(last_word).ok_or_else(|| refusal("it doesn't write a message as it is"))?
            + last_word.len();
        let last_turn =
            turns::find(&rendering).into_iter().rfind(|turn| turn.message + 1 == dialogue.messages.len());
        let end = last_turn.map(|turn| turn.bytes.end).filter(|&end| start < end && end < text.len());
        // Some templates end every dialogue with the same text, such as a generation prompt.
        let is_trailer = |&end: &usize| {
            *ending == Ending::Closed
                && !further.is_empty()
                && self.render(&[], ending).is_ok_and(|it| it.ends_with(&text[end..]))
        };
        Ok(text[start..end.filter(is_trailer).unwrap_or(text.len())].to_owned())
    }

    pub fn prompt(&self) -> Option<String> {
        self.render(&[], &Ending::GenerationPrompt).ok()
    }

    pub fn turn(&self, answer: Json) -> Option<String> {
        self.render(&[answer], &Ending::Closed).ok()
    }
}
