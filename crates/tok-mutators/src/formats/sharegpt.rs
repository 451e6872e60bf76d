//! ShareGPT: OpenAI's messages under other names.

use super::{Notes, objects, roles};
use crate::Value;
use crate::example::{Header, Message};

const KEYS: [&str; 2] = ["from", "value"];

pub fn read(list: &Value, header: &mut Header) -> Result<Vec<Message>, String> {
    let mut all = objects::read_messages(list, KEYS)?;
    for message in &mut all {
        if let Some(role) = roles::usual_role(&message.role) {
            let name = std::mem::replace(&mut message.role, role.to_owned());
            if header.shape.names.iter().all(|(known, _)| known != role) {
                header.shape.names.push((role.to_owned(), name));
            }
        }
    }
    if header.fields.get("system").and_then(Value::as_str).is_some_and(|prompt| !prompt.is_empty()) {
        all.splice(..0, header.fields.remove("system").map(|prompt| Message::new("system", prompt)));
        header.shape.system_apart = Some(1);
    }
    Ok(all)
}

pub fn write(turns: Vec<Vec<Message>>, header: &mut Header, notes: &mut Notes) -> Value {
    let apart = header.shape.system_apart.and_then(|_| header.system.first()?.plain("system"));
    if let Some(prompt) = apart {
        header.fields.set("system", prompt);
        header.system.remove(0);
    }
    Value::array(header.system.drain(..).chain(turns.into_iter().flatten()).map(|mut message| {
        if objects::calls_tools(&message) {
            notes.insert("ShareGPT has no standard for tool calls, so they stay in OpenAI's fields");
        }
        let as_read = header.shape.names.iter().map(|(role, name)| (role.as_str(), name.as_str()));
        let mut names = as_read.chain(roles::NAMES.map(|(role, names)| (role, names[0])));
        if let Some((_, name)) = names.find(|&(role, _)| role == message.role) {
            message.role = name.to_owned();
        }
        objects::write_message(message, KEYS, notes)
    }))
}
