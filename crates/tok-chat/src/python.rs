//! Values as Python prints them: `str` for `{{ value }}`, and `json.dumps` for `tojson`.

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Error, ErrorKind, Value};

use crate::MAX_BYTES;
use crate::dialogue::{entries, items};

const MAX_DEPTH: usize = 128;

#[derive(Default)]
struct Style {
    json: bool,
    ensure_ascii: bool,
    sort_keys: bool,
    indent: Option<String>,
    comma: String,
    colon: String,
}

pub fn str(value: &Value) -> Result<String, Error> {
    match value.as_str() {
        Some(text) => Ok(text.to_owned()),
        None if value.is_undefined() => Ok(String::new()),
        None => Style { comma: ", ".into(), colon: ": ".into(), ..Style::default() }.print(value),
    }
}

/// transformers' filter: unlike Jinja's own, it escapes no HTML and keeps the order of keys.
pub fn tojson(value: &Value, ensure_ascii: Option<bool>, options: Kwargs) -> Result<String, Error> {
    let indent = options.get::<Option<Value>>("indent")?.map(|indent| match indent.as_usize() {
        Some(width) => " ".repeat(width.min(256)),
        None => indent.to_string(),
    });
    let (comma, colon) = match options.get::<Option<Vec<String>>>("separators")?.as_deref() {
        Some([comma, colon]) => (comma.clone(), colon.clone()),
        _ => (if indent.is_some() { "," } else { ", " }.into(), ": ".into()),
    };
    let ensure_ascii = options.get::<Option<bool>>("ensure_ascii")?.or(ensure_ascii).unwrap_or(false);
    let sort_keys = options.get::<Option<bool>>("sort_keys")?.unwrap_or(false);
    options.assert_all_used()?;
    Style { json: true, ensure_ascii, sort_keys, indent, comma, colon }.print(value)
}

impl Style {
    fn print(&self, value: &Value) -> Result<String, Error> {
        let mut out = String::new();
        self.write(value, 0, &mut out)?;
        crate::budget::spend(out.len(), 1).map(|()| out)
    }

    fn write(&self, value: &Value, depth: usize, out: &mut String) -> Result<(), Error> {
        if depth > MAX_DEPTH || out.len() > MAX_BYTES {
            return Err(Error::new(ErrorKind::InvalidOperation, "a value is too deep or too large to print"));
        }
        let word = |json, python| if self.json { json } else { python };
        match value.kind() {
            ValueKind::None | ValueKind::Undefined => *out += word("null", "None"),
            ValueKind::Bool if value.is_true() => *out += word("true", "True"),
            ValueKind::Bool => *out += word("false", "False"),
            ValueKind::Number if !value.is_integer() => *out += &float(value.clone().try_into()?),
            ValueKind::String => self.quote(value.as_str().unwrap_or_default(), out),
            ValueKind::Seq | ValueKind::Iterable => {
                self.write_members(
                    ['[', ']'],
                    items(value).into_iter().map(|item| (None, item)),
                    depth,
                    out,
                )?;
            }
            ValueKind::Map => {
                let mut members: Vec<_> = entries(value).map(|(key, item)| (Some(key), item)).collect();
                if self.sort_keys {
                    members.sort_by(|a, b| a.0.cmp(&b.0));
                }
                self.write_members(['{', '}'], members.into_iter(), depth, out)?;
            }
            _ => *out += &value.to_string(),
        }
        Ok(())
    }

    fn write_members(
        &self,
        [open, close]: [char; 2],
        members: impl ExactSizeIterator<Item = (Option<Value>, Value)>,
        depth: usize,
        out: &mut String,
    ) -> Result<(), Error> {
        let indent = self.indent.as_ref().filter(|_| members.len() > 0);
        let new_line = |depth| indent.map(|indent| format!("\n{}", indent.repeat(depth)));
        out.push(open);
        for (index, (key, item)) in members.enumerate() {
            *out += if index == 0 { "" } else { &self.comma };
            out.extend(new_line(depth + 1));
            if let Some(key) = key {
                self.write(&if self.json { key.to_string().into() } else { key }, depth + 1, out)?;
                *out += &self.colon;
            }
            self.write(&item, depth + 1, out)?;
        }
        out.extend(new_line(depth));
        out.push(close);
        Ok(())
    }

    fn quote(&self, text: &str, out: &mut String) {
        let quote = if self.json || text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
        out.push(quote);
        for c in text.chars() {
            match c {
                '\n' | '\r' | '\t' | '\\' => out.extend(c.escape_default()),
                _ if c == quote => out.extend(['\\', c]),
                '\u{8}' if self.json => *out += "\\b",
                '\u{C}' if self.json => *out += "\\f",
                _ if self.json && (c < ' ' || self.ensure_ascii && c > '~') => {
                    out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
                }
                _ if !self.json && (c.is_control() || c == '\u{A0}') => {
                    *out += &format!("\\x{:02x}", u32::from(c))
                }
                _ => out.push(c),
            }
        }
        out.push(quote);
    }
}

/// Rust switches to an exponent where Python does, but gives it no sign and no leading zero.
fn float(number: f64) -> String {
    let text = format!("{number:?}");
    let parts =
        text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    parts.map_or_else(|| text.clone(), |(digits, exponent)| format!("{digits}e{exponent:+03}"))
}
