//! Reads transformers' `response_template`.

use std::sync::Arc;

use super::contents::{Content, placeholder};
use super::decoder::Vocabulary;
use super::grammar::{Field, Grammar, Reader, Role};
use super::pattern::Pattern;
use crate::json::Json;
use crate::markup::Markup;
use crate::message::REASONING;

const KEYS: [&str; 5] = ["version", "defaults", "fields", "start_anchor", "start_anchor_pattern"];
const FIELD_KEYS: [&str; 11] = [
    "open",
    "open_pattern",
    "close",
    "close_pattern",
    "content",
    "content_args",
    "repeats",
    "join",
    "optional",
    "transform",
    "transform_each",
];

pub fn read(template: &Json, markup: &Markup, ends: Vec<String>) -> Result<Grammar, String> {
    check_keys(template, &KEYS)?;
    if let Some(version) = template.get("version").filter(|version| **version != Json::Int(1)) {
        return Err(format!("its version is {}, and only 1 is known", version.to_text()));
    }
    let fields = template.get("fields").map(Json::fields).unwrap_or_default().iter();
    let fields = fields
        .map(|(name, given)| field(name, given).map_err(|cause| format!("the field {name:?}: {cause}")));
    let mut fields = fields.collect::<Result<Vec<_>, _>>()?;
    // Of two patterns that match the same text, the first name wins.
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    if fields.is_empty() {
        return Err("it has no fields".to_owned());
    }
    if fields.iter().filter(|field| field.open.is_none()).count() > 1 {
        return Err("more than one field has neither open nor open_pattern".to_owned());
    }
    Ok(Grammar {
        anchor: delimiter(template, "start_anchor")?
            .ok_or("it has no start_anchor or start_anchor_pattern")?,
        fields,
        defaults: template.get("defaults").cloned().unwrap_or_default(),
        ends,
        vocabulary: Arc::new(Vocabulary::new(markup)),
        drops_blanks: false,
        needs_prompt: false,
    })
}

fn field(name: &str, given: &Json) -> Result<Field, String> {
    check_keys(given, &FIELD_KEYS)?;
    let flag = |key| given.get(key) == Some(&Json::Bool(true));
    let role = match name {
        "content" => Role::Content,
        "tool_calls" => Role::Calls,
        _ if REASONING.contains(&name) => Role::Reasoning,
        _ => Role::Other,
    };
    let content = Content::new(
        given.text("content").unwrap_or("text"),
        given.get("content_args").unwrap_or(&Json::Null),
    )?;
    let transform = given.get("transform").cloned();
    transform.iter().try_for_each(check_transform)?;
    if flag("transform_each") && transform.is_none() {
        return Err("transform_each needs a transform".to_owned());
    }
    if given.get("join").is_some() && !flag("repeats") {
        return Err("join needs repeats".to_owned());
    }
    let reader =
        if content.is_text() && transform.is_none() && matches!(role, Role::Content | Role::Reasoning) {
            Reader::Text { strips: content.strips }
        } else {
            Reader::Value { content, transform, is_for_each: flag("transform_each") }
        };
    Ok(Field {
        name: name.to_owned(),
        role,
        open: delimiter(given, "open")?,
        close: delimiter(given, "close")?,
        reader,
        repeats: flag("repeats"),
        join: given.text("join").map(String::from),
        is_required: given.get("optional") == Some(&Json::Bool(false)),
    })
}

/// The text or list of texts under `key`, or the pattern under `key_pattern`.
fn delimiter(object: &Json, key: &str) -> Result<Option<Pattern>, String> {
    let source = match (object.get(key), object.get(&format!("{key}_pattern"))) {
        (None, None) => return Ok(None),
        (None, Some(Json::Str(source))) => source.to_string(),
        (Some(given), None) => {
            let texts = if let Json::List(texts) = given { &texts[..] } else { std::slice::from_ref(given) };
            let texts: Option<Vec<&str>> =
                texts.iter().map(|text| text.as_str().filter(|it| !it.is_empty())).collect();
            let mut texts = texts
                .filter(|it| !it.is_empty())
                .ok_or(format!("{key} must be some text, or a list of texts"))?;
            texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
            Vec::from_iter(texts.into_iter().map(regex_syntax::escape)).join("|")
        }
        _ => return Err(format!("give either {key} or a string as {key}_pattern")),
    };
    Pattern::new(&source).map(Some)
}

fn check_keys(object: &Json, known: &[&str]) -> Result<(), String> {
    let Json::Object(fields) = object else { return Err("expected an object".to_owned()) };
    match fields.iter().find(|(key, _)| !known.contains(&&**key)) {
        Some((key, _)) => Err(format!("the key {key:?} is unknown")),
        None => Ok(()),
    }
}

fn check_transform(transform: &Json) -> Result<(), String> {
    if let Json::Str(text) = transform {
        let mut braced = text.match_indices('{').filter_map(|(at, _)| text[at..].split_inclusive('}').next());
        if placeholder(text).is_none() && braced.any(|part| placeholder(part).is_some()) {
            return Err(format!("the transform {text:?} mixes a placeholder with other text"));
        }
    }
    transform
        .items()
        .iter()
        .chain(transform.fields().iter().map(|(_, value)| value))
        .try_for_each(check_transform)
}
