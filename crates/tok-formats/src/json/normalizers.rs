//! tokenizer.json's `normalizer`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tok_pipeline::spec::{BertOptions, Form, Normalizer, SentencePieceNormalizer};

use super::stage::{Host, PatternJson, flatten, no_place_for, to_value};
use crate::error::Fault;

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
#[allow(clippy::upper_case_acronyms, reason = "the names are the format's")]
enum Json {
    NFC,
    NFD,
    NFKC,
    NFKD,
    Lowercase,
    StripAccents,
    Nmt,
    ByteLevel,
    #[serde(alias = "Bert")]
    BertNormalizer {
        clean_text: bool,
        handle_chinese_chars: bool,
        strip_accents: Option<bool>,
        lowercase: bool,
    },
    Strip {
        strip_left: bool,
        strip_right: bool,
    },
    Replace {
        pattern: PatternJson,
        content: String,
    },
    Prepend {
        prepend: String,
    },
    Precompiled {
        precompiled_charsmap: Option<String>,
    },
    /// Only in `.tok` files.
    SentencePiece(SentencePiece),
    /// The same. It holds one of the four forms.
    LatestUnicode {
        form: Box<Json>,
    },
}

/// The same object serves as a normalizer and a decoder.
#[derive(Deserialize, Serialize)]
pub(super) struct SentencePiece {
    charsmap: String,
    add_dummy_prefix: bool,
    remove_extra_whitespaces: bool,
    escape_whitespaces: bool,
    whitespace_as_suffix: bool,
}

impl SentencePiece {
    pub(super) fn read(self) -> Result<SentencePieceNormalizer, Fault> {
        let mut options = SentencePieceNormalizer::default();
        options.charsmap = bytes(&self.charsmap)?;
        options.add_dummy_prefix = self.add_dummy_prefix;
        options.remove_extra_whitespaces = self.remove_extra_whitespaces;
        options.escape_whitespaces = self.escape_whitespaces;
        options.whitespace_as_suffix = self.whitespace_as_suffix;
        Ok(options)
    }

    pub(super) fn of(options: &SentencePieceNormalizer) -> Self {
        let &SentencePieceNormalizer {
            add_dummy_prefix,
            remove_extra_whitespaces,
            escape_whitespaces,
            whitespace_as_suffix,
            ..
        } = options;
        let charsmap = BASE64_STANDARD.encode(&options.charsmap);
        Self {
            charsmap,
            add_dummy_prefix,
            remove_extra_whitespaces,
            escape_whitespaces,
            whitespace_as_suffix,
        }
    }
}

fn bytes(charsmap: &str) -> Result<Vec<u8>, Fault> {
    BASE64_STANDARD.decode(charsmap).map_err(|error| format!("the charsmap is not base64: {error}"))
}

const UNTYPED: [(&str, &str); 5] = [
    ("clean_text", "BertNormalizer"),
    ("strip_left", "Strip"),
    ("pattern", "Replace"),
    ("prepend", "Prepend"),
    ("precompiled_charsmap", "Precompiled"),
];

pub(super) fn read(value: Value) -> Result<Vec<Normalizer>, Fault> {
    let read_one = |json: Json| {
        Ok(match json {
            Json::NFC => Normalizer::Form(Form::Nfc),
            Json::NFD => Normalizer::Form(Form::Nfd),
            Json::NFKC => Normalizer::Form(Form::Nfkc),
            Json::NFKD => Normalizer::Form(Form::Nfkd),
            Json::Lowercase => Normalizer::Lowercase,
            Json::StripAccents => Normalizer::StripMarks,
            Json::Nmt => Normalizer::Nmt,
            Json::ByteLevel => Normalizer::ByteLevel,
            Json::BertNormalizer { clean_text, handle_chinese_chars: pad_cjk, strip_accents, lowercase } => {
                Normalizer::Bert(BertOptions {
                    clean_text,
                    pad_cjk,
                    strip_accents: strip_accents.unwrap_or(lowercase),
                    lowercase,
                })
            }
            Json::Strip { strip_left: left, strip_right: right } => Normalizer::Strip { left, right },
            Json::Replace { pattern, content } => Normalizer::Replace(pattern.read(), content),
            Json::Prepend { prepend } => Normalizer::Prepend(prepend),
            Json::Precompiled { precompiled_charsmap } => {
                Normalizer::Charsmap(bytes(&precompiled_charsmap.unwrap_or_default())?)
            }
            Json::LatestUnicode { form } => Normalizer::LatestForm(match *form {
                Json::NFC => Form::Nfc,
                Json::NFD => Form::Nfd,
                Json::NFKC => Form::Nfkc,
                Json::NFKD => Form::Nfkd,
                _ => return Err("LatestUnicode holds no Unicode form".to_owned()),
            }),
            Json::SentencePiece(json) => Normalizer::SentencePiece(json.read()?),
        })
    };
    flatten(value, "normalizers", &UNTYPED)?.into_iter().map(read_one).collect()
}

fn form_json(form: Form) -> Json {
    match form {
        Form::Nfc => Json::NFC,
        Form::Nfd => Json::NFD,
        Form::Nfkc => Json::NFKC,
        Form::Nfkd => Json::NFKD,
    }
}

pub(super) fn write(normalizers: &[Normalizer], host: Host) -> Result<Vec<Value>, Fault> {
    let write_one = |normalizer: &Normalizer| {
        to_value(match normalizer {
            &Normalizer::LatestForm(form) if host == Host::Native => {
                Json::LatestUnicode { form: Box::new(form_json(form)) }
            }
            &Normalizer::Form(form) | &Normalizer::LatestForm(form) => form_json(form),
            Normalizer::Lowercase => Json::Lowercase,
            Normalizer::StripMarks => Json::StripAccents,
            Normalizer::Nmt => Json::Nmt,
            Normalizer::ByteLevel => Json::ByteLevel,
            &Normalizer::Bert(BertOptions { clean_text, pad_cjk, strip_accents, lowercase }) => {
                Json::BertNormalizer {
                    clean_text,
                    handle_chinese_chars: pad_cjk,
                    strip_accents: Some(strip_accents),
                    lowercase,
                }
            }
            &Normalizer::Strip { left, right } => Json::Strip { strip_left: left, strip_right: right },
            Normalizer::Replace(pattern, content) => {
                Json::Replace { pattern: PatternJson::write(pattern)?, content: content.clone() }
            }
            Normalizer::Prepend(prefix) => Json::Prepend { prepend: prefix.clone() },
            Normalizer::Charsmap(bytes) => {
                Json::Precompiled { precompiled_charsmap: Some(BASE64_STANDARD.encode(bytes)) }
            }
            Normalizer::SentencePiece(options) if host == Host::Native => {
                Json::SentencePiece(SentencePiece::of(options))
            }
            other => return Err(no_place_for(other)),
        })
    };
    normalizers.iter().map(write_one).collect()
}
