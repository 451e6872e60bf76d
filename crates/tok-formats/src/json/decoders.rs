//! tokenizer.json's `decoder`.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tok_pipeline::spec::Decoder;

use super::normalizers::SentencePiece;
use super::splitters::{ByteLevel, Metaspace};
use super::stage::{Host, PatternJson, flatten, no_place_for, to_value};
use crate::error::Fault;

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
enum Json {
    ByteFallback,
    Fuse,
    ByteLevel(ByteLevel),
    Metaspace(Metaspace),
    WordPiece {
        prefix: String,
        cleanup: bool,
    },
    #[serde(rename = "BPEDecoder")]
    Suffix {
        suffix: String,
    },
    #[serde(rename = "CTC")]
    Ctc {
        pad_token: String,
        word_delimiter_token: String,
        cleanup: bool,
    },
    Replace {
        pattern: PatternJson,
        content: String,
    },
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
    /// Only in `.tok` files.
    SentencePiece {
        unknown_surface: String,
    },
    /// The same.
    Denormalize(SentencePiece),
}

const UNTYPED: [(&str, &str); 7] = [
    ("replacement", "Metaspace"),
    ("trim_offsets", "ByteLevel"),
    ("prefix", "WordPiece"),
    ("suffix", "BPEDecoder"),
    ("pad_token", "CTC"),
    ("pattern", "Replace"),
    ("stop", "Strip"),
];

pub(super) fn read(value: Value) -> Result<Vec<Decoder>, Fault> {
    let read_one = |json: Json| {
        Ok(match json {
            Json::Denormalize(rules) => Decoder::Denormalize(rules.read()?),
            Json::ByteFallback => Decoder::ByteFallback,
            Json::Fuse => Decoder::Fuse,
            Json::ByteLevel(_) => Decoder::ByteLevel,
            Json::Metaspace(json) => Decoder::Metaspace { marker: json.replacement, prepend: json.prepend() },
            Json::WordPiece { prefix, cleanup } => Decoder::WordPiece { prefix, cleanup },
            Json::Suffix { suffix } => Decoder::Suffix(suffix),
            Json::Ctc { pad_token: pad, word_delimiter_token: word_delimiter, cleanup } => {
                Decoder::Ctc { pad, word_delimiter, cleanup }
            }
            Json::Replace { pattern, content } => Decoder::Replace(pattern.read(), content),
            Json::Strip { content, start, stop } => Decoder::Strip { content, start, stop },
            Json::SentencePiece { unknown_surface } => Decoder::SentencePiece { unknown_surface },
        })
    };
    flatten(value, "decoders", &UNTYPED)?.into_iter().map(read_one).collect()
}

pub(super) fn write(decoders: &[Decoder], host: Host) -> Result<Vec<Value>, Fault> {
    let write_one = |decoder: &Decoder| {
        to_value(match decoder.clone() {
            Decoder::ByteFallback => Json::ByteFallback,
            Decoder::Fuse => Json::Fuse,
            Decoder::ByteLevel => Json::ByteLevel(ByteLevel::default()),
            Decoder::Metaspace { marker, prepend } => Json::Metaspace(Metaspace::new(marker, prepend, true)),
            Decoder::WordPiece { prefix, cleanup } => Json::WordPiece { prefix, cleanup },
            Decoder::Suffix(suffix) => Json::Suffix { suffix },
            Decoder::Ctc { pad, word_delimiter, cleanup } => {
                Json::Ctc { pad_token: pad, word_delimiter_token: word_delimiter, cleanup }
            }
            Decoder::Replace(pattern, content) => {
                Json::Replace { pattern: PatternJson::write(&pattern)?, content }
            }
            Decoder::Strip { content, start, stop } => Json::Strip { content, start, stop },
            Decoder::SentencePiece { unknown_surface } if host == Host::Native => {
                Json::SentencePiece { unknown_surface }
            }
            Decoder::Denormalize(rules) if host == Host::Native => {
                Json::Denormalize(SentencePiece::of(&rules))
            }
            other => return Err(no_place_for(&other)),
        })
    };
    decoders.iter().map(write_one).collect()
}
