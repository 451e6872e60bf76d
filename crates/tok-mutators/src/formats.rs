//! The dialogue formats, read and written as streams.

mod conversations;
mod escape;
mod frames;
mod messages;
mod openai;
mod parlai;
mod reader;
mod record;
mod roles;
mod sharegpt;
mod writer;

use std::fmt;
use std::str::FromStr;

pub use self::reader::Reader;
pub use self::writer::Writer;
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
    const ALL: [Self; 4] = [Self::Parlai, Self::Conversations, Self::OpenAi, Self::ShareGpt];

    /// The format of a file that starts with `head`, if it holds dialogues. The last record may be cut short.
    pub fn detect(head: &str) -> Option<Self> {
        let head = head.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        let mut reader = Reader::new("", head.as_bytes());
        match reader.next()? {
            Err(_) if head.starts_with(['[', '{']) && !reader.is_line_by_line() => {
                let key_at = |format: &Self| head.find(&format!("\"{}\":", format.list_key()));
                Self::ALL[1..].iter().copied().find(|format| key_at(format).is_some())
            }
            _ => reader.format(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Parlai => "parlai",
            Self::Conversations => "conversations",
            Self::OpenAi => "openai",
            Self::ShareGpt => "sharegpt",
        }
    }

    /// The key of a record's messages.
    fn list_key(self) -> &'static str {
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
type Notes = std::collections::BTreeSet<&'static str>;
