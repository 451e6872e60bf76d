//! What the three JSON formats share: a record holds a list of messages and any other fields.

use std::sync::Arc;

pub use super::objects::cause;
use super::objects::rename_clashes;
use super::{Format, Notes, conversations, messages, openai, roles, sharegpt};
use crate::example::{Header, Shape, header_of};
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
