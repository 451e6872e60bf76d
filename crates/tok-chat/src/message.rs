//! What a message in OpenAI's form says.

use crate::json::Json;

/// The names of a message's reasoning. Templates read the first two.
pub const REASONING: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];
/// The keys under which data sets leave a message out of training, by 0 or `false`.
const WEIGHTS: [&str; 4] = ["weight", "loss", "loss_weight", "loss_mask"];

pub fn new(role: &str, content: Json) -> Json {
    Json::object([("role", role.into()), ("content", content)])
}

pub fn role(message: &Json) -> &str {
    message.text("role").unwrap_or_default()
}

pub fn has_no_weight(message: &Json) -> bool {
    WEIGHTS
        .iter()
        .any(|key| matches!(message.get(key), Some(Json::Int(0) | Json::Float(0.0) | Json::Bool(false))))
}

pub fn is_trained_on(message: &Json) -> bool {
    role(message) == "assistant" && !has_no_weight(message)
}

pub fn calls(message: &Json) -> &[Json] {
    message.get("tool_calls").map(Json::items).unwrap_or_default()
}

/// What has the name and the arguments, in a call or in a tool.
pub fn function(call: &Json) -> &Json {
    call.get("function").unwrap_or(call)
}

/// Whether some call is followed by another before any result.
pub fn has_calls_in_a_row(messages: &[Json]) -> bool {
    let counts = || messages.iter().map(|message| calls(message).len());
    counts().zip(counts().skip(1).chain([0])).any(|(own, next)| own > 0 && own + next > 1)
}

/// Whether a tool's result may be that of a call, by their ids or else their names.
pub fn answers(result: &Json, call: &Json) -> bool {
    let ids = result.get("tool_call_id").zip(call.get("id"));
    let names = result.get("name").zip(function(call).get("name"));
    ids.or(names).is_none_or(|(theirs, own)| theirs == own)
}

/// A content's parts. A string has none.
pub fn parts(message: &Json) -> &[Json] {
    message.get("content").map(Json::items).unwrap_or_default()
}

/// The content, or the texts among its parts.
pub fn texts(message: &Json) -> impl Iterator<Item = &str> {
    message.text("content").into_iter().chain(parts(message).iter().filter_map(|part| part.text("text")))
}

/// Whether a content is neither a text with something in it nor a list of parts.
pub fn is_blank(content: &Json) -> bool {
    content.items().is_empty() && content.as_str().is_none_or(|text| text.trim().is_empty())
}
