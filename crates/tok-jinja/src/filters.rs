//! Jinja's filters: the list of them all, and those that work on text.

use crate::arguments::{Arguments, flag, limit, required};
use crate::error::{Result, fail};
use crate::letters::{self, Case, is_space, is_word};
use crate::machine::Machine;
use crate::text::{Text, byte_of};
use crate::value::Value;
use crate::{budget, format, markup, methods, numbers, print, strings};

#[rustfmt::skip]
pub const NAMES: [&str; 54] = [
    "abs", "attr", "batch", "capitalize", "center", "count", "d", "default", "dictsort", "e", "escape",
    "filesizeformat", "first", "float", "forceescape", "format", "groupby", "indent", "int", "items", "join", "last",
    "length", "list", "lower", "map", "max", "min", "pprint", "random", "reject", "rejectattr", "replace", "reverse",
    "round", "safe", "select", "selectattr", "slice", "sort", "string", "striptags", "sum", "title", "tojson", "trim",
    "truncate", "unique", "upper", "urlencode", "urlize", "wordcount", "wordwrap", "xmlattr",
];

impl<'a> Machine<'a> {
    pub fn filter(&mut self, name: &str, value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
        match name {
            "length" | "count" => arguments.none().and_then(|()| value.length()).map(Value::from),
            "default" | "d" => {
                let [default, boolean] = arguments.bind(["default_value", "boolean"])?;
                let is_missing = matches!(value, Value::Undefined) || flag(&boolean) && !value.is_true();
                Ok(if is_missing { default.unwrap_or("".into()) } else { value })
            }
            "attr" => {
                let name = arguments.one("name")?;
                Ok(match value {
                    Value::Undefined => return value.refuse("something with attributes"),
                    Value::Namespace(_) | Value::Loop(_) => self.member(&value, name.text()?)?,
                    _ => methods::bind(&value, name.text()?),
                }
                .unwrap_or_default())
            }
            "wordcount" => {
                let text = arguments.none().and_then(|()| value.to_text())?;
                budget::glance(text.len())?;
                Ok(text.split(|c| !is_word(c)).filter(|word| !word.is_empty()).count().into())
            }
            "abs" | "float" | "int" | "round" | "filesizeformat" => numbers::filter(name, &value, arguments),
            "batch" | "dictsort" | "first" | "groupby" | "items" | "join" | "last" | "list" | "map"
            | "max" | "min" | "reject" | "rejectattr" | "reverse" | "select" | "selectattr" | "slice"
            | "sort" | "sum" | "unique" => self.deeper(|this| this.list_filter(name, &value, arguments)),
            _ => text_filter(name, &value, arguments).map(Value::Str),
        }
    }
}

fn text_filter<'a>(name: &str, value: &Value<'a>, arguments: Arguments<'a>) -> Result<Text<'a>> {
    match name {
        "trim" => strings::strip(&value.to_text()?, "strip", arguments),
        "tojson" => print::tojson(value, arguments),
        "replace" => {
            let [old, new, count] = arguments.bind(["old", "new", "count"])?;
            let count = limit(count.filter(|count| !matches!(count, Value::None)))?;
            strings::replace(&value.to_text()?, &required(old)?.to_text()?, &required(new)?.to_text()?, count)
        }
        "indent" => indent(value.text()?, arguments),
        "truncate" => truncate(value, arguments),
        "center" => {
            let [width] = arguments.bind(["width"])?;
            strings::justify(
                &value.to_text()?,
                name,
                width.map_or(Ok(80), |width| width.count())?,
                &" ".into(),
            )
        }
        "format" => match (arguments.positional.is_empty(), arguments.named.is_empty()) {
            (_, true) => format::percent(&value.to_text()?, &Value::tuple(arguments.positional)?),
            (true, _) => format::percent(&value.to_text()?, &Value::dict(arguments.named_pairs())?),
            _ => fail("format takes positional or named arguments, and not both"),
        },
        "xmlattr" => {
            let [spaced] = arguments.bind(["autospace"])?;
            markup::attributes(value, spaced.is_none() || flag(&spaced))
        }
        "random" | "striptags" | "urlize" | "wordwrap" => {
            fail(format!("the filter {name:?} is not supported"))
        }
        _ if !(arguments.positional.is_empty() && arguments.named.is_empty()) && NAMES.contains(&name) => {
            fail(format!("the filter {name:?} takes no argument"))
        }
        "string" => value.to_text(),
        "safe" => markup::safe(value.to_text()?),
        "e" | "escape" => markup::escape(&value.to_text()?),
        "forceescape" => markup::force_escape(&value.to_text()?),
        "urlencode" => markup::url_encode(value),
        "pprint" => print::pretty(value),
        "lower" | "upper" | "capitalize" => strings::method(&value.to_text()?, name, arguments)?.to_text(),
        // Unlike Python's method, the filter starts no word at an apostrophe or a digit.
        "title" => letters::recase(&value.to_text()?, |before, _| {
            if before.is_none_or(|c| is_space(c) || "-({[<".contains(c)) { Case::Upper } else { Case::Lower }
        }),
        _ => fail(format!("there is no filter called {name:?}")),
    }
}

fn indent<'a>(text: &Text<'a>, arguments: Arguments<'a>) -> Result<Text<'a>> {
    let [width, first, blank] = arguments.bind(["width", "first", "blank"])?;
    let indentation = print::indentation(&width.unwrap_or(Value::Int(4)))?;
    // Jinja adds a line break before it splits, which keeps a final one.
    let text = Text::build(|out| out.append(text).and_then(|()| out.literal("\n")))?;
    let indented = strings::lines(&text, false).enumerate().map(|(at, line)| {
        let is_indented = if at == 0 { flag(&first) } else { flag(&blank) || !line.is_empty() };
        Text::build(|out| {
            out.repeat(&indentation, is_indented.into()).and_then(|()| out.append(&text.part(line)?))
        })
    });
    strings::join(&"\n".into(), indented)
}

fn truncate<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Text<'a>> {
    let [length, kill_words, end, leeway] = arguments.optional(["length", "killwords", "end", "leeway"])?;
    let length = length.map_or(Ok(255), |length| length.count())?;
    let (end, leeway) = (end.unwrap_or("...".into()), leeway.map_or(Ok(5), |leeway| leeway.count())?);
    let Some(room) = length.checked_sub(end.length()?) else {
        return fail("the length is less than the ending's");
    };
    if value.length()? <= length.saturating_add(leeway) {
        return value.to_text();
    }
    let text = value.text()?;
    let kept = &text[..byte_of(text, room)?];
    let kept = kept.rsplit_once(' ').filter(|_| !flag(&kill_words)).map_or(kept, |(words, _)| words);
    Text::build(|out| out.append_part(text, 0..kept.len()).and_then(|()| out.append(end.text()?)))
}
