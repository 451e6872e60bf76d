//! Reads a knowledge file: lines of text, and JSON values that start a line and may take several.

use serde_json::{Deserializer, Value};

pub fn parse(text: &str) -> Result<Vec<String>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut rest, mut passages) = (text.as_str(), Vec::new());
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        let line = rest.lines().next().unwrap_or_default();
        if rest.is_empty() {
            return if passages.is_empty() { Err("it is empty".to_owned()) } else { Ok(passages) };
        } else if !starts_json(rest) && line.trim_end() != "[]" {
            passages.push(line.trim_end().to_owned());
            rest = &rest[line.len()..];
            continue;
        }
        let number = || text[..text.len() - rest.len()].matches('\n').count() + 1;
        let mut values = Deserializer::from_str(rest).into_iter();
        let value = values.next().transpose();
        let value = value
            .map_err(|error| format!("line {} is not valid JSON", number() + error.line().max(1) - 1))?;
        add(value.unwrap_or_default(), &mut passages).ok_or_else(|| {
            format!(
                "line {} starts JSON that is not an object with a \"text\" string, or a list of passages",
                number()
            )
        })?;
        rest = rest[values.byte_offset()..].trim_start_matches([' ', ',']);
    }
}

/// Text may start with a bracket too, as in `[1] Smith` and `{name} is here`, but not with a quote after it.
fn starts_json(text: &str) -> bool {
    let is_opening = |c: char| matches!(c, '[' | '{') || c.is_whitespace();
    text.starts_with(['[', '{']) && text.trim_start_matches(is_opening).starts_with('"')
}

fn add(value: Value, passages: &mut Vec<String>) -> Option<()> {
    match value {
        Value::String(text) => passages.push(text.replace("\r\n", " ").replace(['\n', '\r'], " ")),
        Value::Array(items) => items.into_iter().try_for_each(|item| add(item, passages))?,
        Value::Object(mut fields) => add(fields.remove("text").filter(Value::is_string)?, passages)?,
        _ => return None,
    }
    Some(())
}
