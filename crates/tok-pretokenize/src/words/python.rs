//! Patterns in Python's syntax, translated for the regex engine.

use std::ops::Range;

use crate::Error;

/// Whose `\w`, `\s` and `\b` a pattern means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Module {
    Re,
    Regex,
}

#[derive(Clone, Debug)]
pub(super) struct Regex {
    source: String,
    compiled: fancy_regex::Regex,
}

impl Regex {
    /// Compiles `source` as a group between `before` and `after`, which are in the engine's syntax.
    pub(super) fn new(source: &str, module: Module, before: &str, after: &str) -> Result<Self, Error> {
        let translation = translate(source, module)?;
        let invalid = |error| match error {
            fancy_regex::Error::ParseError(at, reason) => fault(source, translation.origin(at), &reason),
            other => Error::Pattern { pattern: source.to_owned(), reason: innermost(&other) },
        };
        // Alone first, so that a stray bracket can't pair up with one of ours.
        fancy_regex::Expr::parse_tree(&translation.text).map_err(invalid)?;
        let pattern = match after {
            "" if !before.ends_with('^') => format!("{before}{}", translation.text),
            _ => format!("{before}(?:{}){after}", translation.text),
        };
        Ok(Self { source: source.to_owned(), compiled: fancy_regex::Regex::new(&pattern).map_err(invalid)? })
    }

    /// The first match that starts at `at` or later.
    pub(super) fn find(&self, text: &str, at: usize) -> Result<Option<Range<usize>>, Error> {
        let found = self.compiled.find_from_pos(text, at).map_err(|error| self.gave_up(at, &error))?;
        Ok(found.map(|found| found.range()))
    }

    pub(super) fn for_each_match(&self, text: &str, mut each: impl FnMut(Range<usize>)) -> Result<(), Error> {
        let mut at = 0;
        for found in self.compiled.find_iter(text) {
            let found = found.map_err(|error| self.gave_up(at, &error))?;
            each(found.start().max(at)..found.end());
            at = found.end();
        }
        Ok(())
    }

    fn gave_up(&self, at: usize, error: &fancy_regex::Error) -> Error {
        Error::Match { pattern: self.source.clone(), at, reason: error.to_string() }
    }
}

/// The engine's outer errors only say which of its parts failed.
fn innermost(error: &fancy_regex::Error) -> String {
    if let fancy_regex::Error::CompileError(error) = error
        && let fancy_regex::CompileError::InnerError(error) = &**error
        && let Some(error) = error.syntax_error()
    {
        return error.to_string();
    }
    error.to_string()
}

fn fault(source: &str, at: usize, reason: &dyn std::fmt::Display) -> Error {
    let place = match &source[at..] {
        "" => "at its end".to_owned(),
        rest => {
            let excerpt: String = rest.chars().take(12).collect();
            format!("at character {}, `{excerpt}`", source[..at].chars().count() + 1)
        }
    };
    Error::Pattern { pattern: source.to_owned(), reason: format!("{reason}, {place}") }
}

pub(super) struct Translation {
    pub(super) text: String,
    /// Where each element starts, in `text` and in the source.
    starts: Vec<(usize, usize)>,
}

impl Translation {
    fn origin(&self, at: usize) -> usize {
        self.starts[self.starts.partition_point(|start| start.0 <= at) - 1].1
    }
}

/// One character or escape.
enum Atom<'a> {
    Char(char),
    /// A class or an assertion, in the engine's syntax.
    Other(&'a str),
}

pub(super) fn translate(source: &str, module: Module) -> Result<Translation, Error> {
    let (mut text, mut starts, mut rest) = (String::new(), Vec::new(), source);
    while let Some(c) = rest.chars().next() {
        let at = source.len() - rest.len();
        starts.push((text.len(), at));
        match c {
            '[' => rest = class(source, rest, module, &mut text)?,
            '\\' => push(&mut text, &atom(source, &mut rest, module)?),
            _ => {
                rest = &rest[c.len_utf8()..];
                match c {
                    '{' if !is_count(rest) => text.push_str(r"\{"),
                    '{' if rest.starts_with(',') => text.push_str("{0"),
                    ']' => text.push_str(r"\]"),
                    _ => text.push(c),
                }
            }
        }
    }
    starts.push((text.len(), source.len()));
    Ok(Translation { text, starts })
}

/// Whether the text after a `{` makes it a repetition.
fn is_count(rest: &str) -> bool {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    after.len() < rest.len() && after.starts_with('}')
}

/// Translates the class that `opening` starts with. In Python, `[`, `&&`, `--` and `~~` are plain text there.
fn class<'a>(source: &str, opening: &'a str, module: Module, out: &mut String) -> Result<&'a str, Error> {
    let (mut rest, start) = opening[1..].strip_prefix('^').map_or((&opening[1..], "["), |rest| (rest, "[^"));
    out.push_str(start);
    loop {
        let at = source.len() - rest.len();
        if rest.is_empty() {
            return Err(fault(source, source.len() - opening.len(), &"this `[` is never closed"));
        }
        if let Some((name, after)) = posix_class(rest).filter(|_| module == Module::Regex) {
            out.push_str(&format!(r"\p{{{name}}}"));
            rest = after;
        } else if let Some(after) = rest.strip_prefix(r"\b") {
            push(out, &Atom::Char('\x08'));
            rest = after;
        } else {
            let low = atom(source, &mut rest, module)?;
            push(out, &low);
            if let Atom::Char(low) = low
                && let Some(mut after) = rest.strip_prefix('-')
                && after.starts_with(|c| c != ']')
                && let Atom::Char(high) = atom(source, &mut after, module)?
            {
                if high < low {
                    return Err(fault(source, at, &"this range runs backwards"));
                }
                out.push('-');
                push(out, &Atom::Char(high));
                rest = after;
            }
        }
        if let Some(after) = rest.strip_prefix(']') {
            out.push(']');
            return Ok(after);
        }
    }
}

/// The name in a leading `[:alpha:]`, and what follows it.
fn posix_class(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix("[:")?.split_once(":]")?;
    (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase())).then_some((name, rest))
}

/// Takes one atom from `rest`, which is not empty.
fn atom<'a>(source: &str, rest: &mut &'a str, module: Module) -> Result<Atom<'a>, Error> {
    let (whole, re) = (*rest, module == Module::Re);
    let invalid = |reason: &str| fault(source, source.len() - whole.len(), &reason);
    let escaped = whole.starts_with('\\');
    let mut chars = whole[usize::from(escaped)..].chars();
    let c = chars.next().ok_or_else(|| invalid("nothing follows this backslash"))?;
    *rest = chars.as_str();
    Ok(match c {
        _ if !escaped || !c.is_ascii_alphanumeric() => Atom::Char(c),
        'x' | 'u' | 'U' => {
            let len = if c == 'x' { 2 } else { 4 << usize::from(c == 'U') };
            let code = rest.get(..len).and_then(|digits| u32::from_str_radix(digits, 16).ok());
            let c = code.and_then(char::from_u32).ok_or_else(|| invalid("this escape is not a character"))?;
            *rest = &rest[len..];
            Atom::Char(c)
        }
        'p' | 'P' if rest.starts_with('{') => {
            *rest = rest.split_once('}').ok_or_else(|| invalid("this `{` is never closed"))?.1;
            Atom::Other(&whole[..whole.len() - rest.len()])
        }
        'a' => Atom::Char('\x07'),
        'f' => Atom::Char('\x0c'),
        'n' => Atom::Char('\n'),
        'r' => Atom::Char('\r'),
        't' => Atom::Char('\t'),
        'v' => Atom::Char('\x0b'),
        'Z' => Atom::Other(r"\z"),
        'w' if re => Atom::Other(r"[\p{L}\p{N}_]"),
        'W' if re => Atom::Other(r"[^\p{L}\p{N}_]"),
        's' if re => Atom::Other(r"[\s\x1c-\x1f]"),
        'S' if re => Atom::Other(r"[^\s\x1c-\x1f]"),
        'b' if re => Atom::Other(r"(?:(?<![\pL\pN_])(?=[\pL\pN_])|(?<=[\pL\pN_])(?![\pL\pN_]))"),
        'B' if re => Atom::Other(r"(?:(?<![\pL\pN_])(?![\pL\pN_])|(?<=[\pL\pN_])(?=[\pL\pN_]))"),
        _ => Atom::Other(&whole[..2]),
    })
}

fn push(out: &mut String, atom: &Atom<'_>) {
    match *atom {
        Atom::Char(c) if c.is_alphanumeric() => out.push(c),
        Atom::Char(c) => out.push_str(&format!(r"\x{{{:X}}}", u32::from(c))),
        Atom::Other(text) => out.push_str(text),
    }
}
