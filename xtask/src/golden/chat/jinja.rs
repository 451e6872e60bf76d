//! Every filter, test, string method and operator against jinja2.

use anyhow::{Result, ensure};
use serde::Deserialize;
use tok_chat::{Chat, ChatOptions, Dialogue};

use super::collection::tokenizer;
use crate::process;
use crate::python::TRANSFORMERS;

#[derive(Deserialize)]
struct Case {
    template: String,
    /// There is none if jinja2 raises.
    text: Option<String>,
}

pub fn check() -> Result<String> {
    let (tokenizer, dialogue, mut differences) = (tokenizer(&[])?, Dialogue::from_json("[]")?, Vec::new());
    let cases = process::output(&mut TRANSFORMERS.script("jinja_cases.py")?)?;
    for line in cases.lines() {
        let Case { template, text } = serde_json::from_str(line)?;
        let ours = Chat::new(&tokenizer, ChatOptions::new().template(&template))
            .and_then(|chat| chat.render(&dialogue));
        if ours.as_ref().ok() != text.as_ref() {
            differences.push(format!("{template} gives {ours:?}, and in jinja2 {text:?}"));
        }
    }
    let count = cases.lines().count();
    ensure!(count > 10_000, "there are only {count} cases");
    ensure!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    Ok(format!("{count} small templates give jinja2's text, or fail where it does"))
}
