//! From chat messages to examples, and back.
//!
//! A user's message is a text, and the reply that ends the turn is its label. Whatever comes between is a step.

use super::{Notes, objects};
use crate::example::{Extras, Message, PARTS};
use crate::{Episode, Example, Fields, Value};

const CANDIDATES: &str = "label_candidates";
const OTHER_LABELS: &str = "other_labels";

/// There is always one example at least, to carry the conversation's fields.
pub fn to_episode(messages: Vec<Message>) -> Episode {
    let (mut episode, mut before) = (Episode::new(), Vec::new());
    for message in messages {
        let from_user = message.role == "user";
        if from_user || episode.last().is_none_or(|turn| !turn.labels.is_empty()) {
            if message.is_system() {
                before.push(message);
                continue;
            }
            episode.push(Example::default());
        }
        let Some(turn) = episode.last_mut() else { continue };
        if !before.is_empty() {
            turn.extras_mut().before = std::mem::take(&mut before);
        }
        if from_user {
            (turn.text, turn.fields) = take_text(message);
            turn.candidates = turn.fields.remove_list(CANDIDATES);
            if turn.is_silent() {
                turn.extras_mut().spoken = true;
            }
        } else if message.role == "assistant" && message.content.is_some() && !objects::calls_tools(&message)
        {
            let (label, mut fields) = take_text(message);
            turn.labels = std::iter::once(label).chain(fields.remove_list(OTHER_LABELS)).collect();
            if !fields.is_empty() {
                turn.extras_mut().label_fields = fields;
            }
        } else {
            turn.extras_mut().steps.push(message);
        }
    }
    if episode.is_empty() || !before.is_empty() {
        let extras = (!before.is_empty()).then(|| Box::new(Extras { before, ..Extras::default() }));
        episode.push(Example { extras, ..Example::default() });
    }
    episode
}

pub fn of_example(example: &Example, notes: &mut Notes) -> Vec<Message> {
    let Extras { before: mut messages, steps, mut label_fields, .. } =
        example.extras.as_deref().cloned().unwrap_or_default();
    let mut fields = example.fields.clone();
    if !example.candidates.is_empty() {
        fields.set(CANDIDATES, Value::array(example.candidates.clone()));
        notes.insert("the format has no candidates, so they are in the extra field label_candidates");
    }
    if !example.is_silent() || !fields.is_empty() {
        messages.push(with_text("user", &example.text, fields));
    }
    messages.extend(steps);
    if let [label, others @ ..] = &example.labels[..] {
        if !others.is_empty() {
            label_fields.set(OTHER_LABELS, Value::array(others.to_vec()));
            notes.insert("the format has one answer a turn, so the rest are in the extra field other_labels");
        }
        messages.push(with_text("assistant", label, label_fields));
    }
    messages
}

fn take_text(Message { content, mut fields, .. }: Message) -> (String, Fields) {
    let text = content.map_or(Ok(String::new()), Value::into_string).unwrap_or_else(|parts| {
        let text = text_of(&parts);
        fields.set(PARTS, parts);
        text
    });
    (text, fields)
}

fn text_of(parts: &Value) -> String {
    let parts = objects::list(parts).unwrap_or_default();
    parts.iter().filter_map(|part| part.get("text")?.as_str()).collect::<Vec<_>>().join("\n")
}

/// A changed text takes the place of all the text parts, where the first of them was.
fn with_text(role: &str, text: &str, mut fields: Fields) -> Message {
    let content = match fields.remove(PARTS).map(|original| (objects::list(&original), original)) {
        Some((_, original)) if text_of(&original) == text => original,
        Some((Ok(mut parts), _)) => {
            let first = parts.iter().position(|part| part.get("text").is_some());
            let mut changed = first.map(|at| parts[at].clone()).unwrap_or_default();
            if first.is_none() {
                changed.set("type", "text");
            }
            changed.set("text", text);
            parts.retain(|part| part.get("text").is_none());
            parts.insert(first.unwrap_or(0), changed);
            Value::array(parts)
        }
        _ => text.into(),
    };
    Message { fields, ..Message::new(role, content) }
}
