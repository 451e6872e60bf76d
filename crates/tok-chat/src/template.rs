//! A chat template with its variables, run as transformers runs it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tok_jinja::{Kind, Rendering, Source, Value, is_space};

use crate::json::Json;
use crate::message::{self, REASONING};
use crate::view::{self, Arguments, Contents, Form};
use crate::{Dialogue, Error};

/// Put at the end of a message that is to be continued, to find that place in the text.
const OPEN_END: &str = "CONTINUE_FINAL_MESSAGE_TAG ";

/// What a rendering ends with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Closed,
    GenerationPrompt,
    /// This field of the last message is left open.
    Continued(String),
}

pub struct Template {
    pub jinja: tok_jinja::Template,
    variables: BTreeMap<String, Json>,
    fuel: u64,
}

impl Template {
    pub fn new(source: &str, variables: BTreeMap<String, Json>, fuel: u64) -> Result<Self, Error> {
        Ok(Self { jinja: tok_jinja::Template::compile(source).map_err(explain)?, variables, fuel })
    }

    /// Renders in the usual form. If the template fails on that, it gets each other form that differs.
    pub fn render(&self, dialogue: &Dialogue, usual: Form, ending: &Ending) -> Result<Rendering, Error> {
        self.render_as(dialogue, usual.apply(&dialogue.messages), ending).or_else(|error| {
            let mut tried = vec![usual.apply(&dialogue.messages)];
            for contents in [usual.contents, Contents::Strings, Contents::Parts] {
                for arguments in [usual.arguments, Arguments::Strings] {
                    let messages = Form { contents, arguments }.apply(&dialogue.messages);
                    if tried.contains(&messages) {
                        continue;
                    }
                    // A template that gets by with parts only by printing or skipping the list did mean to refuse.
                    match self.render_as(dialogue, messages.clone(), ending) {
                        Ok(rendering) if contents != Contents::Parts || reads_parts(&rendering) => {
                            return Ok(rendering);
                        }
                        _ => tried.push(messages),
                    }
                }
            }
            Err(error)
        })
    }

    pub fn render_as(
        &self,
        dialogue: &Dialogue,
        mut messages: Vec<Cow<'_, Json>>,
        ending: &Ending,
    ) -> Result<Rendering, Error> {
        let open = match ending {
            Ending::Continued(field) => Some(leave_open(&mut messages, field)?),
            _ => None,
        };
        let variable = |name: &str| match name {
            "messages" => view::messages(&messages).map(Some),
            "tools" => view::shared(self.tools(dialogue), 0).map(Some),
            "documents" => view::shared(self.documents(dialogue), view::FIRST_DOCUMENT).map(Some),
            "add_generation_prompt" => Ok(Some(Value::bool(*ending == Ending::GenerationPrompt))),
            _ => {
                let untrusted = Source { kind: Kind::Label, ..Source::default() };
                let own = dialogue.variables.get(name).map(|value| (value, untrusted));
                let given = own.or_else(|| Some((self.variables.get(name)?, Source::default())));
                given.map(|(value, source)| value.to_value("", &|_, _| source)).transpose()
            }
        };
        let mut rendering = self.jinja.render_at(dialogue.now, self.fuel, &variable).map_err(explain)?;
        if let Some(said) = open {
            let text = rendering.text();
            let end = text.rfind(OPEN_END.trim_end()).filter(|_| text.contains(said.trim_matches(is_space)));
            let end = end.ok_or_else(|| cannot_continue("the template leaves out some of it"))?;
            // A template that trims a message would have trimmed this one's end.
            let is_trimmed = !text[end..].starts_with(OPEN_END);
            let end = if is_trimmed { text[..end].trim_end_matches(is_space).len() } else { end };
            rendering.truncate(end);
        }
        Ok(rendering)
    }

    pub fn tools<'a>(&'a self, dialogue: &'a Dialogue) -> &'a Json {
        self.own_or_given(&dialogue.tools, "tools")
    }

    /// The tools for dialogues that have none of their own.
    pub fn usual_tools(&self) -> &Json {
        self.own_or_given(&Json::Null, "tools")
    }

    pub fn documents<'a>(&'a self, dialogue: &'a Dialogue) -> &'a Json {
        self.own_or_given(&dialogue.documents, "documents")
    }

    fn own_or_given<'a>(&'a self, own: &'a Json, name: &str) -> &'a Json {
        self.variables.get(name).filter(|_| *own == Json::Null).unwrap_or(own)
    }
}

fn reads_parts(rendering: &Rendering) -> bool {
    let shows = |kind| rendering.runs().any(|(_, provenance)| provenance.source.kind == kind);
    shows(Kind::Content) && !shows(Kind::PartKey)
}

/// Marks the end of the last message's field, and returns its text.
fn leave_open(messages: &mut [Cow<'_, Json>], field: &str) -> Result<String, Error> {
    let last = messages.last_mut().ok_or_else(|| cannot_continue("there is none"))?.to_mut();
    let missing = || cannot_continue(&format!("it has no text under {field:?}"));
    let said = last.get(field).ok_or_else(missing)?.clone();
    let text = match field {
        "content" => message::texts(last).last(),
        _ => said.as_str(),
    };
    let text = text.ok_or_else(missing)?.to_owned();
    let open = Json::from(format!("{text}{OPEN_END}"));
    for &name in if REASONING.contains(&field) { &REASONING[..] } else { std::slice::from_ref(&field) } {
        match last.get_mut(name).filter(|value| **value == said) {
            Some(Json::List(parts)) => {
                parts
                    .iter_mut()
                    .rfind(|part| part.get("text").is_some())
                    .into_iter()
                    .for_each(|part| part.set("text", open.clone()));
            }
            Some(value) => *value = open.clone(),
            None => {}
        }
    }
    Ok(text)
}

fn cannot_continue(reason: &str) -> Error {
    Error::Template(format!("can't continue the final message: {reason}"))
}

fn explain(error: tok_jinja::Error) -> Error {
    Error::Template(error.to_string())
}
