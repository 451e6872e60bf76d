//! Records that have a prompt and answers in place of a list of messages.
//!
//! | form | keys |
//! |---|---|
//! | TRL's | `prompt`, with `completion` or with `chosen` and `rejected`; each a text or a list of messages |
//! | TRL's with no prompt | `chosen` and `rejected`, each a whole conversation |
//! | Alpaca | `instruction` and `output`, and perhaps `input` (Dolly's `context`), `system` and `history` |
//!
//! A record's `chosen` and `rejected` stay its fields, and hold just the answers. Its messages are what leads up to them.

use super::{objects, openai};
use crate::{Fields, Value};

/// Gives the record `messages`, if it is in one of these forms.
pub fn add_messages(fields: &mut Fields) -> Result<(), String> {
    let has = |key| fields.get(key).is_some_and(|value| !value.is_null());
    let has_two_answers = has("chosen") && has("rejected");
    let prompt = ["prompt", "instruction", "question"].into_iter().find(|key| has(key));
    let answer = ["completion", "output", "response"].into_iter().find(|key| has(key));
    let shared = if has_two_answers { take_shared_start(fields) } else { None };
    let mut messages = match (shared, prompt, answer) {
        (Some(shared), ..) => shared,
        (None, Some(prompt), _) if has_two_answers => take_prompt(fields, prompt)?,
        (None, Some(prompt), Some(answer)) => {
            let mut messages = take_prompt(fields, prompt)?;
            messages.extend(take(fields, answer, "assistant")?);
            messages
        }
        _ if has_two_answers => {
            return Err("chosen and rejected are texts, and need a \"prompt\" beside them".to_owned());
        }
        _ => return Ok(()),
    };
    let system = fields.get("system").and_then(Value::as_str).filter(|prompt| !prompt.is_empty());
    if let Some(system) = system.filter(|_| messages.first().is_none_or(|first| role(first) != "system")) {
        messages.insert(0, message("system", system));
        fields.remove("system");
    }
    fields.set("messages", Value::array(messages));
    Ok(())
}

fn role(message: &Fields) -> &str {
    message.get(openai::KEYS[0]).and_then(Value::as_str).unwrap_or_default()
}

fn message(role: &str, content: &str) -> Fields {
    Fields(
        openai::KEYS
            .into_iter()
            .zip([role, content])
            .map(|(key, value)| (key.to_owned(), value.into()))
            .collect(),
    )
}

/// Takes out a field that is a list of messages, or a text that `role` says.
fn take(fields: &mut Fields, key: &str, role: &str) -> Result<Vec<Fields>, String> {
    let value = fields.remove(key).ok_or_else(|| format!("there is no {key:?} key"))?;
    match value.as_str() {
        Some(text) => Ok(vec![message(role, text)]),
        None => objects::list(&value).map_err(|reason| format!("{key}: {reason}")),
    }
}

fn take_prompt(fields: &mut Fields, key: &str) -> Result<Vec<Fields>, String> {
    if key != "instruction" {
        let mut messages = take(fields, key, "user")?;
        // As in TRL, the answers within a prompt aren't trained on.
        for answer in messages.iter_mut().filter(|message| role(message) == "assistant") {
            answer.set("weight", Value::json("0".to_owned()));
        }
        return Ok(messages);
    }
    let mut messages = Vec::new();
    if let Some(history) = fields.remove("history").filter(|history| !history.is_null()) {
        let pairs: Vec<[String; 2]> = history.parse().ok_or("history: expected a list of pairs of texts")?;
        messages.extend(
            pairs.iter().flat_map(|[asked, said]| [message("user", asked), message("assistant", said)]),
        );
    }
    let texts = [key, "input", "context"]
        .map(|key| fields.remove(key).filter(|text| !text.is_null()).map(|text| text.to_string()));
    let texts = Vec::from_iter(texts.into_iter().flatten().filter(|text| !text.is_empty()));
    messages.push(message("user", &texts.join("\n")));
    Ok(messages)
}

/// If both answers are whole conversations, cuts off the messages that they start with alike.
fn take_shared_start(fields: &mut Fields) -> Option<Vec<Fields>> {
    let mut chosen = objects::list(fields.get("chosen")?).ok()?;
    let mut rejected = objects::list(fields.get("rejected")?).ok()?;
    if !matches!(role(chosen.first()?), "system" | "developer" | "user") {
        return None;
    }
    let alike = chosen.iter().zip(&rejected).take_while(|(chosen, rejected)| chosen == rejected).count();
    // Two answers may be the same.
    let shared = alike.min(chosen.len() - 1).min(rejected.len().saturating_sub(1));
    fields.set("rejected", Value::array(rejected.split_off(shared)));
    fields.set("chosen", Value::array(chosen.split_off(shared)));
    Some(chosen)
}
