//! What a template does with a plain dialogue, learnt once by rendering a few.

use crate::Dialogue;
use crate::jinja::Rendering;
use crate::json::Json;
use crate::template::{Ending, Template};
use crate::trust::Controls;
use crate::turns::{self, Turn};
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

#[derive(Default)]
pub struct Habits {
    /// What the assistant's turn has before a plain answer: in the middle of a dialogue, and at its end.
    pub headers: Vec<String>,
    /// What it has after one.
    pub closing: String,
    /// Whether that has no added token, so that the token which ends a turn is written with the next one.
    pub leaves_turns_open: bool,
    pub generation_prompt: String,
    /// Whether the arguments of a call come out as JSON only if they go in as a string.
    pub wants_string_arguments: bool,
}

impl Habits {
    pub fn of(template: &Template, controls: &Controls) -> Self {
        let form = Form { contents: Contents::AsGiven, arguments: Arguments::AsGiven };
        let render = |messages: &[&str], tools, ending| {
            template.render(&dialogue(messages, tools)?, form, &ending).ok()
        };
        let mut habits = Self { wants_string_arguments: wants_string_arguments(template), ..Self::default() };
        let mut choices = ANSWERS.into_iter().flat_map(|answer| [(answer, "null"), (answer, TOOLS)]);
        let Some((plain, tools)) = choices.find_map(|(answer, tools)| {
            Some((render(&[QUESTION, answer, QUESTION, answer], tools, Ending::Closed)?, tools))
        }) else {
            return habits;
        };
        for Turn { bytes, speech, .. } in turns::find(&plain).into_iter().filter(|turn| turn.message % 2 == 1)
        {
            let Some(speech) = speech else { continue };
            if habits.headers.is_empty() {
                habits.closing = plain.text[speech.end..bytes.end].to_owned();
                habits.leaves_turns_open = !controls.any_added_in(&habits.closing);
            }
            habits.headers.push(plain.text[bytes.start..speech.start].to_owned());
        }
        let [closed, prompted] =
            [Ending::Closed, Ending::GenerationPrompt].map(|end| render(&[QUESTION], tools, end));
        if let (Some(Rendering { text: closed, .. }), Some(Rendering { text: prompted, .. })) =
            (closed, prompted)
        {
            // A template may end a dialogue with a token that it leaves out before a prompt, and that starts alike.
            let mut same = common_length(&closed, &prompted);
            if same < closed.len() {
                same = closed[..same].trim_end_matches(['<', '|', '｜', '[']).len();
            }
            habits.generation_prompt = prompted[same..].to_owned();
        }
        habits
    }
}

fn dialogue(messages: &[&str], tools: &str) -> Option<Dialogue> {
    Dialogue::from_json(&format!(r#"{{"messages": [{}], "tools": {tools}}}"#, messages.join(","))).ok()
}

fn wants_string_arguments(template: &Template) -> bool {
    let shows = |arguments, wanted: &str| {
        let mut dialogue = dialogue(&[QUESTION, CALL], TOOLS)?;
        dialogue.messages[1].set("reasoning_content", Json::from(""));
        let messages = Form { contents: Contents::AsGiven, arguments }.apply(&dialogue.messages);
        Some(template.render_as(&dialogue, messages, &Ending::Closed).ok()?.text.contains(wanted))
    };
    // An object is either refused, or printed as Python would print it.
    shows(Arguments::AsGiven, "{'sought': 'it'}") != Some(false)
        && shows(Arguments::Strings, r#"{"sought": "it"}"#) == Some(true)
}

/// The bytes of the characters that both start with.
pub fn common_length(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
