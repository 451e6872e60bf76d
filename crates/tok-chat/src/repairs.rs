//! Changes to a dialogue that keep its meaning, for a template that would lose some of it otherwise.

use crate::Dialogue;
use crate::json::Json;
use crate::media::Modality;
use crate::message::{self, REASONING, role};

/// Each gives whether it changed anything. They are tried in this order, and one is kept if less is lost with it.
pub const REPAIRS: [fn(&mut Dialogue) -> bool; 10] = [
    developer_as_system,
    plain_media_types,
    join_parts,
    reasoning_by_its_third_name,
    blank_reasoning,
    one_call_a_message,
    words_beside_calls_as_reasoning,
    texts_as_parts,
    null_beside_calls,
    reasoning_as_a_part,
];

fn developer_as_system(dialogue: &mut Dialogue) -> bool {
    let developers = dialogue.messages.iter_mut().filter(|message| role(message) == "developer");
    developers.map(|message| message.set("role", "system".into())).count() > 0
}

/// Gives `image` for `image_url`, as transformers' processors do.
fn plain_media_types(dialogue: &mut Dialogue) -> bool {
    let mut is_changed = false;
    for part in dialogue.messages.iter_mut().filter_map(|it| it.get_mut("content")).flat_map(Json::items_mut)
    {
        if let Some(Modality(name)) = Modality::of(part).filter(|it| part.text("type") != Some(it.0)) {
            part.set("type", name.into());
            is_changed = true;
        }
    }
    is_changed
}

fn join_parts(dialogue: &mut Dialogue) -> bool {
    let has_only_texts = |message: &Json| {
        let parts = message::parts(message);
        !parts.is_empty() && parts.iter().all(|part| part.text("text").is_some())
    };
    let join = |message: &mut Json| {
        let joined = Vec::from_iter(message::texts(message)).join("\n");
        message.set("content", joined.into());
    };
    dialogue.messages.iter_mut().filter(|message| has_only_texts(message)).map(join).count() > 0
}

fn texts_as_parts(dialogue: &mut Dialogue) -> bool {
    let wrap = |message: &mut Json| {
        let part = Json::object([("type", "text".into()), ("text", message.take("content"))]);
        message.set("content", Json::List(vec![part]));
    };
    dialogue.messages.iter_mut().filter(|message| message.text("content").is_some()).map(wrap).count() > 0
}

/// Changes each of the assistant's messages, given its reasoning. Returns whether any changed.
fn change_answers(dialogue: &mut Dialogue, change: fn(&mut Json, Option<Json>) -> Option<()>) -> bool {
    let answers = dialogue.messages.iter_mut().filter(|message| role(message) == "assistant");
    answers.filter_map(|answer| change(answer, answer.get(REASONING[0]).cloned())).count() > 0
}

fn reasoning_by_its_third_name(dialogue: &mut Dialogue) -> bool {
    change_answers(dialogue, |answer, reasoning| reasoning.map(|text| answer.set(REASONING[2], text)))
}

/// Some templates refuse an answer that has no such field.
fn blank_reasoning(dialogue: &mut Dialogue) -> bool {
    change_answers(dialogue, |answer, reasoning| {
        reasoning.is_none().then(|| answer.set(REASONING[0], "".into()))
    })
}

/// gpt-oss's template writes the words beside a call as reasoning, and refuses a message that has both.
fn words_beside_calls_as_reasoning(dialogue: &mut Dialogue) -> bool {
    change_answers(dialogue, |answer, reasoning| {
        let words =
            answer.text("content").filter(|it| !it.is_empty() && !message::calls(answer).is_empty())?;
        let joined = Json::from([reasoning?.as_str().filter(|it| !it.is_empty())?, words].join("\n"));
        REASONING.iter().for_each(|key| answer.set(key, joined.clone()));
        answer.set("content", "".into());
        Some(())
    })
}

/// DeepSeek R1's template writes calls only where the content is `None`.
fn null_beside_calls(dialogue: &mut Dialogue) -> bool {
    change_answers(dialogue, |answer, _| {
        let is_bare =
            !message::calls(answer).is_empty() && answer.get("content").is_none_or(message::is_blank);
        is_bare.then(|| answer.set("content", Json::Null))
    })
}

/// Mistral's templates take it as the content's first part.
fn reasoning_as_a_part(dialogue: &mut Dialogue) -> bool {
    change_answers(dialogue, |answer, reasoning| {
        let thought = reasoning.filter(|text| !message::is_blank(text))?;
        let mut parts = vec![Json::object([("type", "thinking".into()), ("thinking", thought)])];
        match answer.take("content") {
            Json::List(others) => parts.extend(others),
            Json::Null => {}
            text => parts.push(Json::object([("type", "text".into()), ("text", text)])),
        }
        REASONING.iter().for_each(|key| drop(answer.take(key)));
        answer.drop_nulls();
        answer.set("content", Json::List(parts));
        Some(())
    })
}

/// Each call gets a message, and its result comes straight after it.
///
/// ```text
/// calls a and b, result b, result a   becomes   call a, result a, call b, result b
/// ```
fn one_call_a_message(dialogue: &mut Dialogue) -> bool {
    if !message::has_calls_in_a_row(&dialogue.messages) {
        return false;
    }
    let given = std::mem::take(&mut dialogue.messages).into_iter().zip(std::mem::take(&mut dialogue.numbers));
    let mut given = given.peekable();
    let mut repaired = Vec::new();
    while given.peek().is_some() {
        let calling = Vec::from_iter(std::iter::from_fn(|| {
            given.next_if(|(next, _)| !message::calls(next).is_empty())
        }));
        if calling.is_empty() {
            repaired.extend(given.next());
            continue;
        }
        let mut results =
            Vec::from_iter(std::iter::from_fn(|| given.next_if(|(next, _)| role(next) == "tool")));
        for (mut message, number) in calling {
            for call in message.take("tool_calls").items_mut() {
                let result = results
                    .iter()
                    .position(|(result, _)| message::answers(result, call))
                    .map(|at| results.remove(at));
                let mut own = message.clone();
                own.set("tool_calls", Json::List(vec![std::mem::take(call)]));
                repaired.push((own, number));
                repaired.extend(result);
                // The words and the reasoning go with the first call.
                REASONING.iter().for_each(|key| drop(message.take(key)));
                message.drop_nulls();
                message.set("content", "".into());
            }
        }
        repaired.extend(results);
    }
    (dialogue.messages, dialogue.numbers) = repaired.into_iter().unzip();
    true
}

/// Arrow gives every tool in a column the parameters of all the others, as nulls, and every call their arguments.
pub fn without_arrow_nulls(dialogue: &Dialogue) -> Option<Dialogue> {
    fn has_null_property(schema: &Json) -> bool {
        let Some(Json::Object(properties)) = schema.get("properties") else { return false };
        properties.iter().any(|(_, property)| *property == Json::Null || has_null_property(property))
    }
    fn drop_all_nulls(value: &mut Json) {
        value.drop_nulls();
        match value {
            Json::Object(fields) => fields.iter_mut().for_each(|(_, value)| drop_all_nulls(value)),
            _ => value.items_mut().iter_mut().for_each(drop_all_nulls),
        }
    }
    let mut schemas =
        dialogue.tools.items().iter().filter_map(|tool| message::function(tool).get("parameters"));
    let are_tools_filled = schemas.any(has_null_property);
    let has_calls = dialogue.messages.iter().any(|message| !message::calls(message).is_empty());
    (are_tools_filled || dialogue.has_null_calls && has_calls).then(|| {
        let mut dialogue = dialogue.clone();
        if are_tools_filled {
            drop_all_nulls(&mut dialogue.tools);
        }
        dialogue
            .messages
            .iter_mut()
            .filter_map(|message| message.get_mut("tool_calls"))
            .for_each(drop_all_nulls);
        dialogue
    })
}
