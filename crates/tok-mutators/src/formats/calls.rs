//! Tool calls in OpenAI's form: each has an id, which its result repeats, and its arguments as JSON in a string.

use std::collections::{BTreeSet, VecDeque};

use super::objects;
use crate::example::Message;
use crate::{Fields, Value};

/// Where a turn's words wait while its content holds its calls.
const WORDS: &str = "content";

/// Turns ShareGPT's `function_call` messages, and ms-swift's `tool_call` ones, into such calls.
pub fn convert(messages: &mut Vec<Message>) {
    if !messages.iter().any(spells_calls) {
        return;
    }
    // ms-swift has a message for each call of a turn, after one for any words.
    messages.dedup_by(|later, earlier| later.role == "tool_call" && join(earlier, later));
    let given = messages.iter().flat_map(|message| calls_of(message).unwrap_or_default());
    let taken: BTreeSet<String> = given.filter_map(|call| id_of(&call, "id")).collect();
    // Mistral's templates take only ids of nine letters and digits.
    let mut fresh = (1u64..).map(|number| format!("call{number:05}")).filter(|id| !taken.contains(id));
    let mut unanswered = VecDeque::new();
    for message in messages.iter_mut() {
        if message.role == "tool" {
            match id_of(&message.fields, "tool_call_id") {
                Some(answered) => unanswered.retain(|id| *id != answered),
                None => {
                    unanswered.pop_front().into_iter().for_each(|id| message.fields.set("tool_call_id", id))
                }
            }
            continue;
        }
        unanswered.clear();
        let Some(calls) = take_spelled_calls(message) else { continue };
        let completed = calls.into_iter().map(|call| {
            let id = id_of(&call, "id").or_else(|| fresh.next()).unwrap_or_default();
            unanswered.push_back(id.clone());
            complete(call, id)
        });
        message.fields.set("tool_calls", Value::array(completed));
    }
}

fn object(value: &Value) -> Option<Fields> {
    Fields::parse(value.as_json()?).ok()
}

fn id_of(fields: &Fields, key: &str) -> Option<String> {
    fields.get(key).filter(|id| !id.is_null()).map(Value::to_string)
}

fn calls_of(message: &Message) -> Option<Vec<Fields>> {
    objects::list(message.fields.get("tool_calls")?).ok()
}

fn spells_calls(message: &Message) -> bool {
    matches!(message.role.as_str(), "function_call" | "tool_call")
}

/// The content of such a message is one call or a list of them, as JSON or as its text.
fn spelled_calls(message: &Message) -> Option<Vec<Fields>> {
    let value = Value::from_json(&message.content.as_ref().filter(|_| spells_calls(message))?.to_string())?;
    object(&value).map(|call| vec![call]).or_else(|| objects::list(&value).ok())
}

/// Adds the calls of `later` to the turn that `earlier` is, if that is the assistant's. Returns whether it did.
fn join(earlier: &mut Message, later: &Message) -> bool {
    let Some(more) = spelled_calls(later) else { return false };
    let calls = match spelled_calls(earlier) {
        Some(calls) => calls,
        None if earlier.role == "assistant" && !objects::calls_tools(earlier) => {
            earlier.fields.set(WORDS, earlier.content.take().unwrap_or("".into()));
            Vec::new()
        }
        None => return false,
    };
    earlier.role.clone_from(&later.role);
    earlier.content = Some(Value::array(calls.into_iter().chain(more)));
    true
}

/// The message becomes the assistant's.
fn take_spelled_calls(message: &mut Message) -> Option<Vec<Fields>> {
    let calls = spelled_calls(message)?;
    message.role = "assistant".to_owned();
    message.content = Some(message.fields.remove(WORDS).unwrap_or("".into()));
    Some(calls)
}

fn complete(mut call: Fields, id: String) -> Fields {
    if call.get("function").is_none() && call.get("name").is_some() {
        call.remove("id");
        call.remove("type");
        let function = std::mem::take(&mut call).into();
        call.0 = vec![("type".to_owned(), "function".into()), ("function".to_owned(), function)];
    }
    if let Some(mut function) = call.get("function").and_then(object) {
        if let Some(arguments) = function.get("arguments").filter(|value| value.as_json().is_some()) {
            function
                .set("arguments", if arguments.is_null() { "{}".to_owned() } else { arguments.to_string() });
            call.set("function", function);
        }
        if id_of(&call, "type").is_none() {
            call.set("type", "function");
        }
    }
    if id_of(&call, "id").is_none() {
        call.remove("id");
        call.0.insert(0, ("id".to_owned(), id.into()));
    }
    call
}
