//! Takes one string out of a JSON object, without building the rest.

mod quick;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use tok_files::mask_non_finite;

pub(crate) use self::quick::Quick;
use crate::{Fault, Options};

/// Why a record gives no text.
type Refusal = (Fault, String);

/// The JSON text of a record's field, if the record is valid and has it.
///
/// Dots lead into objects and lists, but a key that has the dots in it comes first. Python's `NaN` and
/// `Infinity` count as valid.
///
/// ```
/// let record = r#"{"meta": {"ids": [[1, 2], [3]]}}"#;
/// assert_eq!(tok_corpus::json_field(record, "meta.ids.0"), Some("[1, 2]"));
/// ```
pub fn json_field<'a>(record: &'a str, name: &str) -> Option<&'a str> {
    value_in(record, name).or_else(|| {
        let masked = mask_non_finite(record)?;
        let value = value_in(&masked, name)?;
        let start = value.as_ptr().addr() - masked.as_ptr().addr();
        record.get(start..start + value.len())
    })
}

/// The same, in strict JSON.
fn value_in<'a>(record: &'a str, name: &str) -> Option<&'a str> {
    let members: BTreeMap<String, &RawValue> = if record.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(record).ok()?;
        items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
    } else {
        serde_json::from_str(record).ok()?
    };
    let member = |key: &str| members.get(key).map(|&value| value.get());
    let within = |(dot, _)| value_in(member(&name[..dot])?, &name[dot + 1..]);
    member(name).or_else(|| name.match_indices('.').find_map(within))
}

/// The record's text, or why there is none. Other fields may hold Python's `NaN` and `Infinity`.
pub(crate) fn text<'a>(record: &'a str, options: &Options) -> Result<Cow<'a, str>, Refusal> {
    let Options { field: name, lossy, .. } = options;
    let refusal = match field(record, name, *lossy) {
        Ok(text) => return Ok(text),
        Err(refusal) => refusal,
    };
    // A job that has been skipping such records must go on doing so.
    let is_strict = options.has_first_defaults && options.skips_bad_records;
    let (fault, reason) = match mask_non_finite(record).filter(|_| !is_strict) {
        Some(masked) => match field(&masked, name, *lossy) {
            Ok(text) => return Ok(text.into_owned().into()),
            Err(refusal) => refusal,
        },
        None => refusal,
    };
    Err(match json_field(record, name) {
        Some(value @ ("NaN" | "Infinity" | "-Infinity")) if !is_strict => {
            (Fault::Other, format!("{value}, expected a string in the field {name:?}"))
        }
        _ if !lossy && has_lone_surrogate(record, name) => (Fault::LoneSurrogate, reason),
        _ => (fault, reason),
    })
}

/// Whether only a lone surrogate keeps the record's text from being read.
fn has_lone_surrogate(record: &str, name: &str) -> bool {
    let masked = mask_non_finite(record);
    let record = masked.as_deref().unwrap_or(record);
    // A lossy reading lets raw control characters through as well, which skipping a value doesn't.
    serde_json::from_str::<IgnoredAny>(record).is_ok()
        && field(record, name, false).is_err()
        && field(record, name, true).is_ok()
}

/// Whether the record has a string under `name`.
pub(crate) fn has_text(record: &str, name: &str) -> bool {
    field(mask_non_finite(record).as_deref().unwrap_or(record), name, true).is_ok()
}

/// The string under `name` in strict JSON, or why there is none.
fn field<'a>(record: &'a str, name: &str, lossy: bool) -> Result<Cow<'a, str>, Refusal> {
    let mut parser = serde_json::Deserializer::from_str(record);
    let mut found =
        parser.deserialize_map(Object { name, lossy }).and_then(|found| parser.end().map(|()| found));
    // Where the text that is parsed starts in the record.
    let mut start = 0;
    if let (Ok(None), true) = (&found, name.contains('.'))
        && let Some(value) = value_in(record, name)
    {
        start = value.as_ptr().addr() - record.as_ptr().addr();
        found = Text { name, lossy }.deserialize(&mut serde_json::Deserializer::from_str(value)).map(Some);
    }
    match found {
        Ok(Some(text)) => Ok(text),
        Ok(None) => {
            let object: BTreeMap<String, IgnoredAny> = serde_json::from_str(record).unwrap_or_default();
            Err((
                Fault::NoField,
                format!("no field {name:?}; the fields are {:?}", object.keys().collect::<Vec<_>>()),
            ))
        }
        Err(error) => {
            // The parser saw one line, so its own "at line 1" would mislead.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let kind = if error.is_data() { "" } else { "invalid JSON: " };
            let is_plain_json = record.trim() == "{" || record.trim_start().starts_with('[');
            let advice = if is_plain_json { "; JSON Lines has one whole object on each line" } else { "" };
            Err((Fault::Other, format!("{kind}{cause} (byte {}){advice}", start + error.column().max(1))))
        }
    }
}

struct Object<'a> {
    name: &'a str,
    lossy: bool,
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = Option<Cow<'de, str>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let text = Text { name: self.name, lossy: self.lossy };
        let mut found = None;
        while let Some(key) = map.next_key_seed(text)? {
            if key == self.name {
                found = Some(map.next_value_seed(text)?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

/// A string, borrowed unless it has escapes.
#[derive(Clone, Copy)]
struct Text<'a> {
    name: &'a str,
    lossy: bool,
}

impl<'de> DeserializeSeed<'de> for Text<'_> {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        // Asked for bytes, serde_json lets lone surrogates through.
        if self.lossy { parser.deserialize_bytes(self) } else { parser.deserialize_str(self) }
    }
}

impl<'de> Visitor<'de> for Text<'_> {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a string in the field {:?}", self.name)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.to_owned().into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            // The only invalid bytes are surrogates: three each, of which the first is this.
            if chunk.invalid() == [0xED] {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text.into())
    }
}
