//! The fields that no mutator needs to understand, kept in order and exactly as they were written.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::non_finite::{self, Masked};

/// A field's value: a string, or any other JSON value as its text, so that no digit or key order is lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    text: String,
    is_json: bool,
}

impl Value {
    /// The value that `json` spells, or `None` if it isn't JSON. Python's `NaN` and `Infinity` count as JSON.
    pub fn from_json(json: &str) -> Option<Self> {
        let masked = Masked::new(json);
        serde_json::from_str::<&RawValue>(masked.as_ref().map_or(json, |masked| &masked.text)).ok()?;
        Self::from_raw(json.trim()).ok()
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        (!self.is_json).then_some(&self.text)
    }

    /// The JSON text, if it isn't a string.
    pub fn as_json(&self) -> Option<&str> {
        self.is_json.then_some(&self.text)
    }

    fn from_raw(raw: &str) -> serde_json::Result<Self> {
        if raw.starts_with('"') {
            return serde_json::from_str::<String>(raw).map(Self::from);
        }
        // A line break can only stand between JSON's tokens, so this leaves the strings alone.
        Ok(Self::json(raw.split(['\n', '\r']).map(|line| line.trim_matches([' ', '\t'])).collect()))
    }

    /// `text` must be JSON on one line, and no string.
    pub(crate) fn json(text: String) -> Self {
        Self { text, is_json: true }
    }

    pub(crate) fn array(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let items: Vec<String> = items.into_iter().map(|item| item.into().to_json()).collect();
        Self::json(format!("[{}]", items.join(", ")))
    }

    pub(crate) fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.as_json()?).ok()
    }

    pub(crate) fn into_string(self) -> Result<String, Self> {
        if self.is_json { Err(self) } else { Ok(self.text) }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.as_json() == Some("null")
    }

    fn to_json(&self) -> String {
        if self.is_json { self.text.clone() } else { quote(&self.text) }
    }
}

fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string is always valid JSON")
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self { text, is_json: false }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// An object, spaced as Python's `json.dumps` does it.
impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        let mut json = String::from("{");
        for (index, (key, value)) in fields.iter().enumerate() {
            json.extend([if index == 0 { "" } else { ", " }, &quote(key), ": ", &value.to_json()]);
        }
        Self::json(json + "}")
    }
}

/// A string without its quotes, and anything else as JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Named values, in the order that they were read or set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields(pub(crate) Vec<(String, Value)>);

impl Fields {
    /// The fields of a JSON object. Python's `NaN` and `Infinity` are kept as they were written.
    pub(crate) fn parse(json: &str) -> serde_json::Result<Self> {
        let masked = match serde_json::from_str(json) {
            Ok(Object(fields)) => return Ok(fields),
            Err(error) => Masked::new(json).ok_or(error)?,
        };
        let Object(mut fields) = serde_json::from_str(&masked.text)?;
        let places: BTreeMap<String, &RawValue> = serde_json::from_str(&masked.text)?;
        for (key, value) in fields.0.iter_mut().filter(|(_, value)| value.is_json) {
            *value = Value::from_raw(masked.restore(places[key]))?;
        }
        Ok(fields)
    }

    /// The same for each object of a JSON list.
    pub(crate) fn parse_list(json: &str) -> serde_json::Result<Vec<Self>> {
        match serde_json::from_str::<Vec<Object>>(json) {
            Ok(objects) => Ok(objects.into_iter().map(|Object(fields)| fields).collect()),
            Err(error) if Masked::new(json).is_none() => Err(error),
            Err(_) => non_finite::items(json)?.into_iter().map(Self::parse).collect(),
        }
    }

    /// The value of a field.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|at| &self.0[at].1)
    }

    /// Adds a field at the end, or changes it in place.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match self.position(key) {
            Some(at) => self.0[at].1 = value.into(),
            None => self.0.push((key.to_owned(), value.into())),
        }
    }

    /// Takes a field out.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.position(key).map(|at| self.0.remove(at).1)
    }

    /// Each field, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether there are no fields.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|(known, _)| known == key)
    }

    /// Takes a field out only if it is a list of strings, and not an empty one.
    pub(crate) fn remove_list(&mut self, key: &str) -> Vec<String> {
        let list: Vec<String> = self.get(key).and_then(Value::parse).unwrap_or_default();
        if !list.is_empty() {
            self.remove(key);
        }
        list
    }
}

/// A JSON object as [`Fields`]. The wrapper keeps serde out of the public API.
struct Object(Fields);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Fields::default()))
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, raw)) = map.next_entry::<String, &RawValue>()? {
            let lone_surrogate = |_| A::Error::custom(format!("{key:?} holds half of a surrogate pair"));
            let value = Value::from_raw(raw.get()).map_err(lone_surrogate)?;
            self.0.0.push((key, value));
        }
        Ok(self)
    }
}
