//! What may be wrong with a dialogue's ids or mask, though they could be made.

use std::collections::BTreeMap;
use std::fmt;

/// A reason to look at a dialogue before training on it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Warning {
    /// There is an assistant's message, and no token in the mask.
    EmptyMask,
    /// There is no assistant's message, and there is one of this role.
    UnknownRole(String),
    /// The template writes nothing of a user's or an assistant's message.
    ContentLeftOut,
    /// The template writes nothing of an assistant's tool calls.
    CallLeftOut,
    /// The template prints a list of parts as Python would, brackets and all.
    PartsPrinted,
    /// The arguments of a tool call are a string that isn't JSON.
    ArgumentsNotJson,
    /// The header of an assistant's turn couldn't be told from what the assistant says.
    UnclearTurn,
    /// The mask covers a token of someone else's words.
    OthersMasked,
    /// The dialogue spells out this special token, which was encoded as text.
    SpecialTokenSplit(String),
}

impl Warning {
    /// The message, with any option that it names as `name` spells it.
    fn worded(&self, name: impl Fn(&str) -> String) -> String {
        match self {
            Self::EmptyMask => "the mask is empty, though there is an assistant's turn".into(),
            Self::UnknownRole(role) => {
                format!("the mask is empty: there is the role {role:?}, and no assistant")
            }
            Self::ContentLeftOut => format!(
                "the template leaves out a message's content; if that is a list of parts, set {}",
                name("join_parts")
            ),
            Self::CallLeftOut => "the template leaves out the assistant's tool calls".into(),
            Self::PartsPrinted => format!(
                "the template prints a list of parts with its brackets and keys; set {}",
                name("join_parts")
            ),
            Self::ArgumentsNotJson => "a tool call's arguments aren't JSON, so they stay a string".into(),
            Self::UnclearTurn => "the mask may be wrong: can't tell where an assistant's turn starts".into(),
            Self::OthersMasked => "the mask may be wrong: it covers words that aren't the assistant's".into(),
            Self::SpecialTokenSplit(token) => format!(
                "the special token {token} in a message is encoded as text; to keep it, name it in {}",
                name("allowed_special")
            ),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(|option| format!("`{option}`")))
    }
}

/// The warnings of many dialogues, each to be given once.
#[derive(Clone, Debug, Default)]
pub struct Tally(BTreeMap<Warning, (u64, u64)>);

impl Tally {
    /// Counts the warnings of the dialogue with this number.
    pub fn add(&mut self, dialogue: u64, warnings: &[Warning]) {
        // A file may have any number of odd roles, and the first few tell the story.
        const KEPT: usize = 100;
        for warning in warnings {
            if self.0.len() < KEPT || !matches!(warning, Warning::UnknownRole(_)) {
                self.0.entry(warning.clone()).or_insert((dialogue, 0)).1 += 1;
            }
        }
    }

    /// A sentence for each warning, with how many dialogues had it, and which was the first. Any option that it names
    /// is as `name` spells it.
    pub fn lines(&self, name: impl Fn(&str) -> String) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(warning, (first, count))| match count {
            1 => format!("{} (dialogue {first})", warning.worded(&name)),
            _ => format!("{} ({count} dialogues, from dialogue {first})", warning.worded(&name)),
        })
    }
}
