//! OpenAI messages.

use super::{Notes, objects, roles};
use crate::example::{Header, Message};
use crate::fields::Object;
use crate::{Fields, Value};

pub const KEYS: [&str; 2] = ["role", "content"];

pub fn read(list: &Value) -> Result<Vec<Message>, String> {
    let mut all = objects::read_messages(list, KEYS)?;
    for message in &mut all {
        if let Some(role) = roles::usual_name(&message.role) {
            role.clone_into(&mut message.role);
        }
    }
    Ok(all)
}

pub fn write(turns: Vec<Vec<Message>>, header: &mut Header, notes: &mut Notes) -> Value {
    // ShareGPT files keep their tools as JSON inside a string.
    let tools = header.fields.get("tools").and_then(Value::as_str).and_then(Value::from_json);
    if let Some(tools) = tools.filter(|_| header.shape.format.is_none()) {
        header.fields.set("tools", tools);
    }
    let messages = header.system.drain(..).chain(turns.into_iter().flatten());
    Value::array(messages.map(|message| objects::write_message(with_tool_calls(message), KEYS, notes)))
}

/// Turns ShareGPT's `function_call` message, whose text is one call or a list of them, into OpenAI's form.
fn with_tool_calls(message: Message) -> Message {
    let text = message.content.as_ref().and_then(Value::as_str).filter(|_| message.role == "function_call");
    let Some(value) = text.and_then(Value::from_json) else { return message };
    let one = value.parse().map(|Object(function)| vec![function]);
    let Some(functions) = one.or_else(|| objects::list(&value).ok()) else { return message };
    let call = |function: Fields| {
        Fields(vec![("type".into(), "function".into()), ("function".into(), function.into())])
    };
    let mut converted = Message { fields: message.fields, ..Message::new("assistant", "") };
    converted.fields.set("tool_calls", Value::array(functions.into_iter().map(call)));
    converted
}
