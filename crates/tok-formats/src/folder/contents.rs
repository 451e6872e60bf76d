//! The files that a tokenizer's folder gets, in the terms that transformers 4 and 5 both read.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use tok_pipeline::spec::{Prepend, Spec, Splitter};

use super::carried::{GENERIC_CLASS, class_name};
use super::choice::Choice;
use super::classes::Stages;
use super::config::Config;
use super::metadata::{side_name, stated_templates};
use super::names;
use super::tokens::ROLES;
use crate::error::{Error, quoted};
use crate::format::Format;
use crate::json::{self, AddedTokenJson, Batching};
use crate::place::{Place, is_there};

/// Each file's content, by its path within the folder.
pub(super) type Contents = BTreeMap<String, Vec<u8>>;

/// `spec` must be in tokenizer.json's terms. The folder `target` need not exist.
pub(super) fn of(spec: &Spec, batching: &Batching, target: &Path) -> Result<Contents, Error> {
    let unwritable = |reason| Error::Unwritable { format: Format::Folder, reason };
    let pretty = |value: Map<String, Value>| format!("{:#}\n", Value::Object(value)).into_bytes();
    let mut contents = Contents::new();
    contents.insert(names::TOKENIZER.into(), json::write(spec, batching).map_err(unwritable)?);
    contents.insert(names::CONFIG.into(), pretty(config(spec, target)?));

    // transformers passes over these two beside our config, but other programs read them.
    if is_there(&target.join(names::SPECIAL_TOKENS)) {
        let mut map = Config::read(Place::Disk(target), names::SPECIAL_TOKENS)?.to_map()?;
        set_special_tokens(&mut map, spec);
        contents.insert(names::SPECIAL_TOKENS.into(), pretty(map));
    }
    if is_there(&target.join(names::ADDED_TOKENS)) {
        let earlier = Config::read(Place::Disk(target), names::ADDED_TOKENS)?;
        let is_listed = |text: &str| earlier.has(text) || spec.model.vocab().id(text).is_none();
        let listed = spec.added_tokens.iter().filter(|token| is_listed(&token.content));
        let ids = listed.map(|token| (token.content.clone(), json!(token.id)));
        contents.insert(names::ADDED_TOKENS.into(), pretty(ids.collect()));
    }

    for (name, template) in &spec.metadata.chat_templates {
        contents.insert(template_file(name).map_err(unwritable)?, template.clone().into_bytes());
    }
    // Those that the folder has already belong to its own model.
    for (name, content) in spec.metadata.carried.iter().flat_map(|carried| &carried.companions) {
        if names::is_companion(name) && !is_there(&target.join(name)) {
            contents.insert(name.clone(), content.clone().into_bytes());
        }
    }
    Ok(contents)
}

fn template_file(name: &str) -> Result<String, String> {
    match name {
        "default" => Ok(names::CHAT_TEMPLATE.into()),
        _ if name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) => {
            Ok(format!("{}/{name}.jinja", names::MORE_CHAT_TEMPLATES))
        }
        _ => Err(format!("the chat template's name {} can't be a file's", quoted(name))),
    }
}

/// The config that the tokenizer came with, if any, with the keys that we model brought up to date.
fn config(spec: &Spec, target: &Path) -> Result<Map<String, Value>, Error> {
    let metadata = &spec.metadata;
    let carried = metadata.carried.as_ref();
    let earlier =
        Config::parse(Place::Disk(target), names::CONFIG, carried.and_then(|it| it.config.clone()))?;
    let mut config = earlier.to_map()?;

    // A model in the folder has a say in the class, and may overrule the name in the config.
    let class = carried.map_or(GENERIC_CLASS, |carried| &carried.class);
    let implied = Choice::stated(&earlier, &Config::read(Place::Disk(target), names::MODEL_CONFIG)?)?;
    if !earlier.has("tokenizer_class") || implied.own_code.is_some() || class_name(&implied) != class {
        config.insert("tokenizer_class".into(), class.into());
        drop_own_tokenizer_code(&mut config);
    }
    if class == GENERIC_CLASS && !config.contains_key("model_input_names") {
        let type_ids = spec.takes_type_ids().then_some("token_type_ids");
        let names = ["input_ids"].into_iter().chain(type_ids).chain(["attention_mask"]);
        config.insert("model_input_names".into(), names.collect());
    }
    set_prefix_space(&mut config, spec, class);
    set_special_tokens(&mut config, spec);

    // With this list there, transformers doesn't read the older files that the folder may hold.
    let added = spec.added_tokens.iter().map(|token| {
        let mut fields = json!(AddedTokenJson::of(token));
        fields.as_object_mut().map(|fields| fields.remove("id"));
        (token.id.to_string(), fields)
    });
    config.insert("added_tokens_decoder".into(), added.collect());
    config.insert("padding_side".into(), side_name(metadata.pad_side).into());
    config.insert("truncation_side".into(), side_name(metadata.truncate_side).into());
    if let Some(length) = metadata.max_length {
        config.insert("model_max_length".into(), length.into());
    }
    if stated_templates(&earlier)? != metadata.chat_templates {
        config.remove("chat_template");
    }
    Ok(config)
}

/// That code reads another file than the tokenizer.json that is written. A processor's code stays.
fn drop_own_tokenizer_code(config: &mut Map<String, Value>) {
    if let Some(Value::Object(classes)) = config.get_mut("auto_map") {
        classes.remove("AutoTokenizer");
    } else {
        config.remove("auto_map");
    }
}

/// transformers builds a class's stages from the config alone, so the config must say what the stages do.
fn set_prefix_space(config: &mut Map<String, Value>, spec: &Spec, class: &str) {
    let Some(class) = super::choice::by_name(class).filter(|class| class.takes("add_prefix_space")) else {
        return;
    };
    let (adds, by_default) = match spec.marker_prefix() {
        Some(Prepend::First) if class.stages == Stages::DebertaV2 => (false, true),
        Some(prepend) => (prepend != Prepend::Never, true),
        None => {
            let adds =
                |splitter: &Splitter| matches!(splitter, Splitter::ByteLevel { add_prefix_space: true, .. });
            (spec.splitters.iter().any(adds), false)
        }
    };
    if config.get("add_prefix_space").and_then(Value::as_bool).unwrap_or(by_default) != adds {
        config.insert("add_prefix_space".into(), adds.into());
    }
}

/// Sets the keys that tokenizer_config.json and special_tokens_map.json share. One that is right stays as it is.
fn set_special_tokens(keys: &mut Map<String, Value>, spec: &Spec) {
    let text = |token: &Value| token.get("content").unwrap_or(token).as_str().map(String::from);
    let mut roles = spec.metadata.roles.clone();
    roles.retain(|_, token| spec.token_id(token).is_some());
    // Naming a token makes it match in text, so only one that already does can stand for the pad id.
    if let Some(pad) = spec.added_tokens.iter().find(|token| Some(token.id) == spec.metadata.pad_id) {
        roles.insert("pad_token".into(), pad.content.clone());
    }

    // A role that has lost its token must not get the class's default instead.
    for (key, value) in keys.iter_mut().filter(|(key, _)| key.ends_with("_token")) {
        if text(value).is_some() && !roles.contains_key(key) {
            *value = Value::Null;
        }
    }
    let mut own_roles = Map::new();
    for (role, token) in roles {
        let is_usual = ROLES.contains(&role.as_str());
        if !is_usual {
            own_roles.insert(role.clone(), token.as_str().into());
        }
        let stated = keys.get(&role).and_then(text);
        if stated.as_ref() != Some(&token) && (is_usual || stated.is_some()) {
            keys.insert(role, token.into());
        }
    }
    if keys.contains_key("model_specific_special_tokens") {
        keys.insert("model_specific_special_tokens".into(), own_roles.clone().into());
    }
    if !own_roles.is_empty() || keys.contains_key("extra_special_tokens") {
        keys.insert("extra_special_tokens".into(), own_roles.into());
    }

    let extra = &spec.metadata.extra_special_tokens;
    let listed = keys.get("additional_special_tokens").and_then(Value::as_array);
    if !listed.into_iter().flatten().filter_map(text).eq(extra.iter().cloned()) {
        keys.insert("additional_special_tokens".into(), json!(extra));
    }
}
