//! How a template lays out the assistant's turns, learnt once by rendering a few small dialogues.

use tok_jinja::Rendering;

use crate::Dialogue;
use crate::json::Json;
use crate::template::{Ending, Template};
use crate::trust::Controls;
use crate::turns;
use crate::view::{Arguments, Contents, Form};

const QUESTION: &str = r#"{"role": "user", "content": "Why?"}"#;
// Some templates refuse an answer without reasoning, and some a dialogue without tools.
const ANSWERS: [&str; 2] = [
    r#"{"role": "assistant", "content": "So."}"#,
    r#"{"role": "assistant", "content": "So.", "reasoning": ""}"#,
];
const CALL: &str = r#"{"role": "assistant", "content": "", "tool_calls": [{"id": "call00001", "type": "function",
    "function": {"name": "find", "arguments": {"sought": "it"}}}]}"#;
const TOOLS: &str = r#"[{"type": "function", "function": {"name": "find", "description": "Finds.", "parameters":
    {"type": "object", "properties": {"sought": {"type": "string", "description": "What."}}, "required": ["sought"]}}}]"#;

/// A template's conventions. The examples are ChatML's.
#[derive(Default)]
pub struct Conventions {
    /// What the assistant's turn has before a plain answer, such as `<|im_start|>assistant\n`. The first is from the
    /// middle of a dialogue, and the second from its end.
    pub headers: Vec<String>,
    /// What the turn has after the answer, such as `<|im_end|>\n`.
    pub footer: String,
    /// Whether the footer has no added token, so that the token which ends a turn is written with the next turn.
    pub leaves_turns_open: bool,
    /// What `add_generation_prompt` adds to a dialogue.
    pub generation_prompt: String,
    /// Whether the arguments of a call come out as JSON only if they go in as a string.
    pub wants_string_arguments: bool,
}

impl Conventions {
    pub fn of(template: &Template, controls: &Controls) -> Self {
        let mut conventions =
            Self { wants_string_arguments: wants_string_arguments(template), ..Self::default() };
        let mut choices = ANSWERS.into_iter().flat_map(|answer| [(answer, "null"), (answer, TOOLS)]);
        let accepted = choices.find_map(|(answer, tools)| {
            let rendering = render(template, &[QUESTION, answer, QUESTION, answer], tools, &Ending::Closed)?;
            Some((rendering, tools))
        });
        let Some((rendering, tools)) = accepted else { return conventions };

        let text = rendering.text();
        let answers = turns::find(&rendering).into_iter().filter(|turn| turn.message % 2 == 1);
        for turn in answers {
            let Some(body) = turn.body else { continue };
            if conventions.headers.is_empty() {
                conventions.footer = text[body.end..turn.bytes.end].to_owned();
                conventions.leaves_turns_open = !controls.any_added_in(&conventions.footer);
            }
            conventions.headers.push(text[turn.bytes.start..body.start].to_owned());
        }
        conventions.generation_prompt = generation_prompt(template, tools).unwrap_or_default();
        conventions
    }
}

fn render(template: &Template, messages: &[&str], tools: &str, ending: &Ending) -> Option<Rendering> {
    let form = Form { contents: Contents::AsGiven, arguments: Arguments::AsGiven };
    template.render(&dialogue(messages, tools)?, form, ending).ok()
}

fn generation_prompt(template: &Template, tools: &str) -> Option<String> {
    let closed = render(template, &[QUESTION], tools, &Ending::Closed)?.into_text();
    let prompted = render(template, &[QUESTION], tools, &Ending::GenerationPrompt)?.into_text();
    let mut shared = common_length(&closed, &prompted);
    // A template may write `<|endoftext|>` where it would write `<|assistant|>`. The `<|` then belongs to the prompt.
    if shared < closed.len() {
        shared = closed[..shared].trim_end_matches(['<', '|', '｜', '[']).len();
    }
    Some(prompted[shared..].to_owned())
}

fn dialogue(messages: &[&str], tools: &str) -> Option<Dialogue> {
    Dialogue::from_json(&format!(r#"{{"messages": [{}], "tools": {tools}}}"#, messages.join(","))).ok()
}

fn wants_string_arguments(template: &Template) -> bool {
    let shows = |arguments, wanted: &str| {
        let mut dialogue = dialogue(&[QUESTION, CALL], TOOLS)?;
        dialogue.messages[1].set("reasoning_content", Json::from(""));
        let messages = Form { contents: Contents::AsGiven, arguments }.apply(&dialogue.messages);
        Some(template.render_as(&dialogue, messages, &Ending::Closed).ok()?.text().contains(wanted))
    };
    // An object is either refused, or printed as Python would print it.
    shows(Arguments::AsGiven, "{'sought': 'it'}") != Some(false)
        && shows(Arguments::Strings, r#"{"sought": "it"}"#) == Some(true)
}

/// The bytes of the characters that both start with.
pub fn common_length(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
