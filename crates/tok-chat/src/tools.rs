//! The tools of a request, whose schemas tell the types of a call's arguments.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use crate::json::Json;
use crate::{Error, message, spellings};

/// The tools that a model was offered, for [parsing](crate::Chat::parse) its reply. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Tools(pub(crate) Arc<Json>);

impl Tools {
    /// A list of tools in OpenAI's form or Anthropic's, or `null`.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] for anything else.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        Self::new(Json::parse("tools", json)?)
    }

    fn new(given: Json) -> Result<Self, Error> {
        match spellings::tools(spellings::listed("tools", given)?) {
            tools @ (Json::List(_) | Json::Null) => Ok(Self(Arc::new(tools))),
            _ => Err(Error::Json { what: "tools".to_owned(), reason: "expected a list".to_owned() }),
        }
    }

    /// Whether there is no tool.
    pub fn is_empty(&self) -> bool {
        self.0.items().is_empty()
    }

    /// The schema of a tool's arguments.
    pub(crate) fn parameters(&self, name: &str) -> Option<&Json> {
        let mut functions = self.0.items().iter().map(message::function);
        functions.rfind(|function| function.text("name") == Some(name))?.get("parameters")
    }
}

impl<'de> Deserialize<'de> for Tools {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
