//! What a folder says that doesn't change a text's ids: its length, its sides and its chat templates.

use std::collections::BTreeMap;

use serde::Deserialize;
use tok_pipeline::spec::{Side, Spec};

use super::choice::Choice;
use super::classes::Stages;
use super::config::Config;
use super::names;
use super::setting::Settings;
use crate::error::{Error, InFile, quoted};
use crate::format::Format;
use crate::place::Place;

pub(super) fn side_name(side: Side) -> &'static str {
    if side == Side::Left { "left" } else { "right" }
}

/// `file` is the name of the tokenizer's own file.
pub(super) fn apply_batching(
    spec: &mut Spec,
    format: Format,
    file: &str,
    choice: &Choice,
    config: &Config,
    settings: &mut Settings,
) -> Result<(), Error> {
    let named_pad = spec.metadata.roles.get("pad_token").and_then(|token| spec.token_id(token));
    let metadata = &mut spec.metadata;
    let is_stored = |field: bool| field && format == Format::Json || format == Format::Native;
    let (stores_padding, stores_truncation) =
        (is_stored(metadata.pad_id.is_some()), is_stored(metadata.max_length.is_some()));
    for (key, side, is_stored, is_left_by_default) in [
        ("padding_side", &mut metadata.pad_side, stores_padding, choice.class.pads_left),
        ("truncation_side", &mut metadata.truncate_side, stores_truncation, false),
    ] {
        let (value, source) = match config.get::<String>(key)?.as_deref() {
            Some("left") => (Side::Left, config.name.into()),
            Some("right") => (Side::Right, config.name.into()),
            Some(other) => {
                return Err(format!("{key} is {}, and not left or right", quoted(other)))
                    .in_file(&config.path);
            }
            None if is_stored => (*side, file.into()),
            None => (if is_left_by_default { Side::Left } else { Side::Right }, choice.as_default()),
        };
        *side = value;
        settings.note(key, side_name(value), &source);
    }
    metadata.pad_id = named_pad.or(metadata.pad_id);

    // The length that a tokenizer.json stores is that of the last call before it was saved, and doesn't count.
    let key = if config.has("model_max_length") { "model_max_length" } else { "max_len" };
    let (length, source) = match config.get::<f64>(key)? {
        // transformers writes 1e30 for "no limit".
        Some(length) => ((1.0..1e10).contains(&length).then_some(length as usize), config.name.into()),
        None if format == Format::Native => (metadata.max_length, file.into()),
        None => ((choice.class.stages == Stages::Marian).then_some(512), choice.as_default()),
    };
    metadata.max_length = length;
    settings.note("model_max_length", length.map_or("none".into(), |length| length.to_string()), &source);
    Ok(())
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "it is a template, or a list of names and templates")]
enum ChatTemplates {
    One(String),
    List(Vec<NamedTemplate>),
    Map(BTreeMap<String, String>),
}

#[derive(Deserialize)]
struct NamedTemplate {
    name: String,
    template: String,
}

/// The folder's template files, by the template's name and as paths within the folder.
pub(super) fn chat_template_files(folder: Place<'_>) -> Result<BTreeMap<String, String>, Error> {
    let has_default = folder.has(&folder.join(names::CHAT_TEMPLATE));
    let mut files = BTreeMap::from_iter(has_default.then(|| ("default".into(), names::CHAT_TEMPLATE.into())));
    for path in folder.list(names::MORE_CHAT_TEMPLATES)? {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let path = format!("{}/{file}", names::MORE_CHAT_TEMPLATES);
        files.extend(file.strip_suffix(".jinja").map(|name| (name.to_owned(), path)));
    }
    Ok(files)
}

/// The `chat_template` of one config.
pub(super) fn stated_templates(config: &Config) -> Result<BTreeMap<String, String>, Error> {
    Ok(match config.get("chat_template")? {
        Some(ChatTemplates::One(template)) => BTreeMap::from([("default".into(), template)]),
        Some(ChatTemplates::List(list)) => list.into_iter().map(|it| (it.name, it.template)).collect(),
        Some(ChatTemplates::Map(map)) => map,
        None => BTreeMap::new(),
    })
}

pub(super) struct FoundTemplate {
    pub(super) name: String,
    text: String,
    pub(super) file: String,
}

/// Those in files of their own, or else the tokenizer's config's, or else the processor's.
pub(super) fn chat_templates(folder: Place<'_>, config: &Config) -> Result<Vec<FoundTemplate>, Error> {
    let mut found = Vec::new();
    for (name, file) in chat_template_files(folder)? {
        let text = folder.optional(&folder.join(&file))?.unwrap_or_default();
        found.push(FoundTemplate { name, text: text.replace("\r\n", "\n").replace('\r', "\n"), file });
    }
    let in_config = |config: &Config| -> Result<Vec<FoundTemplate>, Error> {
        let templates = stated_templates(config)?.into_iter();
        Ok(templates.map(|(name, text)| FoundTemplate { name, text, file: config.name.into() }).collect())
    };
    if found.is_empty() {
        found = in_config(config)?;
    }
    for file in names::PROCESSOR_TEMPLATES {
        if found.is_empty() {
            found = in_config(&Config::read(folder, file)?)?;
        }
    }
    Ok(found)
}

pub(super) fn apply_chat_templates(
    spec: &mut Spec,
    folder: Place<'_>,
    config: &Config,
    settings: &mut Settings,
) -> Result<(), Error> {
    for FoundTemplate { name, text, file } in chat_templates(folder, config)? {
        settings.note("chat_template", &name, &file);
        spec.metadata.chat_templates.insert(name, text);
    }
    spec.metadata.chat_control_tokens = config.get("chat_control_tokens")?.unwrap_or_default();
    Ok(())
}
