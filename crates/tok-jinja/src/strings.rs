//! Python's string methods. Every place that they take or give is counted in characters.

use crate::arguments::{Arguments, flag, limit, required};
use crate::error::{Result, fail};
use crate::letters::{self, is_line_break, is_space};
use crate::text::{Text, byte_of};
use crate::value::{Shape, Value};
use crate::{budget, format};

#[rustfmt::skip]
pub const METHODS: [&str; 44] = [
    "capitalize", "casefold", "center", "count", "endswith", "expandtabs", "find", "format", "format_map", "index",
    "isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isidentifier", "islower", "isnumeric", "isprintable",
    "isspace", "istitle", "isupper", "join", "ljust", "lower", "lstrip", "partition", "removeprefix", "removesuffix",
    "replace", "rfind", "rindex", "rjust", "rpartition", "rsplit", "rstrip", "split", "splitlines", "startswith",
    "strip", "swapcase", "title", "upper", "zfill",
];

pub fn method<'a>(text: &Text<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    // These look only at the ends, and pay for what they find there. Any other may read all of the text.
    if !(name.ends_with("strip") || name.ends_with("swith") || name.starts_with("remove")) {
        budget::read(text.len())?;
    }
    let given = arguments.positional.iter().chain(arguments.named.iter().map(|(_, value)| value));
    budget::read(given.filter_map(Value::as_str).map(str::len).sum())?;
    let changed = match name {
        "strip" | "lstrip" | "rstrip" => strip(text, name, arguments),
        "split" | "rsplit" => return split(text, name == "rsplit", arguments),
        "startswith" | "endswith" | "find" | "rfind" | "index" | "rindex" | "count" => {
            return search(text, name, arguments);
        }
        "partition" | "rpartition" => {
            return partition(text, name == "rpartition", arguments.one("")?.text()?);
        }
        "splitlines" => {
            let [keep] = arguments.bind(["keepends"])?;
            return Value::list(lines(text, flag(&keep)).map(|line| text.part(line).map(Value::Str)));
        }
        "replace" => {
            let [old, new, count] = arguments.bind([""; 3])?;
            replace(text, required(old)?.text()?, required(new)?.text()?, limit(count)?)
        }
        "join" => join(text, arguments.one("")?.items()?.iter().map(|item| item.text().cloned())),
        "removeprefix" => text.part(text.strip_prefix(&**arguments.one("")?.text()?).unwrap_or(text)),
        "removesuffix" => text.part(text.strip_suffix(&**arguments.one("")?.text()?).unwrap_or(text)),
        "center" | "ljust" | "rjust" => {
            let [width, fill] = arguments.bind([""; 2])?;
            justify(text, name, required(width)?.count()?, fill.unwrap_or(" ".into()).text()?)
        }
        "zfill" => {
            let zeros = arguments.one("")?.count()?.saturating_sub(text.chars().count());
            let sign = usize::from(text.starts_with(['+', '-']));
            Text::build(|out| {
                out.append_part(text, 0..sign)?;
                out.repeat(&"0".into(), zeros)?;
                out.append_part(text, sign..text.len())
            })
        }
        "expandtabs" => {
            let [size] = arguments.bind(["tabsize"])?;
            expand_tabs(text, size.map_or(Ok(8), |size| size.count())?)
        }
        "format" => {
            format::braces(text, &arguments.positional.clone(), &Value::dict(arguments.named_pairs())?)
        }
        "format_map" => format::braces(text, &[], &arguments.one("")?),
        _ => match (arguments.none(), letters::test(name, text)?, letters::change(name, text)) {
            (none, Some(answer), _) => return none.map(|()| Value::Bool(answer)),
            (none, _, Some(changed)) => none.and(changed),
            _ => fail(format!("a string has no method {name:?} that a template may call")),
        },
    };
    changed.map(Value::Str)
}

pub fn strip<'a>(text: &Text<'a>, name: &str, arguments: Arguments<'a>) -> Result<Text<'a>> {
    let [letters] = arguments.optional(["chars"])?;
    let letters = letters.as_ref().map(Value::text).transpose()?;
    let is_stripped = |c: char| letters.map_or(is_space(c), |letters| letters.contains(c));
    let pay = || budget::skim(letters.map_or(0, |letters| letters.len()));
    let mut rest = &**text;
    while name != "rstrip"
        && let Some(shorter) = pay().map(|()| rest.strip_prefix(is_stripped))?
    {
        rest = shorter;
    }
    while name != "lstrip"
        && let Some(shorter) = pay().map(|()| rest.strip_suffix(is_stripped))?
    {
        rest = shorter;
    }
    text.part(rest)
}

fn split<'a>(text: &Text<'a>, from_end: bool, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [separator, count] = arguments.optional(["sep", "maxsplit"])?;
    let (separator, mut cuts) = (separator.as_ref().map(Value::text).transpose()?, limit(count)?);
    if separator.is_some_and(|separator| separator.is_empty()) {
        return fail("the separator is empty");
    }
    let (mut pieces, mut rest) = (Vec::new(), &**text);
    loop {
        if separator.is_none() {
            rest = if from_end { rest.trim_end_matches(is_space) } else { rest.trim_start_matches(is_space) };
        }
        let cut = match (separator, from_end) {
            _ if cuts == 0 => None,
            (Some(separator), false) => rest.split_once(&**separator),
            (Some(separator), true) => rest.rsplit_once(&**separator).map(|(rest, piece)| (piece, rest)),
            (None, false) => rest.split_once(is_space),
            (None, true) => rest.rsplit_once(is_space).map(|(rest, piece)| (piece, rest)),
        };
        let Some((piece, after)) = cut else { break };
        budget::afford(pieces.len(), budget::ITEM)?;
        pieces.push(piece);
        (rest, cuts) = (after, cuts - 1);
    }
    pieces.extend((separator.is_some() || !rest.is_empty()).then_some(rest));
    if from_end {
        pieces.reverse();
    }
    Value::list(pieces.into_iter().map(|piece| text.part(piece).map(Value::Str)))
}

fn partition<'a>(text: &Text<'a>, from_end: bool, separator: &str) -> Result<Value<'a>> {
    let found = if from_end { text.rfind(separator) } else { text.find(separator) };
    let (start, end) = match found {
        _ if separator.is_empty() => return fail("the separator is empty"),
        Some(at) => (at, at + separator.len()),
        None if from_end => (0, 0),
        None => (text.len(), text.len()),
    };
    Value::sequence(
        Shape::Tuple,
        [0..start, start..end, end..text.len()].map(|part| text.slice(part).map(Value::Str)),
    )
}

fn search<'a>(text: &str, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [wanted, start, end] = arguments.optional([""; 3])?;
    let wanted = required(wanted)?;
    // The stretch to search, after as many characters. A start beyond the end leaves none, not even an empty one.
    let (mut skipped, mut stretch) = (0, Some(text));
    if start.is_some() || end.is_some() {
        budget::skim(text.len())?;
        let length = text.chars().count();
        let place = |at: Value<'_>| {
            at.int()
                .map(|at| if at < 0 { at + length as i128 } else { at })
                .and_then(|at| Value::Int(at).count())
        };
        skipped = start.map_or(Ok(0), place)?;
        let end = end.map_or(Ok(length), place)?.min(length);
        stretch =
            if skipped <= end { Some(&text[byte_of(text, skipped)?..byte_of(text, end)?]) } else { None };
    }
    if name.ends_with("with") {
        let choices = match &wanted {
            Value::List(choices) if choices.shape == Shape::Tuple => choices,
            _ => std::slice::from_ref(&wanted),
        };
        for choice in choices {
            let choice = &**choice.text()?;
            budget::skim(choice.len())?;
            let fits = |text: &str| {
                if name == "startswith" { text.starts_with(choice) } else { text.ends_with(choice) }
            };
            if stretch.is_some_and(fits) {
                return Ok(Value::Bool(true));
            }
        }
        return Ok(Value::Bool(false));
    }
    let wanted = &**wanted.text()?;
    if name == "count" {
        return Ok(stretch.map_or(0, |text| text.matches(wanted).count()).into());
    }
    let find = |text: &str| {
        let at = if name.starts_with('r') { text.rfind(wanted) } else { text.find(wanted) }?;
        Some(skipped + text[..at].chars().count())
    };
    match stretch.and_then(find) {
        Some(at) => Ok(at.into()),
        None if name.ends_with("find") => Ok(Value::Int(-1)),
        None => fail(format!("{wanted:?} is not in the string")),
    }
}

pub fn lines(mut text: &str, keep_ends: bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (line, rest) = text.split_at(text.find(is_line_break).unwrap_or(text.len()));
        let end = if rest.starts_with("\r\n") { 2 } else { rest.chars().next().map_or(0, char::len_utf8) };
        let whole;
        (whole, text) = text.split_at(line.len() + end);
        (!whole.is_empty()).then_some(if keep_ends { whole } else { line })
    })
}

pub fn replace<'a>(text: &Text<'a>, old: &str, new: &Text<'a>, count: usize) -> Result<Text<'a>> {
    budget::read(text.len() + old.len())?;
    if !text.contains(old) {
        return Ok(text.clone());
    }
    Text::build(|out| {
        let mut done = 0;
        for (at, _) in text.match_indices(old).take(count) {
            out.append_part(text, done..at)?;
            out.append(new)?;
            done = at + old.len();
        }
        out.append_part(text, done..text.len())
    })
}

pub fn join<'a>(glue: &Text<'a>, pieces: impl Iterator<Item = Result<Text<'a>>>) -> Result<Text<'a>> {
    Text::build(|out| {
        for (at, piece) in pieces.enumerate() {
            budget::glance(2)?;
            out.repeat(glue, at.min(1))?;
            out.append(&piece?)?;
        }
        Ok(())
    })
}

pub fn justify<'a>(text: &Text<'a>, name: &str, width: usize, fill: &Text<'a>) -> Result<Text<'a>> {
    let missing = width.saturating_sub(text.chars().count());
    let before = match name {
        _ if fill.chars().count() != 1 => return fail("the filling must be one character"),
        "ljust" => 0,
        "rjust" => missing,
        _ => missing / 2 + (missing & width & 1),
    };
    Text::build(|out| {
        out.repeat(fill, before)?;
        out.append(text)?;
        out.repeat(fill, missing - before)
    })
}

fn expand_tabs<'a>(text: &Text<'a>, size: usize) -> Result<Text<'a>> {
    budget::afford(text.matches('\t').count(), size)?;
    let mut column = 0usize;
    text.rewrite(|_, c, out| {
        let width = if c == '\t' { column.checked_rem(size).map_or(0, |used| size - used) } else { 1 };
        out.extend(std::iter::repeat_n(if c == '\t' { ' ' } else { c }, width));
        column = if matches!(c, '\n' | '\r') { 0 } else { column + width };
    })
}
