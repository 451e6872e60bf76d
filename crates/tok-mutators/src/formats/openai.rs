//! OpenAI messages.

use super::{Notes, calls, objects, roles};
use crate::Value;
use crate::example::{Header, Message};

pub const KEYS: [&str; 2] = ["role", "content"];

pub fn read(list: &Value) -> Result<Vec<Message>, String> {
    let mut all = objects::read_messages(list, KEYS)?;
    for message in &mut all {
        if let Some(role) = roles::usual_role(&message.role) {
            role.clone_into(&mut message.role);
        }
    }
    Ok(all)
}

pub fn write(turns: Vec<Vec<Message>>, header: &mut Header, notes: &mut Notes) -> Value {
    // ShareGPT files keep their tools as JSON inside a string, which is empty if there are none.
    let tools = header.fields.get("tools").and_then(Value::as_str).filter(|_| header.shape.format.is_none());
    match tools.map(|tools| (tools.trim(), Value::from_json(tools))) {
        Some(("" | "[]", _)) => drop(header.fields.remove("tools")),
        Some((_, Some(tools))) => header.fields.set("tools", tools),
        _ => {}
    }
    let mut messages: Vec<Message> = header.system.drain(..).chain(turns.into_iter().flatten()).collect();
    calls::convert(&mut messages);
    Value::array(messages.into_iter().map(|message| objects::write_message(message, KEYS, notes)))
}
