//! JSON as Python reads it: keys keep their order, and integers their digits.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use tok_jinja::{Source, Value};

use crate::Error;

/// A key or a string. Most are short, as `role` and `user` are, and then take no allocation.
pub type Text = compact_str::CompactString;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Text),
    List(Vec<Json>),
    Object(Vec<(Text, Json)>),
}

impl Json {
    pub fn parse(what: &str, json: &str) -> Result<Self, Error> {
        let value = serde_json::from_str(json).and_then(|mut value: Self| {
            if value.has_huge_number() {
                value.restore_integers(serde_json::from_str(json)?)?;
            }
            Ok(value)
        });
        value.map_err(|error| Error::Json { what: what.to_owned(), reason: error.to_string() })
    }

    fn has_huge_number(&self) -> bool {
        match self {
            Self::Float(number) => number.abs() >= i64::MAX as f64,
            Self::List(items) => items.iter().any(Self::has_huge_number),
            Self::Object(fields) => fields.iter().any(|(_, value)| value.has_huge_number()),
            _ => false,
        }
    }

    /// serde_json reads an integer of more than 64 bits as a float, so those are read again from their text.
    fn restore_integers(&mut self, raw: &RawValue) -> serde_json::Result<()> {
        match self {
            Self::Float(_) => raw.get().parse().into_iter().for_each(|number| *self = Self::Int(number)),
            Self::List(items) => {
                let raw: Vec<&RawValue> = serde_json::from_str(raw.get())?;
                items.iter_mut().zip(raw).try_for_each(|(item, raw)| item.restore_integers(raw))?;
            }
            Self::Object(fields) => {
                let mut raw: std::collections::BTreeMap<String, &RawValue> = serde_json::from_str(raw.get())?;
                for (key, value) in fields.iter_mut().rev() {
                    raw.remove(key.as_str()).map_or(Ok(()), |raw| value.restore_integers(raw))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// As JSON with no optional whitespace.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// An object's fields. Anything else has none.
    pub fn fields(&self) -> &[(Text, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    pub fn object<const N: usize>(fields: [(&str, Self); N]) -> Self {
        Self::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// An object's field, if that is a string.
    #[inline]
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        if let Self::Object(fields) = self {
            fields.iter_mut().filter(|(key, _)| key == from).for_each(|(key, _)| *key = to.into());
        }
    }

    pub fn has_null(&self, key: &str) -> bool {
        matches!(self, Self::Object(fields) if fields.iter().any(|(known, value)| known == key && *value == Self::Null))
    }

    /// Removes an object's own fields that are null.
    pub fn drop_nulls(&mut self) {
        if let Self::Object(fields) = self {
            fields.retain(|(_, value)| !matches!(value, Self::Null));
        }
    }

    /// A list's items. Anything else has none.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        if let Self::List(items) = self { items } else { &mut [] }
    }

    /// An object's field, unless it is null.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(fields) = self else { return None };
        fields
            .iter()
            .rfind(|(known, _)| known == key)
            .map(|(_, value)| value)
            .filter(|value| !matches!(value, Self::Null))
    }

    #[inline]
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Object(fields) = self else { return None };
        fields.iter_mut().rfind(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub fn take(&mut self, key: &str) -> Self {
        self.get_mut(key).map(std::mem::take).unwrap_or_default()
    }

    /// Moves an object's fields with these keys to a new object.
    pub fn extract(&mut self, keys: &[&str]) -> Self {
        let Self::Object(fields) = self else { return Self::Object(Vec::new()) };
        Self::Object(fields.extract_if(.., |(key, _)| keys.contains(&key.as_str())).collect())
    }

    /// Changes an object's field in place, or adds it at the end.
    pub fn set(&mut self, key: &str, value: Self) {
        if let Some(place) = self.get_mut(key) {
            *place = value;
        } else if let Self::Object(fields) = self {
            fields.push((key.into(), value));
        }
    }

    /// The value for a template. `source` is given each string, and the key that it is under, or none for a key.
    pub fn to_value<'a>(
        &'a self,
        key: &str,
        source: &impl Fn(&str, Option<&str>) -> Source,
    ) -> Result<Value<'a>, tok_jinja::Error> {
        let text = |text: &'a str, key| Value::string(text, source(text, key));
        match self {
            Self::Null => Ok(Value::NONE),
            Self::Bool(flag) => Ok(Value::bool(*flag)),
            Self::Int(number) => Ok(Value::int(*number)),
            Self::Float(number) => Ok(Value::float(*number)),
            Self::Str(value) => Ok(text(value, Some(key))),
            Self::List(items) => Value::list(items.iter().map(|item| item.to_value(key, source))),
            Self::Object(fields) => Value::dict(
                fields.iter().map(|(key, value)| Ok((text(key, None), value.to_value(key, source)?))),
            ),
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Int(number) => number.serialize(serializer),
            Self::Float(number) => number.serialize(serializer),
            Self::Str(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(fields) => serializer.collect_map(fields.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

/// The most items to make room for on a format's word.
const TRUSTED_HINT: usize = 1024;

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Int(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Int(number.into()))
    }

    fn visit_i128<E>(self, number: i128) -> Result<Json, E> {
        Ok(Json::Int(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        let mut list = Vec::with_capacity(items.size_hint().unwrap_or(0).min(TRUSTED_HINT));
        while let Some(item) = items.next_element()? {
            list.push(item);
        }
        Ok(Json::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Json, A::Error> {
        let mut object = Vec::with_capacity(fields.size_hint().unwrap_or(0).min(TRUSTED_HINT));
        while let Some(field) = fields.next_entry()? {
            object.push(field);
        }
        Ok(Json::Object(object))
    }
}
