//! One JSON file of settings, as Python writes and reads it.

use std::fmt;
use std::path::PathBuf;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
#[cfg(feature = "save")]
use serde_json::{Map, Value};

use crate::error::{Error, InFile};
use crate::json;
use crate::place::Place;

/// A JSON object that keeps the order of its keys, which decides the ids of new tokens.
#[derive(Default)]
pub(super) struct Object<T>(pub(super) Vec<(String, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Object<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A file that isn't there says nothing.
pub(super) struct Config {
    pub(super) name: &'static str,
    pub(super) path: PathBuf,
    /// The whole file, if there is one.
    pub(super) text: Option<String>,
    fields: Object<Box<RawValue>>,
}

impl Config {
    pub(super) fn read(folder: Place<'_>, name: &'static str) -> Result<Self, Error> {
        Self::parse(folder, name, folder.optional(&folder.join(name))?)
    }

    pub(super) fn parse(folder: Place<'_>, name: &'static str, text: Option<String>) -> Result<Self, Error> {
        let path = folder.join(name);
        let nullified = text.as_deref().and_then(tok_files::nullify_non_finite);
        let fields = nullified.as_deref().or(text.as_deref()).map(json::parse).transpose().in_file(&path)?;
        Ok(Self { name, path, text, fields: fields.unwrap_or_default() })
    }

    #[cfg(feature = "save")]
    pub(super) fn to_map(&self) -> Result<Map<String, Value>, Error> {
        Ok(self.entries()?.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.0.iter().map(|(key, _)| key.as_str())
    }

    /// Whether the key is there, if only as `null`.
    pub(super) fn has(&self, key: &str) -> bool {
        self.keys().any(|found| found == key)
    }

    /// The key's value, or `None` if it is absent or `null`.
    pub(super) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        let Some((_, value)) = self.fields.0.iter().rfind(|(found, _)| found == key) else { return Ok(None) };
        let wrong = |error: serde_json::Error| {
            // The position would be one within the value.
            let reason = error.to_string();
            let reason = reason.split(" at line ").next().unwrap_or_default();
            format!("{key} cannot be {}: {reason}", value.get().chars().take(60).collect::<String>())
        };
        serde_json::from_str(value.get()).map_err(wrong).in_file(&self.path)
    }

    /// Every value, for a file in which all have one type.
    pub(super) fn entries<T: DeserializeOwned>(&self) -> Result<Vec<(&str, T)>, Error> {
        let parse = |value: &RawValue| serde_json::from_str(value.get());
        let entries = self.fields.0.iter().map(|(key, value)| {
            parse(value).map(|value| (key.as_str(), value)).map_err(|error| format!("{key}: {error}"))
        });
        entries.collect::<Result<_, _>>().in_file(&self.path)
    }
}
