//! Values as models write them: JSON, Python's literals, and JSON with bare keys or tags for quotes.

use serde_json::value::RawValue;

use super::decoder::unmarked;
use crate::json::Json;

const MAX_DEPTH: usize = 100;

/// What is allowed beyond JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    /// Single quotes, Python's escapes, `True`, `False` and `None`.
    pub is_python: bool,
    pub has_bare_keys: bool,
    /// What opens and closes a string that has no escapes, such as Gemma's `<|"|>`.
    pub quotes: Vec<(String, String)>,
}

impl Dialect {
    pub fn python() -> Self {
        Self { is_python: true, ..Self::default() }
    }

    /// The value at the start of a text, and its length.
    pub fn read(&self, text: &str) -> Option<(Json, usize)> {
        let mut cursor = Cursor { dialect: self, rest: text };
        let value = cursor.value(0)?;
        Some((value, text.len() - cursor.rest.len()))
    }

    /// The value that is a whole text.
    pub fn read_all(&self, text: &str) -> Option<Json> {
        self.read(text).filter(|&(_, length)| text[length..].trim().is_empty()).map(|(value, _)| value)
    }
}

/// `[f(a=1), g()]`, as a list of objects with `name` and `arguments`.
pub fn python_calls(text: &str) -> Option<Json> {
    let dialect = Dialect::python();
    let mut cursor = Cursor { dialect: &dialect, rest: text };
    cursor.eat("[")?;
    let calls = cursor.items("]", |cursor| {
        let name = cursor.name()?;
        cursor.eat("(")?;
        let arguments = cursor.items(")", |cursor| {
            let key = cursor.name()?;
            cursor.eat("=")?;
            Some((key.into(), cursor.value(0)?))
        })?;
        Some(Json::object([("name", name.into()), ("arguments", Json::Object(arguments))]))
    })?;
    cursor.rest.trim().is_empty().then_some(Json::List(calls))
}

struct Cursor<'a> {
    dialect: &'a Dialect,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    fn eat(&mut self, wanted: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(wanted)?;
        Some(())
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let taken;
        (taken, self.rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        Some(taken).filter(|taken| !taken.is_empty())
    }

    fn name(&mut self) -> Option<String> {
        self.take_while(|c| c.is_alphanumeric() || "_-.".contains(c)).map(String::from)
    }

    fn items<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.eat(close).is_none() {
            if !items.is_empty() {
                self.eat(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn value(&mut self, depth: usize) -> Option<Json> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.is_at_string() {
            self.string().map(Json::from)
        } else if self.eat("[").is_some() {
            self.items("]", |this| this.value(depth + 1)).map(Json::List)
        } else if self.eat("{").is_some() {
            self.items("}", |this| Some((this.key()?.into(), this.value(depth + 1)?))).map(Json::Object)
        } else {
            match self.take_while(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))? {
                "True" if self.dialect.is_python => Some(Json::Bool(true)),
                "False" if self.dialect.is_python => Some(Json::Bool(false)),
                "None" if self.dialect.is_python => Some(Json::Null),
                // An integer of more than 127 bits would be rounded.
                word => Json::parse("", word)
                    .ok()
                    .filter(|it| !matches!(it, Json::Float(_)) || word.contains(['.', 'e', 'E'])),
            }
        }
    }

    fn key(&mut self) -> Option<String> {
        let key = if self.is_at_string() || !self.dialect.has_bare_keys {
            self.string()?
        } else {
            unmarked(self.take_while(|c| !":,{}[]\n".contains(c))?.trim_end()).into_owned()
        };
        self.eat(":").map(|()| key)
    }

    fn is_at_string(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.starts_with('"')
            || self.dialect.is_python && self.rest.starts_with('\'')
            || self.dialect.quotes.iter().any(|(open, _)| self.rest.starts_with(open))
    }

    fn string(&mut self) -> Option<String> {
        if let Some((open, close)) = self.dialect.quotes.iter().find(|(open, _)| self.rest.starts_with(open))
        {
            let text;
            (text, self.rest) = self.rest[open.len()..].split_once(close)?;
            return Some(unmarked(text).into_owned());
        }
        let json = if self.dialect.is_python { &self.python_string()? } else { self.json_string()? };
        serde_json::from_str(&unmarked(json)).ok()
    }

    fn json_string(&mut self) -> Option<&'a str> {
        let raw: &RawValue = serde_json::Deserializer::from_str(self.rest).into_iter().next()?.ok()?;
        self.rest = self.rest.strip_prefix(raw.get())?;
        Some(raw.get())
    }

    /// A string in either kind of quotes, respelled as JSON.
    fn python_string(&mut self) -> Option<String> {
        let mut chars = self.rest.chars();
        let quote = chars.next().filter(|c| "\"'".contains(*c))?;
        let mut json = String::from('"');
        loop {
            let c = match chars.next()? {
                '\\' => match chars.next()? {
                    letter @ ('x' | 'U') => {
                        let (digits, rest) =
                            chars.as_str().split_at_checked(if letter == 'x' { 2 } else { 8 })?;
                        chars = rest.chars();
                        char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                    }
                    '\'' => '\'',
                    shared @ ('"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't' | 'u') => {
                        json.extend(['\\', shared]);
                        continue;
                    }
                    // Python keeps a backslash that starts no escape.
                    other => {
                        json.push_str("\\\\");
                        other
                    }
                },
                c if c == quote => break,
                c => c,
            };
            match c {
                '"' | '\\' | ..' ' => json += &format!("\\u{:04x}", u32::from(c)),
                _ => json.push(c),
            }
        }
        self.rest = chars.as_str();
        Some(json + "\"")
    }
}
