//! ParlAI Conversations: speakers with any names take turns, and the context stands for the system prompt.

use super::{Notes, objects};
use crate::example::{Header, Message};
use crate::{Fields, Value, non_finite};

/// The field that gives a turn's role where its `id` and its place don't.
const ROLE: &str = "chat_role";

/// Tells each turn's role as ParlAI does, by taking turns, unless the speaker is named after a role.
#[derive(Default)]
struct Speakers {
    user_spoke_last: bool,
}

impl Speakers {
    fn guess<'a>(&self, id: &'a str) -> &'a str {
        match id {
            "context" => "system",
            "user" | "assistant" | "system" | "tool" => id,
            _ if self.user_spoke_last => "assistant",
            _ => "user",
        }
    }

    fn advance(&mut self, role: &str) {
        self.user_spoke_last = role == "user" || self.user_spoke_last && role != "assistant";
    }

    fn read(&mut self, mut fields: Fields, usual: Option<&str>) -> Result<Message, String> {
        let id = fields.get("id").map(Value::to_string).unwrap_or_default();
        let given = fields.remove(ROLE).map(|role| role.to_string());
        let role = given.unwrap_or_else(|| usual.unwrap_or(self.guess(&id)).to_owned());
        if id == default_id(&role) {
            fields.remove("id");
        }
        self.advance(&role);
        let message = Message { role, content: fields.remove("text"), fields };
        if message.content.is_none() && !objects::calls_tools(&message) {
            return Err(format!("a turn of {id:?} has no \"text\""));
        }
        Ok(message)
    }

    fn write(&mut self, mut message: Message, usual: Option<&str>, notes: &mut Notes) -> Fields {
        let id = message.fields.remove("id").unwrap_or_else(|| default_id(&message.role).into());
        let in_turn = message.is_system() || message.role == self.guess("");
        if !in_turn || objects::calls_tools(&message) {
            notes.insert(
                "ParlAI expects two speakers who take turns, and will misread tool calls and extra turns",
            );
        }
        if usual.unwrap_or(self.guess(&id.to_string())) != message.role {
            message.fields.set(ROLE, message.role.as_str());
        }
        self.advance(&message.role);
        let mut turn = objects::write_message(message, ["id", "text"], notes);
        turn.set("id", id);
        turn
    }
}

fn default_id(role: &str) -> &str {
    if matches!(role, "system" | "developer") { "context" } else { role }
}

pub fn read(list: &Value, header: &mut Header) -> Result<Vec<Message>, String> {
    let (mut all, mut speakers) = (Vec::new(), Speakers::default());
    let context = header.fields.get("context").and_then(|context| objects::list(context).ok());
    if let Some(context) = context.filter(|turns| turns.iter().all(|turn| turn.get("text").is_some())) {
        header.shape.system_apart = Some(context.len());
        for turn in context {
            all.push(speakers.read(turn, Some("system"))?);
        }
        header.fields.remove("context");
    }
    let groups = list.as_json().and_then(|json| non_finite::items(json).ok());
    for group in groups.ok_or("expected a list of lists of turns")? {
        let turns = objects::list(&Value::json(group.to_owned()))?;
        header.shape.groups.push(turns.len());
        for turn in turns {
            all.push(speakers.read(turn, None)?);
        }
    }
    Ok(all)
}

pub fn write(mut turns: Vec<Vec<Message>>, header: &mut Header, notes: &mut Notes) -> Value {
    let (mut speakers, shape) = (Speakers::default(), &header.shape);
    let apart = if shape.format.is_some() { shape.system_apart.unwrap_or(0) } else { usize::MAX };
    let inline = header.system.split_off(apart.min(header.system.len()));
    if shape.system_apart.is_some() || !header.system.is_empty() {
        objects::rename_clashes(&mut header.fields, &["context"], notes);
        let context = header.system.drain(..).map(|message| speakers.write(message, Some("system"), notes));
        header.fields.set("context", Value::array(context));
    }
    turns.insert(0, inline);
    let lengths: Vec<usize> = turns.iter().map(Vec::len).filter(|&length| length > 0).collect();
    let same_total = shape.groups.iter().sum::<usize>() == lengths.iter().sum::<usize>();
    let mut all = turns.into_iter().flatten().map(|message| speakers.write(message, None, notes));
    let groups = if same_total { &shape.groups } else { &lengths };
    Value::array(groups.iter().map(|&length| Value::array(all.by_ref().take(length))))
}
