//! Hugging Face's tokenizer.json, as tokenizers 0.23 reads and writes it. The layout of tokenizers 1.0 is read too.

mod batching;
mod decoders;
mod literal;
mod model;
mod normalizers;
mod parse;
mod score;
mod splitters;
mod stage;
mod stages;
mod template;
mod version2;

use std::collections::BTreeMap;

use ahash::AHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tok_pipeline::spec::{AddedToken, Side, Spec};

pub(crate) use self::batching::Batching;
#[cfg(feature = "save")]
pub(crate) use self::literal::needs_guards;
pub(crate) use self::model::{MergeResolver, read_vocab, split_merge};
pub(crate) use self::parse::parse;
pub(crate) use self::stage::Host;
pub(crate) use self::stages::Stages;
use crate::error::{Fault, quoted};

#[derive(Deserialize)]
struct File<'a> {
    truncation: Option<Truncation>,
    padding: Option<Padding>,
    #[serde(default)]
    added_tokens: Vec<AddedTokenJson>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
    #[serde(default)]
    decoder: Value,
    #[serde(borrow)]
    model: model::ModelJson<'a>,
    version: Option<String>,
    // Only in version 2.0.
    #[serde(default)]
    piece_normalizer: Value,
    role_to_token: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Truncation {
    max_length: usize,
    direction: Option<String>,
}

#[derive(Deserialize)]
struct Padding {
    pad_id: u32,
    pad_token: Option<String>,
    direction: Option<String>,
}

fn side(direction: Option<String>) -> Result<Side, Fault> {
    match direction.as_deref() {
        None | Some("Right") => Ok(Side::Right),
        Some("Left") => Ok(Side::Left),
        Some(other) => Err(format!("the direction {} is neither \"Left\" nor \"Right\"", quoted(other))),
    }
}

/// An added token, here and in tokenizer_config.json and `.tok` files.
#[derive(Deserialize, Serialize)]
pub(crate) struct AddedTokenJson {
    #[serde(default)]
    pub(crate) id: u32,
    pub(crate) content: String,
    #[serde(default)]
    single_word: bool,
    #[serde(default)]
    lstrip: bool,
    #[serde(default)]
    rstrip: bool,
    normalized: Option<bool>,
    #[serde(default)]
    special: bool,
}

impl AddedTokenJson {
    pub(crate) fn with_id(&self, id: u32) -> AddedToken {
        let mut token = AddedToken::new(&self.content, id);
        (token.single_word, token.lstrip, token.rstrip) = (self.single_word, self.lstrip, self.rstrip);
        (token.normalized, token.special) = (self.normalized.unwrap_or(!self.special), self.special);
        token
    }

    pub(crate) fn special(self) -> Self {
        Self { special: true, ..self }
    }

    pub(crate) fn of(token: &AddedToken) -> Self {
        let &AddedToken { id, single_word, lstrip, rstrip, normalized, special, .. } = token;
        Self {
            id,
            content: token.content.clone(),
            single_word,
            lstrip,
            rstrip,
            normalized: Some(normalized),
            special,
        }
    }
}

pub(crate) fn read(text: &str) -> Result<Spec, Fault> {
    #[derive(Deserialize)]
    struct Version {
        version: Option<String>,
    }
    let file = parse::<File<'_>>(text);
    let version = match &file {
        Ok(file) => file.version.clone(),
        Err(_) => parse::<Version>(text).ok().and_then(|file| file.version),
    };
    if let Some(version) = version.as_deref().filter(|version| !matches!(*version, "1.0" | "2.0")) {
        return Err(format!(
            "the layout of \"version\": {} is not supported, only \"1.0\" and \"2.0\"",
            quoted(version)
        ));
    }

    let File {
        truncation,
        padding,
        added_tokens,
        normalizer,
        pre_tokenizer,
        post_processor,
        decoder,
        model,
        piece_normalizer,
        role_to_token,
        ..
    } = file?;
    let is_byte_level = model.byte_level == Some(true);
    let mut spec = Spec::new(model.read().map_err(|fault| format!("model: {fault}"))?);
    let stages = Stages { normalizer, pre_tokenizer, post_processor, decoder };
    if version.as_deref() == Some("2.0") {
        version2::read_stages(stages, piece_normalizer, is_byte_level, &mut spec)?;
        spec.metadata.roles = role_to_token.unwrap_or_default();
    } else {
        stages.read_into(&mut spec)?;
    }
    literal::drop_guards(&mut spec);
    spec.added_tokens = number(&added_tokens, &spec);
    let metadata = &mut spec.metadata;
    if let Some(Truncation { max_length, direction }) = truncation {
        (metadata.max_length, metadata.truncate_side) = (Some(max_length), side(direction)?);
    }
    if let Some(Padding { pad_id, pad_token, direction }) = padding {
        (metadata.pad_id, metadata.pad_side) = (Some(pad_id), side(direction)?);
        metadata.roles.extend(pad_token.map(|token| ("pad_token".into(), token)));
    }
    Ok(spec)
}

/// The reference doesn't obey an added token's `id`: the token gets the model's id for it, or the next free one.
fn number(tokens: &[AddedTokenJson], spec: &Spec) -> Vec<AddedToken> {
    let vocab = spec.model.vocab();
    // One pass over the vocabulary is quicker than building its index for these few.
    let mut ids: AHashMap<&[u8], Option<u32>> =
        tokens.iter().map(|token| (token.content.as_bytes(), None)).collect();
    let mut first_bytes = [false; 256];
    ids.keys().filter_map(|content| content.first()).for_each(|&byte| first_bytes[usize::from(byte)] = true);
    for (id, token) in
        vocab.iter().filter(|(_, token)| token.first().is_some_and(|&byte| first_bytes[usize::from(byte)]))
    {
        ids.entry(token).and_modify(|found| *found = Some(id));
    }

    let mut free = vocab.iter().count() as u32..;
    let (mut added, mut places) = (Vec::<AddedToken>::new(), AHashMap::new());
    for token in tokens.iter().filter(|token| !token.content.is_empty()) {
        let Some(&place) = places.get(&token.content) else {
            places.insert(&token.content, added.len());
            added.push(
                token.with_id(ids[token.content.as_bytes()].or_else(|| free.next()).unwrap_or_default()),
            );
            continue;
        };
        let (id, was_special) = (added[place].id, added[place].special);
        added[place] = token.with_id(id);
        added[place].special |= was_special;
    }
    added
}

pub(crate) fn write(spec: &Spec, batching: &Batching) -> Result<Vec<u8>, Fault> {
    #[derive(Serialize)]
    struct Written<'a> {
        version: &'a str,
        #[serde(flatten)]
        batching: &'a Batching,
        added_tokens: Vec<AddedTokenJson>,
        #[serde(flatten)]
        stages: Stages,
        model: model::Written<'a>,
    }
    let mut added_tokens: Vec<_> = spec.added_tokens.iter().map(AddedTokenJson::of).collect();
    added_tokens.sort_by_key(|token| token.id);
    let (stages, model) = (Stages::of(spec, Host::TokenizerJson)?, model::Written::of(&spec.model)?);
    let written = Written { version: "1.0", batching, added_tokens, stages, model };
    serde_json::to_vec(&written).map_err(|error| error.to_string())
}
