//! tokenizer.json's `pre_tokenizer`.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tok_pipeline::spec::{Behavior, Pattern, Prepend, Splitter};

use super::stage::{Host, PatternJson, flatten, no_place_for, to_value};
use crate::error::Fault;

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
enum Json {
    BertPreTokenizer,
    Whitespace,
    WhitespaceSplit,
    UnicodeScripts,
    ByteLevel(ByteLevel),
    Metaspace(Metaspace),
    CharDelimiterSplit {
        delimiter: char,
    },
    Split {
        pattern: PatternJson,
        behavior: BehaviorJson,
        invert: Option<bool>,
    },
    Punctuation {
        behavior: Option<BehaviorJson>,
    },
    Digits {
        individual_digits: bool,
    },
    FixedLength {
        length: Option<usize>,
    },
    /// Only in `.tok` files.
    Tiktoken {
        pattern: String,
    },
}

/// The same object serves as a pre-tokenizer, a post-processor and a decoder.
#[derive(Deserialize, Serialize)]
#[serde(default)]
pub(super) struct ByteLevel {
    pub(super) add_prefix_space: bool,
    pub(super) trim_offsets: bool,
    pub(super) use_regex: bool,
}

impl Default for ByteLevel {
    fn default() -> Self {
        Self { add_prefix_space: true, trim_offsets: true, use_regex: true }
    }
}

/// The same object serves as a pre-tokenizer and a decoder.
#[derive(Deserialize, Serialize)]
pub(super) struct Metaspace {
    pub(super) replacement: char,
    prepend_scheme: Option<Scheme>,
    split: Option<bool>,
    /// What old files have in place of the scheme.
    #[serde(skip_serializing)]
    add_prefix_space: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scheme {
    Always,
    First,
    Never,
}

impl Scheme {
    pub(super) fn read(self) -> Prepend {
        match self {
            Self::Always => Prepend::Always,
            Self::First => Prepend::First,
            Self::Never => Prepend::Never,
        }
    }
}

impl Metaspace {
    pub(super) fn new(replacement: char, prepend: Prepend, split: bool) -> Self {
        let scheme = match prepend {
            Prepend::Always => Scheme::Always,
            Prepend::First => Scheme::First,
            Prepend::Never => Scheme::Never,
        };
        Self { replacement, prepend_scheme: Some(scheme), split: Some(split), add_prefix_space: None }
    }

    pub(super) fn prepend(&self) -> Prepend {
        match self.add_prefix_space {
            Some(false) => Prepend::Never,
            _ => self.prepend_scheme.map_or(Prepend::Always, Scheme::read),
        }
    }
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
enum BehaviorJson {
    Removed,
    Isolated,
    MergedWithPrevious,
    MergedWithNext,
    Contiguous,
}

impl BehaviorJson {
    const ALL: [Self; 5] =
        [Self::Removed, Self::Isolated, Self::MergedWithPrevious, Self::MergedWithNext, Self::Contiguous];

    fn read(self) -> Behavior {
        match self {
            Self::Removed => Behavior::Removed,
            Self::Isolated => Behavior::Isolated,
            Self::MergedWithPrevious => Behavior::MergedWithPrevious,
            Self::MergedWithNext => Behavior::MergedWithNext,
            Self::Contiguous => Behavior::Contiguous,
        }
    }

    fn write(behavior: Behavior) -> Result<Self, Fault> {
        Self::ALL.into_iter().find(|json| json.read() == behavior).ok_or_else(|| no_place_for(&behavior))
    }
}

const UNTYPED: [(&str, &str); 5] = [
    ("replacement", "Metaspace"),
    ("trim_offsets", "ByteLevel"),
    ("delimiter", "CharDelimiterSplit"),
    ("pattern", "Split"),
    ("individual_digits", "Digits"),
];

pub(super) fn read(value: Value) -> Result<Vec<Splitter>, Fault> {
    let read_one = |json: Json| match json {
        Json::BertPreTokenizer => Splitter::Bert,
        Json::Whitespace => Splitter::WordsAndSymbols,
        Json::WhitespaceSplit => Splitter::Whitespace,
        Json::UnicodeScripts => Splitter::Scripts,
        Json::ByteLevel(json) => {
            Splitter::ByteLevel { add_prefix_space: json.add_prefix_space, split: json.use_regex }
        }
        Json::Metaspace(json) => Splitter::Metaspace {
            marker: json.replacement,
            prepend: json.prepend(),
            split: json.split.unwrap_or(true),
        },
        Json::CharDelimiterSplit { delimiter } => Splitter::Pattern {
            pattern: Pattern::Literal(delimiter.into()),
            behavior: Behavior::Removed,
            invert: false,
        },
        Json::Split { pattern, behavior, invert } => Splitter::Pattern {
            pattern: pattern.read(),
            behavior: behavior.read(),
            invert: invert.unwrap_or(false),
        },
        Json::Punctuation { behavior } => {
            Splitter::Punctuation(behavior.map_or(Behavior::Isolated, BehaviorJson::read))
        }
        Json::Digits { individual_digits } => Splitter::Digits { individual: individual_digits },
        Json::FixedLength { length } => Splitter::FixedLength(length.unwrap_or(5)),
        Json::Tiktoken { pattern } => Splitter::Tiktoken(pattern),
    };
    Ok(flatten(value, "pretokenizers", &UNTYPED)?.into_iter().map(read_one).collect())
}

pub(super) fn write(splitters: &[Splitter], host: Host) -> Result<Vec<Value>, Fault> {
    let write_one = |splitter: &Splitter| {
        to_value(match *splitter {
            Splitter::Bert => Json::BertPreTokenizer,
            Splitter::WordsAndSymbols => Json::Whitespace,
            Splitter::Whitespace => Json::WhitespaceSplit,
            Splitter::Scripts => Json::UnicodeScripts,
            Splitter::ByteLevel { add_prefix_space, split } => {
                Json::ByteLevel(ByteLevel { add_prefix_space, trim_offsets: true, use_regex: split })
            }
            Splitter::Metaspace { marker, prepend, split } => {
                Json::Metaspace(Metaspace::new(marker, prepend, split))
            }
            Splitter::Pattern { ref pattern, behavior, invert } => Json::Split {
                pattern: PatternJson::write(pattern)?,
                behavior: BehaviorJson::write(behavior)?,
                invert: Some(invert),
            },
            Splitter::Punctuation(behavior) => {
                Json::Punctuation { behavior: Some(BehaviorJson::write(behavior)?) }
            }
            Splitter::Digits { individual } => Json::Digits { individual_digits: individual },
            Splitter::FixedLength(length) => Json::FixedLength { length: Some(length) },
            Splitter::Tiktoken(ref pattern) if host == Host::Native => {
                Json::Tiktoken { pattern: pattern.clone() }
            }
            _ => return Err(no_place_for(splitter)),
        })
    };
    splitters.iter().map(write_one).collect()
}
