//! One turn of a dialogue, and what the chat formats keep around it.

use std::sync::Arc;

use crate::{Fields, Format, Value};

/// ParlAI's text for a turn in which the first speaker says nothing.
pub(crate) const SILENCE: &str = "__SILENCE__";

/// The field that keeps a content that isn't a string, such as a list of texts and images.
pub(crate) const PARTS: &str = "content_parts";

/// One conversation.
pub type Episode = Vec<Example>;

/// One turn: what is said to the model, and what it should answer.
///
/// An example also carries its tool calls, and shares its conversation's system prompt and fields, so these
/// survive wherever a mutator moves it. To keep them, change or clone an example instead of making a new one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    /// The user's words. It is empty if the assistant speaks unprompted.
    pub text: String,
    /// The right answers. There are none if the turn is unanswered.
    pub labels: Vec<String>,
    /// The answers to rank.
    pub candidates: Vec<String>,
    /// The other fields of a ParlAI line, or of the user's message.
    pub fields: Fields,
    pub(crate) extras: Option<Box<Extras>>,
    pub(crate) header: Option<Arc<Header>>,
}

/// The parts of a turn that few turns have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extras {
    /// System messages in mid-conversation, before the text.
    pub before: Vec<Message>,
    /// Tool calls and their results, between the text and the label.
    pub steps: Vec<Message>,
    /// The other fields of the assistant's message.
    pub label_fields: Fields,
    /// The file has a message for the text, though it looks like silence.
    pub spoken: bool,
}

/// What belongs to a whole conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub system: Vec<Message>,
    pub fields: Fields,
    pub shape: Shape,
}

/// How a record was laid out, to write it again in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub format: Option<Format>,
    /// How many fields came before the messages.
    pub position: Option<usize>,
    /// How many system messages were under a key of their own, if there was that key.
    pub system_apart: Option<usize>,
    /// Conversations: the length of each list of turns.
    pub groups: Vec<usize>,
    /// ShareGPT: each role, and what the file calls it.
    pub names: Vec<(String, String)>,
}

/// A chat message, with OpenAI's name for its role.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Message {
    pub role: String,
    pub content: Option<Value>,
    pub fields: Fields,
}

impl Message {
    pub fn new(role: &str, content: impl Into<Value>) -> Self {
        Self { role: role.to_owned(), content: Some(content.into()), fields: Fields::default() }
    }

    pub fn is_system(&self) -> bool {
        matches!(self.role.as_str(), "system" | "developer")
    }

    /// The content of a message of this role that has nothing else.
    pub fn plain(&self, role: &str) -> Option<&str> {
        self.content.as_ref()?.as_str().filter(|_| self.role == role && self.fields.is_empty())
    }
}

impl Example {
    /// An unanswered turn.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Adds a right answer.
    #[must_use]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.labels.push(label.into());
        self
    }

    /// The conversation's system prompt.
    pub fn system(&self) -> Option<&str> {
        self.header.as_ref()?.system.first()?.content.as_ref()?.as_str()
    }

    /// Replaces the system prompt. The one that is written is that of an episode's first example.
    pub fn set_system(&mut self, prompt: &str) {
        self.header_mut().system = vec![Message::new("system", prompt)];
    }

    /// A field of the user's message, or else of the assistant's, or else of the conversation.
    pub fn field(&self, key: &str) -> Option<&Value> {
        let of_label = || self.extras.as_ref()?.label_fields.get(key);
        self.fields.get(key).or_else(of_label).or_else(|| self.header.as_ref()?.fields.get(key))
    }

    /// Whether there is no message from the user.
    pub(crate) fn is_silent(&self) -> bool {
        (self.text.is_empty() || self.text == SILENCE) && !self.extras.as_ref().is_some_and(|x| x.spoken)
    }

    /// Whether it has tool calls or their results.
    pub(crate) fn uses_tools(&self) -> bool {
        // Anthropic's are among the parts of a content.
        let is_block = |json: &str| json.contains("\"tool_use\"") || json.contains("\"tool_result\"");
        let has_block = |fields: &Fields| fields.get(PARTS).and_then(Value::as_json).is_some_and(is_block);
        has_block(&self.fields)
            || self.extras.as_ref().is_some_and(|it| !it.steps.is_empty() || has_block(&it.label_fields))
    }

    pub(crate) fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub(crate) fn header_mut(&mut self) -> &mut Header {
        Arc::make_mut(self.header.get_or_insert_default())
    }

    /// Where the text's last line starts. In an episode's first text, what comes before is the context.
    pub(crate) fn last_line_start(&self) -> usize {
        memchr::memrchr(b'\n', self.text.as_bytes()).map_or(0, |at| at + 1)
    }

    /// Takes the context off the text, with its final newline.
    pub(crate) fn take_context(&mut self) -> String {
        match self.last_line_start() {
            0 => String::new(),
            start => self.text.drain(..start).collect(),
        }
    }
}

/// The header of the first example that has one.
pub(crate) fn header_of(episode: &[Example]) -> Option<&Arc<Header>> {
    episode.iter().find_map(|example| example.header.as_ref())
}
