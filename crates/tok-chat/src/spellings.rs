//! Brings messages and tools from the ways in which data sets spell them to OpenAI's form, which templates expect.

use tok_mutators::usual_role;

use crate::Error;
use crate::json::Json;
use crate::media::Modality;
use crate::message::{self, REASONING, role};
use crate::view::ROLES;

/// A list that may be JSON inside a string, whole or item by item. An empty one inside a string is none at all.
pub fn listed(what: &str, mut list: Json) -> Result<Json, Error> {
    if list.as_str().is_none() && list.items().iter().all(|item| item.as_str().is_none()) {
        return Ok(list);
    }
    let what = format!("the string of {what}");
    if let Json::Str(text) = &list {
        list = match Json::parse(&what, if text.trim().is_empty() { "null" } else { text })? {
            Json::List(items) if items.is_empty() => Json::Null,
            one @ Json::Object(_) => Json::List(vec![one]),
            parsed @ (Json::List(_) | Json::Null) => parsed,
            _ => return Err(Error::Json { what, reason: "expected a list".to_owned() }),
        };
    }
    for item in list.items_mut() {
        if let Some(object @ Json::Object(_)) = item.as_str().and_then(|text| Json::parse(&what, text).ok()) {
            *item = object;
        }
    }
    Ok(list)
}

/// Anthropic's tools have an `input_schema`, and no `function` around it.
pub fn tools(mut tools: Json) -> Json {
    for tool in tools.items_mut().iter_mut().filter(|tool| tool.get("input_schema").is_some()) {
        tool.rename("input_schema", "parameters");
        *tool = Json::object([("type", "function".into()), ("function", std::mem::take(tool))]);
    }
    tools
}

/// OpenAI's older `functions` as tools. A column of that name which is no list of them is ignored.
pub fn functions(functions: Json) -> Json {
    let as_tool =
        |function: &Json| Json::object([("type", "function".into()), ("function", function.clone())]);
    let tools = Vec::from_iter(functions.items().iter().filter(|it| it.text("name").is_some()).map(as_tool));
    if tools.is_empty() { Json::Null } else { Json::List(tools) }
}

/// Appends a message in the usual form. Each tool result among its parts becomes a message before it.
pub fn push_message(mut message: Json, messages: &mut Vec<Json>) -> Result<(), Error> {
    if is_plain(&message) {
        messages.push(message);
        return Ok(());
    }
    if let Some(calls) = message.get_mut("tool_calls") {
        *calls = listed("tool_calls", std::mem::take(calls))?;
        if *calls == Json::List(Vec::new()) {
            *calls = Json::Null;
        }
    }
    if message.text("refusal").is_some() && message.get("content").is_none_or(message::is_blank) {
        let refusal = message.take("refusal");
        message.set("content", refusal);
    }
    if let Some(usual) = usual_role(role(&message)).filter(|&usual| usual != role(&message)) {
        message.set("role", usual.into());
    }
    let count = messages.len();
    if let Some(Json::List(parts)) = message.get_mut("content") {
        let parts = std::mem::take(parts);
        let had_parts = !parts.is_empty();
        let kept = sort_parts(parts, &mut message, messages)?;
        if kept.is_empty() && messages.len() > count {
            return Ok(());
        }
        message.set("content", if kept.is_empty() && had_parts { "".into() } else { Json::List(kept) });
    }
    let spelled = || REASONING.iter().filter_map(|key| message.get(key));
    let reasoning = spelled().find(|it| !message::is_blank(it)).or_else(|| spelled().next()).cloned();
    if message.get("thinking").is_some_and(message::is_blank) {
        message.take("thinking");
    }
    let lacks_thinking = message.get("thinking").is_none();
    message.drop_nulls();
    if let (Some(reasoning), Json::Object(fields)) = (reasoning, &mut message) {
        fields.splice(..0, lacks_thinking.then(|| ("thinking".into(), reasoning.clone())));
        message.set("reasoning_content", reasoning);
    }
    messages.push(message);
    Ok(())
}

/// Whether it has only a usual role and a text, as most messages do.
fn is_plain(message: &Json) -> bool {
    message.fields().len() == 2 && message.text("content").is_some() && ROLES.contains(&role(message))
}

/// Moves calls and reasoning to the message's fields, and results to `results`. Returns the other parts.
fn sort_parts(parts: Vec<Json>, message: &mut Json, results: &mut Vec<Json>) -> Result<Vec<Json>, Error> {
    let mut kept = Vec::new();
    let mut calls = Vec::new();
    let mut thoughts = Vec::new();
    for mut part in parts {
        part.drop_nulls();
        match part.text("type").unwrap_or_default() {
            "text" | "input_text" | "output_text" => {
                if part.get("text").is_none() {
                    part.rename("value", "text");
                }
                part.set("type", "text".into());
                kept.push(part);
            }
            "thinking" | "reasoning" => {
                let thought = ["thinking", "text", "value"].iter().find_map(|key| part.text(key));
                match thought {
                    Some(thought) => thoughts.push(thought.to_owned()),
                    None => kept.push(part),
                }
            }
            "tool_use" => {
                let function = Json::object([("name", part.take("name")), ("arguments", part.take("input"))]);
                calls.push(call(part.take("id"), function));
            }
            "tool_call" if part.get("value").is_some() => {
                let functions = listed("a tool call", part.take("value"))?;
                let functions = if let Json::List(several) = functions { several } else { vec![functions] };
                calls.extend(functions.into_iter().map(|function| call(Json::Null, function)));
            }
            "tool_result" => {
                let mut result = message::new("tool", part.take("content"));
                if result.get("content").is_none() {
                    result.set("content", "".into());
                }
                result.set("tool_call_id", part.take("tool_use_id"));
                push_message(result, results)?;
            }
            _ => {
                if is_attachment(&part) {
                    drop_data(&mut part);
                    if part.text("text") == Some("") {
                        part.take("text");
                        part.drop_nulls();
                    }
                }
                kept.push(part);
            }
        }
    }
    if !calls.is_empty() {
        message.set("tool_calls", Json::List([message::calls(message), &calls].concat()));
    }
    if !thoughts.is_empty() {
        thoughts.splice(..0, REASONING.iter().find_map(|key| message.text(key)).map(String::from));
        message.set(REASONING[0], thoughts.join("\n").into());
    }
    Ok(kept)
}

fn call(id: Json, function: Json) -> Json {
    let mut call = Json::object([("id", id), ("type", "function".into()), ("function", function)]);
    call.drop_nulls();
    call
}

/// Whether a part is an image, a sound, a video or a file.
pub fn is_attachment(part: &Json) -> bool {
    Modality::of(part).is_some() || matches!(part.text("type"), Some("file" | "input_file" | "document"))
}

/// Empties the pixels or samples in a part, which no template must get to print: a data URL, or base64.
fn drop_data(value: &mut Json) {
    const LONGEST_URL: usize = 2048;
    match value {
        Json::Str(text) if text.starts_with("data:") || text.len() > LONGEST_URL => text.clear(),
        Json::List(items) => items.clear(),
        Json::Object(fields) => {
            for (key, value) in fields {
                if key == "data" || key == "bytes" { *value = "".into() } else { drop_data(value) }
            }
        }
        _ => {}
    }
}
