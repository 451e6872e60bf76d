//! A few small dialogues, whose renderings show how a template lays out any other.

use tok_jinja::{Kind, Rendering};

use crate::Dialogue;
use crate::json::Json;
use crate::markup::Markup;
use crate::message::{self, role};
use crate::template::{Ending, Template};
use crate::turns::{self, Turn};
use crate::view::{Arguments, Contents, Form};

const QUESTION: &str = r#"{"role": "user", "content": "Why?"}"#;
// Some templates refuse an answer without reasoning, and some a dialogue without tools.
const ANSWERS: [&str; 2] = [
    r#"{"role": "assistant", "content": "So."}"#,
    r#"{"role": "assistant", "content": "So.", "reasoning": ""}"#,
];
const REASONED: &str = r#"{"role": "assistant", "content": "So.", "reasoning": "Well."}"#;
const CALL: &str = r#"{"role": "assistant", "content": "", "reasoning": "", "tool_calls": [{"id": "call00001",
    "type": "function", "function": {"name": "find", "arguments": {"sought": "it"}}}]}"#;
const RESULT: &str = r#"{"role": "tool", "content": "Here.", "tool_call_id": "call00001", "name": "find"}"#;
const INSTRUCTIONS: [&str; 2] =
    [r#"{"role": "system", "content": "Help."}"#, r#"{"role": "developer", "content": "Help."}"#];
const TOOLS: &str = r#"[{"type": "function", "function": {"name": "find", "description": "Finds.", "parameters":
    {"type": "object", "properties": {"sought": {"type": "string", "description": "What."}}, "required": ["sought"]}}}]"#;

/// One dialogue, as the template renders it.
pub struct Probe {
    dialogue: Dialogue,
    rendering: Rendering,
    pub turns: Vec<Turn>,
}

impl Probe {
    fn new(template: &Template, messages: &[&str], tools: &str, variables: &Json) -> Option<Self> {
        let dialogue = Dialogue { variables: variables.clone(), ..dialogue(messages, tools)? };
        let rendering = render(template, &dialogue, &Ending::Closed)?;
        Some(Self { turns: turns::find(&rendering), dialogue, rendering })
    }

    pub fn text(&self) -> &str {
        self.rendering.text()
    }

    pub fn role(&self, turn: &Turn) -> &str {
        role(&self.dialogue.messages[turn.message])
    }

    /// The text of the messages before this one.
    pub fn before(&self, template: &Template, message: usize, ending: &Ending) -> Option<String> {
        render(template, &self.dialogue.up_to(message), ending).map(Rendering::into_text)
    }
}

/// Those that the template accepts.
pub struct Probes {
    /// Two questions, each with a plain answer.
    pub plain: Option<Probe>,
    /// A question, a tool call, its result and a plain answer.
    pub call: Option<Probe>,
    /// One with reasoning, and one for each role that gives instructions.
    others: Vec<Probe>,
}

impl Probes {
    /// `variables` are a dialogue's own.
    pub fn of(template: &Template, variables: &Json) -> Self {
        let probe = |messages: &[&str], tools| Probe::new(template, messages, tools, variables);
        let mut choices = ANSWERS.into_iter().flat_map(|answer| [(answer, "null"), (answer, TOOLS)]);
        let accepted = choices.find_map(|(answer, tools)| {
            Some((probe(&[QUESTION, answer, QUESTION, answer], tools)?, answer, tools))
        });
        let Some((plain, answer, tools)) = accepted else {
            return Self { plain: None, call: None, others: Vec::new() };
        };
        let others = [[QUESTION, REASONED], [INSTRUCTIONS[0], QUESTION], [INSTRUCTIONS[1], QUESTION]];
        Self {
            plain: Some(plain),
            call: probe(&[QUESTION, CALL, RESULT, answer], TOOLS),
            others: others.iter().filter_map(|messages| probe(messages, tools)).collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Probe> {
        self.plain.iter().chain(&self.call).chain(&self.others)
    }
}

/// What a probe's prompt has after the question or the result that it ends with.
pub fn after_last_message(prompt: &str) -> &str {
    let after = |content| prompt.rsplit(content).next().unwrap_or_default();
    std::cmp::min_by_key(after("Why?"), after("Here."), |rest| rest.len())
}

/// The tags that a part such as an image adds to a question. There is no list if the template passes over the part.
pub fn tags_for(template: &Template, part: &Json, markup: &Markup) -> Option<Vec<u32>> {
    let question = Json::object([("type", "text".into()), ("text", "Why?".into())]);
    let with_parts = |parts: Vec<Json>| {
        let mut dialogue = dialogue(&[QUESTION], "null")?;
        dialogue.messages[0] = message::new("user", Json::List(parts));
        render(template, &dialogue, &Ending::Closed)
    };
    let without = with_parts(vec![question.clone()])?;
    let with = with_parts(vec![part.clone(), question])?;
    let prints_parts = with.runs().any(|(_, provenance)| provenance.source.kind == Kind::PartKey);
    let words = |rendering: &Rendering| rendering.text().split_whitespace().map(str::len).sum::<usize>();
    if prints_parts || words(&with) <= words(&without) {
        return None;
    }
    let mut usual = markup.find(without.text()).map(|(tag, _)| tag.id).peekable();
    Some(
        markup.find(with.text()).map(|(tag, _)| tag.id).filter(|id| usual.next_if_eq(id).is_none()).collect(),
    )
}

/// Whether the arguments of a call come out as JSON only if they go in as a string.
pub fn wants_string_arguments(template: &Template) -> bool {
    let shows = |arguments, wanted: &str| {
        let dialogue = dialogue(&[QUESTION, CALL], TOOLS)?;
        let messages = Form { contents: Contents::AsGiven, arguments }.apply(&dialogue.messages);
        Some(template.render_as(&dialogue, messages, &Ending::Closed).ok()?.text().contains(wanted))
    };
    // An object is either refused, or printed as Python would print it.
    shows(Arguments::AsGiven, "{'sought': 'it'}") != Some(false)
        && shows(Arguments::Strings, r#"{"sought": "it"}"#) == Some(true)
}

fn render(template: &Template, dialogue: &Dialogue, ending: &Ending) -> Option<Rendering> {
    let form = Form { contents: Contents::AsGiven, arguments: Arguments::AsGiven };
    template.render(dialogue, form, ending).ok()
}

fn dialogue(messages: &[&str], tools: &str) -> Option<Dialogue> {
    Dialogue::from_json(&format!(r#"{{"messages": [{}], "tools": {tools}}}"#, messages.join(","))).ok()
}
