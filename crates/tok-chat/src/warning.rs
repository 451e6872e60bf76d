//! What may be wrong with a dialogue's ids or mask, though they could be made.

use std::collections::BTreeMap;
use std::fmt;

/// A reason to look at a dialogue before training on it. Where ids are made, a loss or a doubtful mask is an
/// [error](crate::Error::Unsound) instead, unless the dialogue is taken [as given](crate::ChatOptions::as_given).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Warning {
    /// There is an assistant's message, and no token in the mask.
    EmptyMask,
    /// There is no assistant's message, and there is one of this role.
    UnknownRole(String),
    /// The template leaves out some or all of a message's content.
    ContentLeftOut,
    /// The template leaves out a tool call, or its arguments.
    CallLeftOut,
    /// The template leaves out a tool's result.
    ResultLeftOut,
    /// The template gives a result the name of another call's tool.
    ResultMislabelled,
    /// The template writes no placeholder for an image, a sound or a video, or none that can be repeated.
    MediaLeftOut,
    /// The template leaves out the reasoning of the last message.
    ReasoningLeftOut,
    /// The template leaves out the reasoning of an earlier message, as most do by design.
    EarlierReasoningLeftOut,
    /// The template leaves out a tool, and no system message names it.
    ToolsLeftOut,
    /// The template leaves out a document.
    DocumentsLeftOut,
    /// The template writes the token of this role, and the tokenizer has none.
    NoToken(&'static str),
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
    /// A rollout keeps text that the template would now write otherwise.
    HistoryRewritten,
}

impl Warning {
    /// Whether the text lacks something that it should have.
    pub(crate) fn is_a_loss(&self) -> bool {
        let is_harmless = matches!(
            self,
            Self::EarlierReasoningLeftOut
                | Self::ArgumentsNotJson
                | Self::SpecialTokenSplit(_)
                | Self::HistoryRewritten
        );
        !is_harmless && !self.is_a_doubt()
    }

    /// Whether the mask may be wrong.
    pub(crate) fn is_a_doubt(&self) -> bool {
        matches!(self, Self::EmptyMask | Self::UnknownRole(_) | Self::UnclearTurn | Self::OthersMasked)
    }

    /// The message, with any option that it names as `name` spells it.
    pub fn worded(&self, name: impl Fn(&str) -> String) -> String {
        match self {
            Self::EmptyMask => "the mask is empty, though there is an assistant's turn".into(),
            Self::UnknownRole(role) => {
                format!("the mask is empty: there is the role {role:?}, and no assistant")
            }
            Self::ContentLeftOut => "the template leaves out some or all of a message's content".into(),
            Self::CallLeftOut => "the template leaves out a tool call".into(),
            Self::ResultLeftOut => "the template leaves out a tool's result".into(),
            Self::ResultMislabelled => "the template gives a result the name of another call's tool".into(),
            Self::MediaLeftOut => "the template has no token for an image, a sound or a video".into(),
            Self::ReasoningLeftOut => "the template leaves out the last turn's reasoning".into(),
            Self::EarlierReasoningLeftOut => format!(
                "the template leaves out earlier turns' reasoning; {} gives each turn a row, which trains on it",
                name("each_turn")
            ),
            Self::ToolsLeftOut => "the template leaves out a tool, and no system message names it".into(),
            Self::DocumentsLeftOut => "the template leaves out a document".into(),
            Self::NoToken(role) => {
                format!(
                    "the template writes {role}, and the tokenizer names none; load its folder, or set that variable"
                )
            }
            Self::PartsPrinted => "the template prints a list of parts with its brackets and keys".into(),
            Self::ArgumentsNotJson => "a tool call's arguments aren't JSON, so they stay a string".into(),
            Self::UnclearTurn => "the mask may be wrong: can't tell where an assistant's turn starts".into(),
            Self::OthersMasked => "the mask may be wrong: it covers words that aren't the assistant's".into(),
            Self::HistoryRewritten => {
                "the template rewrites earlier turns; the rollout keeps what the model saw, so it differs from a fresh rendering".into()
            }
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
