//! Jinja's filters for the web. They matter here because a string that is added to a `|safe` one is escaped.

use std::fmt::Write as _;

use crate::budget;
use crate::error::{Result, fail};
use crate::letters::is_space;
use crate::strings::join;
use crate::text::Text;
use crate::value::Value;

pub fn safe(text: Text<'_>) -> Result<Text<'_>> {
    let mut buffer = text.into_buffer()?;
    buffer.markup = true;
    buffer.finish()
}

pub fn escape<'a>(text: &Text<'a>) -> Result<Text<'a>> {
    if text.is_markup() { Ok(text.clone()) } else { force_escape(text) }
}

pub fn force_escape<'a>(text: &Text<'a>) -> Result<Text<'a>> {
    safe(text.rewrite(|_, c, out| match c {
        '&' => *out += "&amp;",
        '<' => *out += "&lt;",
        '>' => *out += "&gt;",
        '"' => *out += "&#34;",
        '\'' => *out += "&#39;",
        _ => out.push(c),
    })?)
}

pub fn url_encode<'a>(value: &Value<'a>) -> Result<Text<'a>> {
    let quote = |value: &Value<'a>, in_query: bool| {
        value.to_text()?.rewrite(|_, c, out| match c {
            _ if c.is_ascii_alphanumeric() || "_.-~".contains(c) || c == '/' && !in_query => out.push(c),
            ' ' if in_query => out.push('+'),
            _ => c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(out, "%{byte:02X}")),
        })
    };
    let field = |key, value| join(&"=".into(), [quote(key, true), quote(value, true)].into_iter());
    match value {
        Value::Dict(dict) => join(&"&".into(), dict.entries.iter().map(|(key, value)| field(key, value))),
        Value::List(_) => {
            let pair = |item: &Value<'a>| match &*item.items()? {
                [key, value] => join(&"=".into(), [quote(key, true), quote(value, true)].into_iter()),
                _ => item.refuse("a key and a value"),
            };
            join(&"&".into(), value.items()?.iter().map(pair))
        }
        _ => quote(value, false),
    }
}

pub fn attributes<'a>(value: &Value<'a>, leading_space: bool) -> Result<Text<'a>> {
    let Value::Dict(dict) = value else { return value.refuse("a dictionary") };
    budget::glance(dict.entries.len())?;
    Text::build(|out| {
        for (key, value) in
            dict.entries.iter().filter(|(_, value)| !matches!(value, Value::None | Value::Undefined))
        {
            if key.text()?.contains(|c: char| c.is_ascii() && is_space(c) || "/>=".contains(c)) {
                return fail("an attribute's name has a character that it may not have");
            }
            out.literal(if leading_space || !out.is_empty() { " " } else { "" })?;
            out.append(&escape(key.text()?)?)?;
            out.literal("=\"")?;
            out.append(&escape(&value.to_text()?)?)?;
            out.literal("\"")?;
        }
        Ok(())
    })
}
