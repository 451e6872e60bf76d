//! What a model's folder says beside its tokenizer file: tokenizer_config.json and its companions.
//!
//! A tokenizer.json or `.tok` is complete, so for those the config gives only metadata. The bare formats get
//! their added tokens, their casing and their template from it too.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use tok_pipeline::spec::{AddedToken, Normalizer, Part, Spec, Splitter, Template, Trim};

use crate::error::{Fault, InFile, quoted};
use crate::json::{self, AddedTokenJson};
use crate::parsed::Parsed;
use crate::{Error, Format, text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    tokenizer_class: Option<String>,
    added_tokens_decoder: BTreeMap<u32, AddedTokenJson>,
    model_max_length: Option<f64>,
    chat_template: Option<ChatTemplates>,
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
    add_prefix_space: Option<bool>,
    add_bos_token: Option<bool>,
    add_eos_token: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ChatTemplates {
    One(String),
    Named(Vec<NamedTemplate>),
}

#[derive(Deserialize)]
struct NamedTemplate {
    name: String,
    template: String,
}

fn optional(path: &Path) -> Result<Option<String>, Error> {
    path.is_file().then(|| text::read_text(path)).transpose()
}

pub(crate) fn apply(folder: &Path, read: &mut Parsed) -> Result<(), Error> {
    let (spec, path) = (&mut read.spec, folder.join("tokenizer_config.json"));
    let text = optional(&path)?;
    let mut config: Config = text.as_deref().map(json::parse).transpose().in_file(&path)?.unwrap_or_default();

    let map_path = folder.join("special_tokens_map.json");
    for (text, path) in [(optional(&map_path)?, &map_path), (text, &path)] {
        let fields: Map<String, Value> =
            text.as_deref().map(json::parse).transpose().in_file(path)?.unwrap_or_default();
        let roles = fields.iter().filter(|(key, _)| key.ends_with("_token"));
        let text_of = |token: &Value| token.get("content").unwrap_or(token).as_str().map(String::from);
        spec.metadata.roles.extend(roles.filter_map(|(role, token)| Some((role.clone(), text_of(token)?))));
    }
    let templates = &mut spec.metadata.chat_templates;
    match config.chat_template.take() {
        Some(ChatTemplates::One(template)) => drop(templates.insert("default".into(), template)),
        Some(ChatTemplates::Named(named)) => {
            templates.extend(named.into_iter().map(|named| (named.name, named.template)))
        }
        None => {}
    }
    templates
        .extend(optional(&folder.join("chat_template.jinja"))?.map(|template| ("default".into(), template)));

    if !matches!(read.format, Format::Json | Format::Native) {
        complete(spec, read.format, &config).in_file(&path)?;
    }
    // transformers writes 1e30 for "no limit".
    let max_length = config.model_max_length.filter(|&length| (1.0..1e9).contains(&length));
    spec.metadata.max_length = spec.metadata.max_length.or(max_length.map(|length| length as usize));
    spec.metadata.pad_id = spec.metadata.pad_id.or_else(|| role_id(spec, "pad_token"));
    Ok(())
}

fn token_id(spec: &Spec, token: &str) -> Option<u32> {
    let added = spec.added_tokens.iter().find(|added| added.content == token);
    added.map(|added| added.id).or_else(|| spec.model.vocab().id(token))
}

fn role_id(spec: &Spec, role: &str) -> Option<u32> {
    token_id(spec, spec.metadata.roles.get(role)?)
}

/// Fills in what a bare format leaves unsaid.
fn complete(spec: &mut Spec, format: Format, config: &Config) -> Result<(), Fault> {
    spec.added_tokens.retain(|added| !config.added_tokens_decoder.contains_key(&added.id));
    for (&id, token) in &config.added_tokens_decoder {
        if spec.model.vocab().token(id).is_some_and(|found| found != token.content.as_bytes()) {
            return Err(format!(
                "it gives the id {id} to {}, and the vocabulary gives it to another token; \
                 this model renumbers its tokens, so use its tokenizer.json",
                quoted(&token.content)
            ));
        }
        spec.added_tokens.push(token.with_id(id));
    }

    let class = config.tokenizer_class.as_deref().unwrap_or_default();
    let vocab = spec.model.vocab().clone();
    if format == Format::VocabMerges {
        if class.starts_with("Qwen") {
            return Err(format!(
                "{class} prepares text in a way that its vocab.json doesn't say; use its tokenizer.json"
            ));
        }
        spec.splitters = vec![Splitter::ByteLevel {
            add_prefix_space: config.add_prefix_space == Some(true),
            split: true,
        }];
        // RoBERTa and BART name no class in their configs, and are told by the tokens that they start with.
        let roberta = [
            ("bos_token", "<s>"),
            ("pad_token", "<pad>"),
            ("eos_token", "</s>"),
            ("unk_token", "<unk>"),
            ("mask_token", "<mask>"),
        ];
        let is_roberta = (0..).zip(&roberta[..4]).all(|(id, (_, token))| vocab.id(token) == Some(id));
        let usual = if is_roberta { &roberta[..] } else { &[("eos_token", "<|endoftext|>")] };
        for &(role, token) in usual.iter().filter(|(_, token)| vocab.id(token).is_some()) {
            spec.metadata.roles.entry(role.into()).or_insert_with(|| token.into());
        }
        if is_roberta {
            spec.template = Template::roberta(0, 2);
            spec.template.trim_offsets.push(if config.add_prefix_space == Some(true) {
                Trim::KeepPrefixSpace
            } else {
                Trim::All
            });
        }
    }
    if let [Normalizer::Bert(options)] = &mut spec.normalizers[..] {
        options.lowercase = config.do_lower_case.unwrap_or(options.lowercase);
        options.strip_accents = config.strip_accents.unwrap_or(options.lowercase);
        options.pad_cjk = config.tokenize_chinese_chars.unwrap_or(true);
    }
    if matches!(format, Format::VocabMerges | Format::VocabTxt) {
        for (role, token) in &spec.metadata.roles {
            if let Some(id) =
                vocab.id(token).filter(|&id| spec.added_tokens.iter().all(|added| added.id != id))
            {
                let mut added = AddedToken::special(token, id);
                added.lstrip = format == Format::VocabMerges && role == "mask_token";
                spec.added_tokens.push(added);
            }
        }
    }

    let special = |wanted: Option<bool>, role: &str| match wanted {
        Some(true) => role_id(spec, role)
            .map(Some)
            .ok_or_else(|| format!("it asks to add the {role}, and the vocabulary has none")),
        _ => Ok(None),
    };
    let (bos, eos) =
        (special(config.add_bos_token, "bos_token")?, special(config.add_eos_token, "eos_token")?);
    if bos.is_some() || eos.is_some() {
        let around = |text: Part, type_id| {
            let [bos, eos] = [bos, eos].map(|id| id.map(|id| Part::Special { id, type_id }));
            [bos, Some(text), eos].into_iter().flatten()
        };
        let first = || around(Part::First { type_id: 0 }, 0);
        spec.template =
            Template::new(first().collect(), first().chain(around(Part::Second { type_id: 1 }, 1)).collect());
    }
    Ok(())
}
