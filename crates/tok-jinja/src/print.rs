//! Values as Python prints them: `str` for `{{ value }}`, `repr`, and `json.dumps` for `tojson`.

use std::fmt::Write as _;

use crate::arguments::{Arguments, flag};
use crate::error::{Result, fail};
use crate::letters::is_printable;
use crate::sort::sorted;
use crate::text::{Buffer, Text};
use crate::value::{Shape, Value};

struct Style<'a> {
    json: bool,
    ascii: bool,
    sort_keys: bool,
    indent: Option<Text<'a>>,
    comma: Text<'a>,
    colon: Text<'a>,
}

impl<'a> Value<'a> {
    /// Python's `str`.
    #[inline]
    pub fn to_text(&self) -> Result<Text<'a>> {
        match self {
            Self::Str(text) => Ok(text.clone()),
            Self::Undefined => Ok("".into()),
            _ => repr(self, false),
        }
    }

    #[inline]
    pub fn into_text(self) -> Result<Text<'a>> {
        if let Self::Str(text) = self { Ok(text) } else { self.to_text() }
    }
}

pub fn repr<'a>(value: &Value<'a>, ascii: bool) -> Result<Text<'a>> {
    Style { ascii, ..Style::new(false) }.print(value)
}

/// `pprint`, for a value that fits on its line.
pub fn pretty<'a>(value: &Value<'a>) -> Result<Text<'a>> {
    let text = Style { sort_keys: true, ..Style::new(false) }.print(value)?;
    if text.chars().count() > 80 { fail("pprint of more than one line is not supported") } else { Ok(text) }
}

/// Python's `json.dumps`.
pub fn dumps(value: &Value<'_>) -> Result<String> {
    Ok(Style::new(true).print(value)?.to_string())
}

/// transformers' filter: unlike Jinja's own, it escapes no HTML and keeps the order of keys.
pub fn tojson<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Text<'a>> {
    let [ascii, indent, separators, sort_keys] =
        arguments.optional(["ensure_ascii", "indent", "separators", "sort_keys"])?;
    let mut style = Style { ascii: flag(&ascii), sort_keys: flag(&sort_keys), ..Style::new(true) };
    if let Some(indent) = indent {
        (style.indent, style.comma) = (Some(indentation(&indent)?), ",".into());
    }
    if let Some(separators) = separators {
        let [comma, colon] = &*separators.items()? else { return separators.refuse("two separators") };
        (style.comma, style.colon) = (comma.text()?.clone(), colon.text()?.clone());
    }
    style.print(value)
}

/// A string as it is, or a number of spaces.
pub fn indentation<'a>(width: &Value<'a>) -> Result<Text<'a>> {
    match width {
        Value::Str(text) => Ok(text.clone()),
        _ => Text::build(|out| out.repeat(&" ".into(), width.count()?)),
    }
}

impl<'a> Style<'a> {
    fn new(json: bool) -> Self {
        Self { json, ascii: false, sort_keys: false, indent: None, comma: ", ".into(), colon: ": ".into() }
    }

    fn print(&self, value: &Value<'a>) -> Result<Text<'a>> {
        let items = value.size().items().min(1024);
        let mut out = Buffer::with_capacity(32 * items, 2 * items + 1);
        self.write(value, 0, &mut out).and_then(|()| out.finish())
    }

    fn write(&self, value: &Value<'a>, depth: usize, out: &mut Buffer) -> Result<()> {
        let word = |json, python| if self.json { json } else { python };
        match value {
            Value::None => out.literal(word("null", "None")),
            Value::Bool(true) => out.literal(word("true", "True")),
            Value::Bool(false) => out.literal(word("false", "False")),
            Value::Int(number) => out.literal(&number.to_string()),
            Value::Float(number) if number.is_nan() => out.literal(word("NaN", "nan")),
            Value::Float(number) if self.json => out.literal(&float(*number).replace("inf", "Infinity")),
            Value::Float(number) => out.literal(&float(*number)),
            Value::Str(text) => self.quote(text, out),
            Value::List(list) if matches!(list.shape, Shape::List | Shape::Tuple) => {
                let brackets = match list.shape {
                    Shape::Tuple if !self.json => ["(", if list.len() == 1 { ",)" } else { ")" }],
                    _ => ["[", "]"],
                };
                self.members(brackets, list.iter().map(|item| (None, item)), depth, out)
            }
            Value::Dict(dict) if self.sort_keys => {
                let entries = sorted(dict.entries.clone(), false)?;
                self.members(["{", "}"], entries.iter().map(|(key, item)| (Some(key), item)), depth, out)
            }
            Value::Dict(dict) => {
                self.members(["{", "}"], dict.entries.iter().map(|(key, item)| (Some(key), item)), depth, out)
            }
            _ if self.json => value.refuse("a value that JSON can hold"),
            Value::Undefined => out.literal("Undefined"),
            // Python would print its type or its address, which no template means to show a model.
            _ => value.refuse("a value that can be printed"),
        }
    }

    fn members<'v>(
        &self,
        [open, close]: [&str; 2],
        members: impl ExactSizeIterator<Item = (Option<&'v Value<'a>>, &'v Value<'a>)>,
        depth: usize,
        out: &mut Buffer,
    ) -> Result<()>
    where
        'a: 'v,
    {
        let indent = self.indent.as_ref().filter(|_| members.len() > 0);
        let new_line = |depth, out: &mut Buffer| {
            indent.map_or(Ok(()), |indent| out.literal("\n").and_then(|()| out.repeat(indent, depth)))
        };
        out.literal(open)?;
        for (index, (key, item)) in members.enumerate() {
            if index > 0 {
                out.append(&self.comma)?;
            }
            new_line(depth + 1, out)?;
            if let Some(key) = key {
                match key {
                    Value::Str(name) => self.quote(name, out),
                    Value::List(_) if self.json => key.refuse("a key that JSON can hold"),
                    _ if self.json => self.quote(&self.print(key)?, out),
                    _ => self.write(key, depth + 1, out),
                }?;
                out.append(&self.colon)?;
            }
            self.write(item, depth + 1, out)?;
        }
        new_line(depth, out)?;
        out.literal(close)
    }

    fn quote(&self, text: &Text<'a>, out: &mut Buffer) -> Result<()> {
        let double = self.json || text.contains('\'') && !text.contains('"');
        let (quote, mark) = if double { ('"', "\"") } else { ('\'', "'") };
        let is_escaped = |c: char| {
            c < ' ' || c == quote || c == '\\' || c > '~' && (self.ascii || !self.json && !is_printable(c))
        };
        let first_escaped = |piece: &str| {
            let plain = plain_length(piece.as_bytes(), quote as u8);
            piece[plain..].char_indices().map(|(at, c)| (plain + at, c)).find(|&(_, c)| is_escaped(c))
        };
        out.literal(mark)?;
        text.each_run(0..text.len(), |mut piece, provenance| {
            while let Some((at, c)) = first_escaped(piece) {
                out.push(&piece[..at], provenance)?;
                out.push(&self.escape(c), provenance)?;
                piece = &piece[at + c.len_utf8()..];
            }
            out.push(piece, provenance)
        })?;
        out.literal(mark)
    }

    fn escape(&self, c: char) -> String {
        match (c, u32::from(c)) {
            ('\n' | '\r' | '\t' | '\\' | '"' | '\'', _) => c.escape_default().collect(),
            ('\u{8}', _) if self.json => "\\b".to_owned(),
            ('\u{C}', _) if self.json => "\\f".to_owned(),
            _ if self.json => c.encode_utf16(&mut [0; 2]).iter().fold(String::new(), |mut text, unit| {
                _ = write!(text, "\\u{unit:04x}");
                text
            }),
            (_, code @ ..0x100) => format!("\\x{code:02x}"),
            (_, code @ ..0x10000) => format!("\\u{code:04x}"),
            (_, code) => format!("\\U{code:08x}"),
        }
    }
}

/// How many bytes at the start no style escapes between such quotes.
fn plain_length(bytes: &[u8], quote: u8) -> usize {
    const BLOCK: usize = 16;
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != quote) & (byte != b'\\');
    // With no early exit, the test of a block compiles to vector instructions.
    let is_plain_block = |block: &&[u8; BLOCK]| block.iter().fold(true, |all, &byte| all & is_plain(byte));
    let far = bytes.as_chunks().0.iter().take_while(is_plain_block).count() * BLOCK;
    far + bytes[far..].iter().take_while(|&&byte| is_plain(byte)).count()
}

/// Rust switches to an exponent where Python does.
pub fn float(number: f64) -> String {
    with_python_exponent(format!("{number:?}"))
}

/// Python gives an exponent a sign and at least two digits.
pub fn with_python_exponent(text: String) -> String {
    let parts =
        text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    parts.map(|(digits, exponent)| format!("{digits}e{exponent:+03}")).unwrap_or(text)
}
