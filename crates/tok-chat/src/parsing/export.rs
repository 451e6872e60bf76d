//! A derived grammar as transformers' `response_template`, which has no reader for a run of calls.
//!
//! So each call is a region of its own. It closes where the next one's glue starts, and that glue opens the next.

use std::sync::Arc;

use super::call_layout::{BodyLayout, CallLayout, PairLayout};
use super::calls::{Holds, ValueMarkup};
use super::derive::Patterns;
use super::glue::{Atom, Glue, KEY, Side, any_of};
use super::layout::{Layout, Part};
use super::literal::Dialect;
use super::samples::Sampler;
use super::{proof, standard};
use crate::json::Json;

/// There is none if the samples don't come back whole through it.
pub fn export(layout: &Layout, sampler: &Sampler<'_>) -> Option<String> {
    let markup = &sampler.settings.markup;
    let patterns = Patterns { layout, markup };
    [true, false].into_iter().find_map(|types_by_markup| {
        let mut template = patterns.without_calls();
        if let Some(calls) = layout.calls() {
            template.get_mut("fields")?.set("tool_calls", field(&patterns, calls, types_by_markup));
        }
        let grammar = Arc::new(standard::read(&template, markup, layout.ends.clone()).ok()?);
        proof::check(&grammar, layout, sampler).ok().map(|()| template.to_text())
    })
}

fn field(patterns: &Patterns<'_>, calls: &CallLayout, types_by_markup: bool) -> Json {
    let placeholder = |path: &[String]| Json::from(format!("{{content.{}}}", path.join(".")));
    let usual = || (Json::from("{name}"), Json::from("{content}"));
    let ((content, arguments), (name, given)) = match &calls.body {
        BodyLayout::Object { dialect, paths, .. } => {
            (json(dialect), (placeholder(&paths.name), placeholder(&paths.arguments)))
        }
        BodyLayout::Arguments(dialect) => (json(dialect), usual()),
        BodyLayout::Pairs(pairs) => (("xml-inline", tags(pairs, types_by_markup)), usual()),
    };
    let function = Json::object([("name", name), ("arguments", given)]);
    let mut transform = Json::object([("type", "function".into()), ("function", function)]);
    let open = patterns.open_calls(calls, further(patterns, calls), false);
    if open.contains("(?P<id>") {
        transform.set("id", "{id}".into());
    }
    Json::object([
        ("open_pattern", open.into()),
        ("close_pattern", close(patterns, calls).into()),
        ("repeats", Json::Bool(true)),
        ("content", content.into()),
        ("content_args", arguments),
        ("transform", transform),
    ])
}

/// The glue before a further call. If it has no tag, as `, ` hasn't, it counts only where the end of the calls comes
/// before any start of them.
fn further(patterns: &Patterns<'_>, calls: &CallLayout) -> Option<String> {
    let between = calls.between.as_ref()?;
    let pattern = between.pattern(Side::Markup, Side::Markup);
    if between.then(&calls.head).has_tag() || !calls.last.has_tag() {
        return Some(pattern);
    }
    let starts = patterns.layout.before(Part::Calls).filter_map(|(_, glue)| glue.tags().next_back());
    let starts = any_of(starts.map(regex_syntax::escape).chain([r"\Z".to_owned()]));
    let end = calls.last.through(Atom::is_tag).pattern(Side::Text, Side::Text);
    Some(format!("{pattern}(?=(?:(?!{starts}).)*?{end})"))
}

fn close(patterns: &Patterns<'_>, calls: &CallLayout) -> String {
    let next = calls.between.as_ref().map(|between| {
        // With nothing between two objects, the start of the first must not pass for that of a second.
        let behind = if between.is_blank() { r"(?<=\})" } else { "" };
        format!(
            "{behind}(?={}{}{})",
            between.pattern(Side::Markup, Side::Markup),
            patterns.head(calls, false),
            calls.body_start(false)
        )
    });
    // A start such as `<|close|>` may be that of a value's close too.
    let is_inner = |glue: &Glue| calls.core.contains(glue.text().trim());
    let starts = (1..=calls.last.0.len()).map(|count| Glue(calls.last.0[..count].to_vec()));
    let least = starts.into_iter().find(|start| start.has_tag() && !is_inner(start));
    let whole = least.map(|least| calls.last.any_start(Side::Markup, &least));
    // The reply may end with another tag than the template's, or with none.
    let brackets = Glue(calls.last.0.iter().take_while(|atom| !atom.is_tag()).cloned().collect());
    let ends = any_of(patterns.ends(&[]).into_iter().chain([r"\Z".to_owned()]));
    let bare = format!("{}(?={ends})", brackets.pattern(Side::Markup, Side::Markup));
    any_of(next.into_iter().chain(whole).chain([bare]))
}

fn json(dialect: &Dialect) -> (&'static str, Json) {
    let mut arguments = Json::Object(Vec::new());
    if dialect.has_bare_keys {
        arguments.set("unquoted_keys", Json::Bool(true));
    }
    if !dialect.quotes.is_empty() {
        let pair =
            |(open, close): &(String, String)| Json::List(vec![open.as_str().into(), close.as_str().into()]);
        arguments.set("string_delims", Json::List(dialect.quotes.iter().map(pair).collect()));
    }
    ("json", arguments)
}

/// The `content_args` for pairs. Either the markup before a value chooses its parser, or the tool's schema types it.
fn tags(pairs: &PairLayout, types_by_markup: bool) -> Json {
    let before = |glue: &Glue| glue.pattern(Side::Markup, Side::Markup);
    let start = any_of([format!(r"\A{}", before(&pairs.before_first_key)), before(&pairs.before_next_key)]);
    let opens = any_of(pairs.values.iter().map(|value| value.open.pattern(Side::Text, Side::Text)));
    let close = |value: &ValueMarkup<Glue>| {
        value.close.as_ref().map(|it| it.pattern(Side::Text, Side::Markup)).unwrap_or_default()
    };
    let closes = any_of(pairs.values.iter().map(close));
    let next = pairs.key(&pairs.before_next_key, KEY);
    let pattern = format!(r"{start}(?P<key>{KEY})(?P<kind>{opens})(?P<value>.*?){closes}(?={next}|\s*\Z)");

    let parser = |name: &str, key: &str, flag| {
        Json::object([("name", name.into()), ("args", Json::object([(key, Json::Bool(flag))]))])
    };
    let text = parser("text", "strip", false);
    if !types_by_markup || pairs.values.iter().any(|value| value.holds == Holds::Anything) {
        return Json::object([("tag_pattern", pattern.into()), ("value_parser", text)]);
    }
    let strings = pairs.values.iter().filter(|value| value.holds == Holds::Strings);
    let parsers = Json::Object(strings.map(|value| (value.open.text().into(), text.clone())).collect());
    Json::object([
        ("tag_pattern", pattern.into()),
        ("value_parser", parser("json", "allow_non_json", true)),
        ("value_parser_by", Json::object([("group", "kind".into()), ("parsers", parsers)])),
    ])
}
