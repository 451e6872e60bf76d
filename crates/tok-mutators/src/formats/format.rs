//! The formats and their names.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::error::suggestion;

/// A format of dialogue files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// ParlAI text: an example a line, as tab-separated `key:value` fields.
    Parlai,
    /// ParlAI Conversations: `{"dialog": [[{"id": …, "text": …}, …]]}`.
    Conversations,
    /// OpenAI messages: `{"messages": [{"role": …, "content": …}, …]}`.
    OpenAi,
    /// ShareGPT: `{"conversations": [{"from": …, "value": …}, …]}`.
    ShareGpt,
}

impl Format {
    pub(super) const ALL: [Self; 4] = [Self::Parlai, Self::Conversations, Self::OpenAi, Self::ShareGpt];

    fn name(self) -> &'static str {
        match self {
            Self::Parlai => "parlai",
            Self::Conversations => "conversations",
            Self::OpenAi => "openai",
            Self::ShareGpt => "sharegpt",
        }
    }

    /// The key of a record's messages.
    pub(super) fn list_key(self) -> &'static str {
        match self {
            Self::Conversations => "dialog",
            Self::Parlai | Self::OpenAi => "messages",
            Self::ShareGpt => "conversations",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let advice = suggestion(name, &Self::ALL.map(Self::name));
            Error::Invalid(format!("no format is called {name:?}; {advice}"))
        })
    }
}

/// What a format had no place for in one episode, in words for people.
pub type Notes = std::collections::BTreeSet<&'static str>;
