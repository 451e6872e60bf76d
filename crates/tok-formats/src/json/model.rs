//! tokenizer.json's `model`. Tokens are borrowed from the file wherever they have no escapes.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tok_pipeline::spec::{BpeOptions, Merge, Model, Vocab};

use super::score;
use super::stage::no_place_for;
use crate::error::{Fault, quoted};

/// The fields of all four models. Most real files don't say which they hold.
#[derive(Deserialize)]
pub(super) struct ModelJson<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(borrow)]
    vocab: VocabJson<'a>,
    #[serde(borrow)]
    merges: Option<Vec<MergeJson<'a>>>,
    unk_token: Option<String>,
    unk_id: Option<u32>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    max_input_chars_per_word: Option<usize>,
    dropout: Option<f64>,
    fuse_unk: Option<bool>,
    byte_fallback: Option<bool>,
    ignore_merges: Option<bool>,
    /// Only in version 2.0.
    pub(super) byte_level: Option<bool>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A map from tokens to ids, or Unigram's list of tokens with scores.
struct VocabJson<'a> {
    entries: Vec<(Cow<'a, str>, u32)>,
    scores: Option<Vec<f64>>,
}

impl<'de: 'a, 'a> Deserialize<'de> for VocabJson<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = VocabJson<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map of tokens to ids, or a list of tokens with scores")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((Text(token), id)) = map.next_entry()? {
                    entries.push((token, id));
                    within_limit(entries.len())?;
                }
                Ok(VocabJson { entries, scores: None })
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let (mut entries, mut scores) = (Vec::new(), Vec::new());
                while let Some((Text(token), number)) = list.next_element::<(Text<'de>, &RawValue)>()? {
                    let not_a_number =
                        || de::Error::custom(format!("the score of {} is not a number", quoted(&token)));
                    scores.push(score::read(number.get()).ok_or_else(not_a_number)?);
                    entries.push((token, entries.len() as u32));
                    within_limit(entries.len())?;
                }
                Ok(VocabJson { entries, scores: Some(scores) })
            }
        }
        deserializer.deserialize_any(Entries)
    }
}

fn within_limit<E: de::Error>(tokens: usize) -> Result<(), E> {
    let limit = Vocab::MAX_ID as usize + 1;
    if tokens > limit {
        Err(E::custom(format!("the vocabulary has more tokens than the limit of {limit}")))
    } else {
        Ok(())
    }
}

impl VocabJson<'_> {
    fn build(&self) -> Result<Vocab, Fault> {
        Vocab::new(self.entries.iter().map(|(token, id)| (token.as_bytes(), *id)))
            .map_err(|error| error.to_string())
    }
}

/// `"a b"`, or `["a", "b"]`.
struct MergeJson<'a>(Cow<'a, str>, Option<Cow<'a, str>>);

impl<'de: 'a, 'a> Deserialize<'de> for MergeJson<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = MergeJson<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a merge: two tokens in a list, or in a string with a space between")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(MergeJson(text.into(), None))
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(MergeJson(text.to_owned().into(), None))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                let (Text(left), Text(right)) =
                    Deserialize::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                Ok(MergeJson(left, Some(right)))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

pub(crate) fn split_merge(merge: &str) -> Result<(&str, &str), Fault> {
    let pair = merge.split_once(' ').filter(|(_, right)| !right.contains(' '));
    pair.ok_or_else(|| format!("{} is not two tokens with one space between", quoted(merge)))
}

/// Turns merges of tokens into merges of ids.
pub(crate) struct MergeResolver<'a> {
    vocab: &'a Vocab,
    prefix_len: usize,
    joined: Vec<u8>,
}

impl<'a> MergeResolver<'a> {
    pub(crate) fn new(vocab: &'a Vocab, continuing_prefix: &str) -> Self {
        Self { vocab, prefix_len: continuing_prefix.len(), joined: Vec::new() }
    }

    pub(crate) fn resolve(&mut self, left: &str, right: &str) -> Result<Merge, Fault> {
        self.joined.clear();
        self.joined.extend_from_slice(left.as_bytes());
        self.joined.extend_from_slice(right.as_bytes().get(self.prefix_len..).unwrap_or_default());
        let id = |token: &[u8]| {
            self.vocab.id(token).ok_or_else(|| {
                let (left, right, token) =
                    (quoted(left), quoted(right), quoted(&String::from_utf8_lossy(token)));
                format!(
                    "the merge of {left} and {right} needs the token {token}, which is not in the vocabulary"
                )
            })
        };
        Ok(Merge { left: id(left.as_bytes())?, right: id(right.as_bytes())?, result: id(&self.joined)? })
    }
}

/// A vocab.json.
pub(crate) fn read_vocab(text: &str) -> Result<Vocab, Fault> {
    super::parse::parse::<VocabJson<'_>>(text)?.build()
}

impl ModelJson<'_> {
    pub(super) fn read(self) -> Result<Model, Fault> {
        let vocab = self.vocab.build()?;
        let implied = match self {
            _ if self.merges.is_some() => "BPE",
            _ if self.vocab.scores.is_some() => "Unigram",
            _ if self.max_input_chars_per_word.is_some() => "WordPiece",
            _ => "WordLevel",
        };
        let unknown = self.unk_token.as_ref().and_then(|token| vocab.id(token));
        let byte_fallback = self.byte_fallback.unwrap_or(false);
        Ok(match (self.kind.as_deref().unwrap_or(implied), self.vocab.scores, self.merges) {
            ("BPE", None, Some(merges)) => {
                let mut options = BpeOptions::default();
                (options.unknown, options.byte_fallback) = (unknown, byte_fallback);
                options.fuse_unknown = self.fuse_unk.unwrap_or(false);
                options.whole_piece_first = self.ignore_merges.unwrap_or(false);
                options.continuing_prefix = self.continuing_subword_prefix.unwrap_or_default();
                options.end_of_word_suffix = self.end_of_word_suffix.unwrap_or_default();
                // With every byte covered the unknown token is never needed. Else text would be dropped unasked.
                let covers_bytes =
                    || (0..=255).all(|byte| vocab.id(tok_pipeline::byte_level::encode(&[byte])).is_some());
                if let Some(token) =
                    self.unk_token.filter(|_| unknown.is_none() && !byte_fallback && !covers_bytes())
                {
                    return Err(format!("the unknown token {} is not in the vocabulary", quoted(&token)));
                }
                let mut resolver = MergeResolver::new(&vocab, &options.continuing_prefix);
                let merges = merges
                    .iter()
                    .filter(|merge| merge.1.is_some() || !merge.0.starts_with("#version"))
                    .map(|merge| match merge {
                        MergeJson(left, Some(right)) => resolver.resolve(left, right),
                        MergeJson(both, None) => {
                            split_merge(both).and_then(|(left, right)| resolver.resolve(left, right))
                        }
                    });
                let merges = merges.collect::<Result<_, _>>()?;
                Model::Bpe { vocab, merges, options, dropout: self.dropout.unwrap_or(0.0) }
            }
            ("Unigram", Some(scores), _) => {
                Model::Unigram { vocab, scores, unknown: self.unk_id, byte_fallback }
            }
            ("WordPiece", None, _) => {
                let prefix = self.continuing_subword_prefix.unwrap_or_else(|| "##".into());
                Model::WordPiece {
                    vocab,
                    prefix,
                    unknown,
                    max_chars: self.max_input_chars_per_word.unwrap_or(100),
                }
            }
            ("WordLevel", None, _) => Model::WordLevel { vocab, unknown },
            (kind @ ("BPE" | "Unigram" | "WordPiece" | "WordLevel"), ..) => {
                return Err(format!("its `vocab` and `merges` are not those of a {kind} model"));
            }
            (kind, ..) => return Err(format!("the type {} is not supported", quoted(kind))),
        })
    }
}

/// A model as it is written, with its tokens in the order of their ids.
pub(super) struct Written<'a> {
    settings: Value,
    tokens: Vec<(u32, &'a str)>,
    scores: Option<&'a [f64]>,
    merges: Option<Vec<[&'a str; 2]>>,
}

impl<'a> Written<'a> {
    pub(super) fn of(model: &'a Model) -> Result<Self, Fault> {
        let vocab = model.vocab();
        let text = |id: u32| {
            vocab
                .token(id)
                .and_then(|token| std::str::from_utf8(token).ok())
                .ok_or_else(|| format!("token {id} is missing or not UTF-8"))
        };
        let unknown = model.unknown().map(text).transpose()?;
        let mut written = Self { settings: Value::Null, tokens: Vec::new(), scores: None, merges: None };
        written.settings = match model {
            Model::Bpe { options, .. } if options.separate_suffix => {
                return Err("it can only glue the end-of-word suffix to the last character, and not keep it as a symbol".into());
            }
            Model::Bpe { merges, options, dropout, .. } if !options.bytes => {
                written.merges = Some(
                    merges
                        .iter()
                        .map(|merge| Ok([text(merge.left)?, text(merge.right)?]))
                        .collect::<Result<_, Fault>>()?,
                );
                let affix = |affix: &'a String| Some(affix).filter(|affix| !affix.is_empty());
                json!({
                    "type": "BPE",
                    "dropout": Some(dropout).filter(|dropout| **dropout != 0.0),
                    "unk_token": unknown,
                    "continuing_subword_prefix": affix(&options.continuing_prefix),
                    "end_of_word_suffix": affix(&options.end_of_word_suffix),
                    "fuse_unk": options.fuse_unknown,
                    "byte_fallback": options.byte_fallback,
                    "ignore_merges": options.whole_piece_first,
                })
            }
            Model::WordPiece { prefix, max_chars, .. } => json!({
                "type": "WordPiece",
                "unk_token": unknown.unwrap_or("[UNK]"),
                "continuing_subword_prefix": prefix,
                "max_input_chars_per_word": max_chars,
            }),
            Model::WordLevel { .. } => json!({"type": "WordLevel", "unk_token": unknown.unwrap_or("[UNK]")}),
            Model::Unigram { scores, unknown, byte_fallback, .. } => {
                (0..vocab.len() as u32).try_for_each(|id| text(id).map(drop))?;
                written.scores = Some(scores);
                json!({"type": "Unigram", "unk_id": unknown, "byte_fallback": byte_fallback})
            }
            other => return Err(no_place_for(other)),
        };
        // A map can hold a token once. Of several ids, the last is the one that encoding gives.
        let kept =
            vocab.iter().filter(|&(id, token)| written.scores.is_some() || vocab.id(token) == Some(id));
        written.tokens = kept.map(|(id, _)| Ok((id, text(id)?))).collect::<Result<_, Fault>>()?;
        Ok(written)
    }
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Ids<'a>(&'a [(u32, &'a str)]);
        impl Serialize for Ids<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(id, token)| (token, id)))
            }
        }
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in self.settings.as_object().into_iter().flatten() {
            map.serialize_entry(key, value)?;
        }
        match self.scores {
            Some(scores) => {
                let entries = self
                    .tokens
                    .iter()
                    .zip(scores)
                    .map(|((_, token), &value)| Ok((token, RawValue::from_string(score::write(value))?)));
                map.serialize_entry(
                    "vocab",
                    &entries.collect::<serde_json::Result<Vec<_>>>().map_err(serde::ser::Error::custom)?,
                )?;
            }
            None => map.serialize_entry("vocab", &Ids(&self.tokens))?,
        }
        if let Some(merges) = &self.merges {
            map.serialize_entry("merges", merges)?;
        }
        map.end()
    }
}
