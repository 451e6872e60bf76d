//! What the three JSON formats share: a record holds a list of messages and any other fields.

use std::sync::Arc;

use super::{Format, Notes, conversations, messages, openai, roles, sharegpt};
use crate::example::{Header, Message, Shape, header_of};
use crate::fields::Object;
use crate::{Episode, Example, Fields, Value};

pub fn read(format: Format, mut fields: Fields) -> Result<Episode, String> {
    let key = format.list_key();
    let shape = Shape { format: Some(format), position: fields.position(key), ..Shape::default() };
    let list = fields.remove(key).ok_or_else(|| format!("there is no {key:?} key"))?;
    let mut header = Header { system: Vec::new(), fields, shape };
    let mut all = match format {
        Format::Conversations => conversations::read(&list, &mut header),
        Format::ShareGpt => sharegpt::read(&list, &mut header),
        Format::OpenAi | Format::Parlai => openai::read(&list),
    }
    .map_err(|reason| format!("{key}: {reason}"))?;
    roles::check(&all, all.iter().any(|message| message.role == "user"))?;
    header.system = all.drain(..all.iter().take_while(|message| message.is_system()).count()).collect();
    let (mut episode, header) = (messages::to_episode(all), Arc::new(header));
    episode.iter_mut().for_each(|example| example.header = Some(header.clone()));
    Ok(episode)
}

pub fn write(format: Format, episode: &[Example], notes: &mut Notes) -> Value {
    let mut header = header_of(episode).map(|header| Header::clone(header)).unwrap_or_default();
    if header.shape.format != Some(format) {
        header.shape = Shape { position: header.shape.position, ..Shape::default() };
    }
    let turns = episode.iter().map(|example| messages::of_example(example, notes)).collect();
    rename_clashes(&mut header.fields, &[format.list_key()], notes);
    let list = match format {
        Format::Conversations => conversations::write(turns, &mut header, notes),
        Format::ShareGpt => sharegpt::write(turns, &mut header, notes),
        Format::OpenAi | Format::Parlai => openai::write(turns, &mut header, notes),
    };
    let position = header.shape.position.unwrap_or(usize::MAX).min(header.fields.0.len());
    header.fields.0.insert(position, (format.list_key().to_owned(), list));
    header.fields.into()
}

/// The objects of a JSON list.
pub fn objects(list: &Value) -> Result<Vec<Fields>, String> {
    let json = list.as_json().ok_or("expected a list, and found a string")?;
    let objects: Vec<Object> = serde_json::from_str(json).map_err(|error| cause(&error))?;
    Ok(objects.into_iter().map(|Object(fields)| fields).collect())
}

/// A list's messages, given the keys of the role and the content.
pub fn read_messages(list: &Value, [role, content]: [&str; 2]) -> Result<Vec<Message>, String> {
    let read = |(mut fields, number): (Fields, usize)| {
        let name = fields.remove(role).and_then(|name| name.into_string().ok());
        let name = name.ok_or_else(|| format!("message {number} has no {role:?} string"))?;
        let message = Message { role: name, content: fields.remove(content), fields };
        if message.content.is_none() && !messages::calls_tools(&message) {
            return Err(format!("message {number} has no {content:?}"));
        }
        Ok(message)
    };
    objects(list)?.into_iter().zip(1..).map(read).collect()
}

/// A message as an object, given the keys of the role and the content.
pub fn write_message(mut message: Message, keys: [&str; 2], notes: &mut Notes) -> Fields {
    rename_clashes(&mut message.fields, &keys, notes);
    let mut object = Fields(vec![(keys[0].to_owned(), message.role.into())]);
    object.0.extend(message.content.map(|content| (keys[1].to_owned(), content)));
    object.0.append(&mut message.fields.0);
    object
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
