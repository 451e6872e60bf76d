//! The `.tok` file. docs/saving.md describes its layout, which every later release must still read.
//!
//! The lasting part is the spec: a JSON header for the stages, and flat arrays for the model. The engine's tables
//! come after it under a version of their own, and an engine that doesn't know that version works them out again.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{self, BpeOptions, Model, Pieces, Side, Spec};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::arrays;
use crate::error::{Error, Fault};
use crate::format::Format;
use crate::json::{self, AddedTokenJson, Host, Stages};
use crate::parsed::Parsed;
use crate::sentencepiece::{kind_from_number, kind_number};

/// As in PNG, the first byte and the line ends show a file that was copied as text.
pub(crate) const MAGIC: [u8; 8] = *b"\x89TOK\r\n\x1a\n";
const VERSION: u32 = 1;
const TABLES_VERSION: u32 = 2;

/// The header, the metadata, the model's arrays, the tables' version, the merges and the trie.
type Body<'a> = (&'a str, &'a str, Vec<&'a [u8]>, u32, Option<&'a [u8]>, Option<&'a [u8]>);

fn encoding() -> impl bincode::config::Config {
    bincode::config::standard()
        .with_fixed_int_encoding()
        .with_limit::<{ crate::text::MAX_FILE_BYTES as usize }>()
}

#[derive(Deserialize, Serialize)]
struct Header {
    added_tokens: Vec<AddedTokenJson>,
    #[serde(flatten)]
    stages: Stages,
    model: ModelHeader,
}

/// A field that the first files lack has a default, and is left out where it has that value.
#[derive(Deserialize, Serialize)]
struct Metadata {
    max_length: Option<usize>,
    pad_id: Option<u32>,
    roles: BTreeMap<String, String>,
    chat_templates: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extra_special_tokens: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    chat_control_tokens: Vec<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pads_left: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    truncates_left: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    carried: Option<Carried>,
}

#[derive(Deserialize, Serialize)]
struct Carried {
    class: String,
    config: Option<String>,
    companions: BTreeMap<String, String>,
}

impl Metadata {
    fn of(metadata: spec::Metadata) -> Self {
        Self {
            max_length: metadata.max_length,
            pad_id: metadata.pad_id,
            roles: metadata.roles,
            chat_templates: metadata.chat_templates,
            extra_special_tokens: metadata.extra_special_tokens,
            chat_control_tokens: metadata.chat_control_tokens,
            pads_left: metadata.pad_side == Side::Left,
            truncates_left: metadata.truncate_side == Side::Left,
            carried: metadata.carried.map(|it| Carried {
                class: it.class,
                config: it.config,
                companions: it.companions,
            }),
        }
    }

    fn read_into(self, into: &mut spec::Metadata) {
        let side = |is_left| if is_left { Side::Left } else { Side::Right };
        into.max_length = self.max_length;
        into.pad_id = self.pad_id;
        into.roles = self.roles;
        into.chat_templates = self.chat_templates;
        into.extra_special_tokens = self.extra_special_tokens;
        into.chat_control_tokens = self.chat_control_tokens;
        into.pad_side = side(self.pads_left);
        into.truncate_side = side(self.truncates_left);
        if let Some(stored) = self.carried {
            let carried = into.carried.insert(spec::Carried::default());
            carried.class = stored.class;
            carried.config = stored.config;
            carried.companions = stored.companions;
        }
    }
}

/// A model's settings. Its arrays are the vocabulary's two, and then those named here.
#[derive(Deserialize, Serialize)]
#[serde(tag = "type", deny_unknown_fields)]
enum ModelHeader {
    /// Merges.
    Bpe {
        bytes: bool,
        unknown: Option<u32>,
        fuse_unknown: bool,
        byte_fallback: bool,
        continuing_prefix: String,
        end_of_word_suffix: String,
        separate_suffix: bool,
        whole_piece_first: bool,
        dropout: f64,
    },
    Ranks,
    WordPiece {
        prefix: String,
        unknown: Option<u32>,
        max_chars: usize,
    },
    WordLevel {
        unknown: Option<u32>,
    },
    /// Scores as `f64`.
    Unigram {
        unknown: Option<u32>,
        byte_fallback: bool,
    },
    /// Scores as `f32`, and kinds as bytes.
    SentencePieceUnigram,
    /// The same.
    SentencePieceBpe,
    /// The inner model's.
    Renumbered {
        unknown: u32,
        model: Box<ModelHeader>,
    },
}

fn write_model(model: &Model, out: &mut Vec<Vec<u8>>) -> Result<ModelHeader, Fault> {
    out.extend(arrays::write_vocab(model.vocab()));
    if let Some(Pieces { scores, kinds, .. }) = model.pieces() {
        out.push(scores.iter().flat_map(|score| score.to_le_bytes()).collect());
        out.push(kinds.iter().map(|&kind| kind_number(kind)).collect());
    }
    Ok(match *model {
        Model::Bpe { ref merges, ref options, dropout, .. } => {
            out.push(arrays::write_merges(merges));
            let &BpeOptions {
                bytes,
                unknown,
                fuse_unknown,
                byte_fallback,
                separate_suffix,
                whole_piece_first,
                ..
            } = options;
            let (continuing_prefix, end_of_word_suffix) =
                (options.continuing_prefix.clone(), options.end_of_word_suffix.clone());
            ModelHeader::Bpe {
                bytes,
                unknown,
                fuse_unknown,
                byte_fallback,
                continuing_prefix,
                end_of_word_suffix,
                separate_suffix,
                whole_piece_first,
                dropout,
            }
        }
        Model::Ranks(_) => ModelHeader::Ranks,
        Model::WordPiece { ref prefix, unknown, max_chars, .. } => {
            ModelHeader::WordPiece { prefix: prefix.clone(), unknown, max_chars }
        }
        Model::WordLevel { unknown, .. } => ModelHeader::WordLevel { unknown },
        Model::Unigram { ref scores, unknown, byte_fallback, .. } => {
            out.push(scores.iter().flat_map(|score| score.to_le_bytes()).collect());
            ModelHeader::Unigram { unknown, byte_fallback }
        }
        Model::SentencePieceUnigram(_) => ModelHeader::SentencePieceUnigram,
        Model::SentencePieceBpe(_) => ModelHeader::SentencePieceBpe,
        Model::Renumbered { ref model, unknown, .. } => {
            ModelHeader::Renumbered { unknown, model: Box::new(write_model(model, out)?) }
        }
        _ => return Err("no file can hold a custom model".into()),
    })
}

fn read_model(header: ModelHeader, stored: &mut &[&[u8]]) -> Result<Model, Fault> {
    let mut next = || stored.split_off_first().copied().ok_or("one of the model's arrays is missing");
    let vocab = arrays::read_vocab(next()?, next()?)?;
    Ok(match header {
        ModelHeader::Bpe {
            bytes,
            unknown,
            fuse_unknown,
            byte_fallback,
            continuing_prefix,
            end_of_word_suffix,
            separate_suffix,
            whole_piece_first,
            dropout,
        } => {
            let mut options = BpeOptions::default();
            (options.bytes, options.unknown, options.fuse_unknown, options.byte_fallback) =
                (bytes, unknown, fuse_unknown, byte_fallback);
            (options.continuing_prefix, options.end_of_word_suffix) = (continuing_prefix, end_of_word_suffix);
            (options.separate_suffix, options.whole_piece_first) = (separate_suffix, whole_piece_first);
            Model::Bpe { vocab, merges: arrays::read_merges(next()?)?, options, dropout }
        }
        ModelHeader::Ranks => Model::Ranks(vocab),
        ModelHeader::WordPiece { prefix, unknown, max_chars } => {
            Model::WordPiece { vocab, prefix, unknown, max_chars }
        }
        ModelHeader::WordLevel { unknown } => Model::WordLevel { vocab, unknown },
        ModelHeader::Unigram { unknown, byte_fallback } => Model::Unigram {
            vocab,
            scores: arrays::items(next()?, "scores")?.map(f64::from_le_bytes).collect(),
            unknown,
            byte_fallback,
        },
        ModelHeader::SentencePieceUnigram | ModelHeader::SentencePieceBpe => {
            let scores = arrays::items(next()?, "scores")?.map(f32::from_le_bytes).collect();
            let kinds =
                next()?.iter().map(|&number| kind_from_number(number.into())).collect::<Result<_, _>>()?;
            let pieces = Pieces { vocab, scores, kinds };
            if matches!(header, ModelHeader::SentencePieceBpe) {
                Model::SentencePieceBpe(pieces)
            } else {
                Model::SentencePieceUnigram(pieces)
            }
        }
        ModelHeader::Renumbered { unknown, model } => {
            Model::Renumbered { vocab, unknown, model: Box::new(read_model(*model, stored)?) }
        }
    })
}

/// The header and the arrays: everything that decides ids, offsets and decoded text.
pub(crate) fn lasting_part(spec: &Spec) -> Result<(String, Vec<Vec<u8>>), Fault> {
    let mut stored = Vec::new();
    let added_tokens = spec.added_tokens.iter().map(AddedTokenJson::of).collect();
    let header = Header {
        added_tokens,
        stages: Stages::of(spec, Host::Native)?,
        model: write_model(&spec.model, &mut stored)?,
    };
    // Sorted, so that the bytes don't depend on which of serde_json's features the program has on.
    let mut header = serde_json::to_value(header).map_err(|error| error.to_string())?;
    header.sort_all_objects();
    Ok((header.to_string(), stored))
}

/// 32 hexadecimal digits that stand for everything that decides a tokenizer's ids, offsets and decoded text.
///
/// It stays the same from release to release, and through saving as `.tok`. It guards against mix-ups, and is not
/// a cryptographic hash.
///
/// # Errors
///
/// [`Error::Unwritable`] for a tokenizer with a custom stage.
pub fn fingerprint(tokenizer: &Tokenizer) -> Result<String, Error> {
    let unwritable = |reason| Error::Unwritable { format: Format::Native, reason };
    let part = lasting_part(tokenizer.spec()).map_err(unwritable)?;
    let bytes = bincode::encode_to_vec(part, encoding()).map_err(|error| unwritable(error.to_string()))?;
    Ok(format!("{:032x}", xxh3_128(&bytes)))
}

pub(crate) fn write(tokenizer: &Tokenizer) -> Result<Vec<u8>, Fault> {
    let (header, stored) = lasting_part(tokenizer.spec())?;
    let metadata = serde_json::to_string(&Metadata::of(tokenizer.spec().metadata.clone()))
        .map_err(|error| error.to_string())?;
    let tables = tokenizer.tables();
    let merges = tables.merges.as_deref().map(arrays::write_merges);

    let stored = stored.iter().map(Vec::as_slice).collect();
    let body: Body<'_> =
        (&header, &metadata, stored, TABLES_VERSION, merges.as_deref(), tables.trie.as_deref());
    let body = bincode::encode_to_vec(body, encoding()).map_err(|error| error.to_string())?;
    Ok([
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &(body.len() as u64).to_le_bytes(),
        &xxh3_64(&body).to_le_bytes(),
        &body,
    ]
    .concat())
}

pub(crate) fn read(bytes: &[u8]) -> Result<Parsed, Fault> {
    let cut_short = || format!("the file is cut short, at {} bytes", bytes.len());
    let (magic, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    if *magic != MAGIC {
        return Err("the .tok file is damaged: its line ends were changed, as if it were text".into());
    }
    let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if u32::from_le_bytes(*version) != VERSION {
        return Err(format!(
            "it is a .tok file of version {}, and this release reads up to {VERSION}",
            u32::from_le_bytes(*version)
        ));
    }
    let (len, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (checksum, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if (body.len() as u64) < u64::from_le_bytes(*len) {
        return Err(cut_short());
    }
    if body.len() as u64 != u64::from_le_bytes(*len) || xxh3_64(body) != u64::from_le_bytes(*checksum) {
        return Err("the .tok file is damaged: its checksum doesn't match".into());
    }

    let ((header, metadata, stored, tables_version, merges, trie), _): (Body<'_>, _) =
        bincode::borrow_decode_from_slice(body, encoding())
            .map_err(|error| format!("the .tok file's body is not valid: {error}"))?;
    let Header { added_tokens, stages, model } = json::parse(header)?;
    let mut spec = Spec::new(read_model(model, &mut &stored[..])?);
    spec.keeps_refused_patterns = true;
    stages.read_into(&mut spec)?;
    spec.added_tokens = added_tokens.iter().map(|token| token.with_id(token.id)).collect();
    json::parse::<Metadata>(metadata)?.read_into(&mut spec.metadata);

    let mut read = Parsed::new(spec, Format::Native);
    if tables_version == TABLES_VERSION {
        (read.tables.merges, read.tables.trie) =
            (merges.map(arrays::read_merges).transpose()?, trie.map(<[u8]>::to_vec));
    }
    Ok(read)
}
