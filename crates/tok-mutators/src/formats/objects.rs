//! JSON objects as messages, and back.

use super::format::Notes;
use crate::example::Message;
use crate::{Fields, Value};

/// The objects of a JSON list.
pub fn list(list: &Value) -> Result<Vec<Fields>, String> {
    let json = list.as_json().ok_or("expected a list, and found a string")?;
    Fields::parse_list(json).map_err(|error| cause(&error))
}

/// A list's messages, given the keys of the role and the content.
pub fn read_messages(list: &Value, [role, content]: [&str; 2]) -> Result<Vec<Message>, String> {
    let read = |(mut fields, number): (Fields, usize)| {
        let name = fields.remove(role).and_then(|name| name.into_string().ok());
        let name = name.ok_or_else(|| format!("message {number} has no {role:?} string"))?;
        let message = Message { role: name, content: fields.remove(content), fields };
        let has = |key: &&str| message.fields.get(key).is_some();
        let speaks_otherwise = ["reasoning_content", "thinking", "reasoning", "refusal"].iter().any(has);
        if message.content.is_none() && !calls_tools(&message) && !speaks_otherwise {
            return Err(format!("message {number} has no {content:?}"));
        }
        Ok(message)
    };
    self::list(list)?.into_iter().zip(1..).map(read).collect()
}

/// A message as an object, given the keys of the role and the content.
pub fn write_message(mut message: Message, keys: [&str; 2], notes: &mut Notes) -> Fields {
    rename_clashes(&mut message.fields, &keys, notes);
    let mut object = Fields(vec![(keys[0].to_owned(), message.role.into())]);
    object.0.extend(message.content.map(|content| (keys[1].to_owned(), content)));
    object.0.append(&mut message.fields.0);
    object
}

pub fn calls_tools(message: &Message) -> bool {
    let mut calls = ["tool_calls", "function_call"].into_iter().filter_map(|key| message.fields.get(key));
    calls.any(|calls| !matches!(calls.as_json(), Some("null" | "[]")))
}

pub const RENAMED: &str =
    "a field's name is reserved or not allowed in this format, so it is written with a _";

pub fn rename_clashes(fields: &mut Fields, reserved: &[&str], notes: &mut Notes) {
    for (key, _) in fields.0.iter_mut().filter(|(key, _)| reserved.contains(&key.as_str())) {
        key.insert(0, '_');
        notes.insert(RENAMED);
    }
}

/// A JSON error without its place, which counts from the start of a fragment.
pub fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).to_owned()
}
