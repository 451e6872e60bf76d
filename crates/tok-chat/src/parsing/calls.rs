//! Reads tool calls in the syntax that was [learnt](super::call_layout) from a chat template.

use super::decoder::unmarked;
use super::literal::Dialect;
use super::pattern::Pattern;
use super::types;
use crate::Tools;
use crate::json::Json;

pub struct CallReader {
    /// The first tag that only calls have. The pattern that opens them may take in more before it.
    pub own_tag: Option<String>,
    pub body: Body,
    /// From the end of one call's body to the start of the next one's, with the groups `name` and `id`.
    pub next: Option<Pattern>,
    /// What follows the last body, or a start of that.
    pub last: Option<Pattern>,
}

/// The part of a call that holds the arguments.
pub enum Body {
    /// One object, in which these keys lead to the name, the arguments and the id.
    Object {
        dialect: Dialect,
        paths: Paths,
    },
    /// An object of the arguments alone.
    Arguments(Dialect),
    Pairs(Box<Pairs>),
}

#[derive(Clone)]
pub struct Paths {
    pub name: Vec<String>,
    pub arguments: Vec<String>,
    pub id: Option<Vec<String>>,
}

/// Keys and values between markup, as in `<parameter=city>Oslo</parameter>` or `(city="Oslo", days=2)`.
pub struct Pairs {
    /// As far as the end of the first key, and of each further one. They have the group `key`.
    pub first_key: Pattern,
    pub next_key: Pattern,
    /// The body of a call with no arguments.
    pub empty: Pattern,
    pub values: Vec<ValueMarkup<Pattern>>,
}

/// What stands around a value.
#[derive(Clone)]
pub struct ValueMarkup<T> {
    pub open: T,
    /// With none, the value is a literal, whose syntax shows where it ends.
    pub close: Option<T>,
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Strings,
    Others,
    /// Only the schema tells the string `7` from the number.
    Anything,
}

/// A call as the model wrote it.
pub struct Written {
    pub id: Option<String>,
    pub name: String,
    pub arguments: Json,
}

impl Written {
    /// Arguments must be an object, or one as JSON inside a string.
    pub fn new(id: Option<&str>, name: &str, arguments: Json) -> Option<Self> {
        let arguments = match arguments {
            Json::Null => Json::Object(Vec::new()),
            Json::Str(text) => crate::view::parse_arguments(&text)?,
            _ => arguments,
        };
        let is_sound = matches!(arguments, Json::Object(_)) && !name.is_empty();
        is_sound.then(|| Self { id: id.map(String::from), name: name.to_owned(), arguments })
    }
}

/// The calls at the start of a text.
pub struct Reading {
    pub calls: Vec<Written>,
    /// How many bytes they take.
    pub length: usize,
    /// Whether what follows them is a call that can't be read.
    pub is_broken: bool,
}

/// The name and the id, if they come before the body.
pub type Head<'a> = [Option<&'a str>; 2];

impl CallReader {
    pub fn read<'a>(&'a self, mut head: Head<'a>, text: &'a str, tools: &Tools) -> Reading {
        let mut reading = Reading { calls: Vec::new(), length: 0, is_broken: true };
        let mut start = 0;
        while let Some((call, end)) = self.call(head, text, start, tools) {
            if let Some(next) = &self.next
                && let Some(found) = next.at(text, end)
            {
                head = ["name", "id"].map(|group| next.capture(group, &found, text));
                (start, reading.length) = (found.bytes.end, end);
                reading.calls.push(call);
                continue;
            }
            let closed = self.last.as_ref().map_or(Some(end), |last| Some(last.at(text, end)?.bytes.end));
            // Pairs have no end of their own, so more of them may have been cut off.
            if closed.is_some() || !matches!(self.body, Body::Pairs(_)) {
                reading.calls.push(call);
                reading.length = closed.unwrap_or(end);
                reading.is_broken = closed.is_none() && !text[end..].trim().is_empty();
            }
            break;
        }
        reading
    }

    /// The call whose body starts at a place, and where that ends.
    fn call(
        &self,
        [name, id]: Head<'_>,
        text: &str,
        start: usize,
        tools: &Tools,
    ) -> Option<(Written, usize)> {
        let (mut call, length) = match &self.body {
            Body::Pairs(pairs) => {
                let (arguments, end) = pairs.read(text, start, tools.parameters(name?))?;
                return Some((Written::new(id, name?, arguments)?, end));
            }
            Body::Arguments(dialect) => {
                let (arguments, length) = dialect.read(&text[start..])?;
                (Written::new(id, name?, arguments)?, length)
            }
            Body::Object { dialect, paths } => {
                let (object, length) = dialect.read(&text[start..])?;
                (paths.follow(&object, id)?, length)
            }
        };
        types::cast_all(&mut call.arguments, tools.parameters(&call.name), true);
        Some((call, start + length))
    }
}

impl Paths {
    fn follow(&self, object: &Json, id: Option<&str>) -> Option<Written> {
        let at = |path: &[String]| path.iter().try_fold(object, |inner, key| inner.get(key));
        // Models mix these two up.
        let arguments =
            at(&self.arguments).or_else(|| object.get("arguments")).or_else(|| object.get("parameters"));
        // Arguments under some other key would be lost.
        let is_usual =
            |key: &str| key == self.name[0] || key == "type" || key == "id" || key.ends_with("_id");
        if arguments.is_none()
            && object.fields().iter().any(|(key, value)| !is_usual(key) && *value != Json::Null)
        {
            return None;
        }
        let id = self.id.as_ref().and_then(|path| at(path)?.as_str()).or(id);
        Written::new(id, at(&self.name)?.as_str()?, arguments.cloned().unwrap_or_default())
    }
}

impl Pairs {
    fn read(&self, text: &str, mut at: usize, parameters: Option<&Json>) -> Option<(Json, usize)> {
        let mut arguments = Vec::new();
        let mut keys = &self.first_key;
        while let Some(found) = keys.at(text, at) {
            let key = unmarked(keys.capture("key", &found, text)?).into_owned();
            let value;
            (value, at) = self.value(text, found.bytes.end, &types::of(parameters, &key))?;
            arguments.push((key.into(), value));
            keys = &self.next_key;
        }
        if arguments.is_empty() {
            at = self.empty.at(text, at)?.bytes.end;
        }
        Some((Json::Object(arguments), at))
    }

    fn value(&self, text: &str, at: usize, types: &[&str]) -> Option<(Json, usize)> {
        let python = Dialect::python();
        let (markup, start) =
            self.values.iter().find_map(|it| Some((it, it.open.at(text, at)?.bytes.end)))?;
        let (value, end) = match &markup.close {
            None => python.read(&text[start..]).map(|(value, length)| (value, start + length))?,
            Some(close) => {
                let close = close.all(text, start).next()?.bytes;
                let raw = &text[start..close.start];
                let value = match markup.holds {
                    Holds::Strings => None,
                    Holds::Others => python.read_all(raw),
                    Holds::Anything if types.contains(&"string") => {
                        // `007` is no way to write a number, where it may be a string.
                        let is_usual = |value: &Json| match value {
                            Json::Int(_) | Json::Float(_) | Json::Bool(_) => {
                                value.to_text().eq_ignore_ascii_case(raw)
                            }
                            _ => true,
                        };
                        types::cast(raw, types, &python).filter(is_usual)
                    }
                    Holds::Anything => types::cast(raw, types, &python)
                        .or_else(|| python.read_all(raw).filter(|value| value.as_str().is_none())),
                };
                (value.unwrap_or_else(|| unmarked(raw).into_owned().into()), close.end)
            }
        };
        let quoted = value.as_str().filter(|_| !types.contains(&"string"));
        Some((quoted.and_then(|text| types::cast(text, types, &python)).unwrap_or(value), end))
    }
}
