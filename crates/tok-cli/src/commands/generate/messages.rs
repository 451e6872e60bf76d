//! What a user says, as the messages of a chat.

use anyhow::Result;
use serde_json::{Value, json};
use tok_chat::Dialogue;
use tok_generate::Prompt;

pub(super) fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

/// The prompt for what a user says after `history`. The line break that ends it is no part of the message.
pub(super) fn said(history: &[Value], text: &str) -> Result<Prompt> {
    let messages = [history, &[message("user", text.trim_end_matches(['\r', '\n']))]].concat();
    Ok(Prompt::Chat(Dialogue::from_json(&Value::from(messages).to_string())?))
}
