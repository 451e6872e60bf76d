//! Reads a model's folder as transformers' AutoTokenizer does.
//!
//! The configs pick a class. The class completes a bare vocabulary, and brings defaults for what the configs leave
//! unsaid. There is one departure: a tokenizer.json keeps its stages unless a config asks for others, since the
//! model was trained on them.

mod carried;
mod choice;
mod classes;
mod config;
#[cfg(feature = "save")]
mod contents;
mod layout;
mod metadata;
pub(crate) mod names;
mod pieces;
mod setting;
mod stages;
mod tokens;
mod vocabulary;
#[cfg(feature = "save")]
mod write;

use std::path::PathBuf;

use self::choice::Choice;
use self::config::Config;
pub use self::setting::Setting;
use self::setting::Settings;
use self::tokens::Tokens;
#[cfg(feature = "save")]
pub use self::write::is_reserved;
#[cfg(feature = "save")]
pub(crate) use self::write::{Staged, files_replaced, is_part_of_model, refuse_hub_cache};
use crate::error::{Error, InFile};
use crate::format::Format;
use crate::parsed::Parsed;
use crate::place::Place;

pub(crate) fn read(folder: Place<'_>, pattern: Option<&str>) -> Result<(Parsed, Vec<Setting>), Error> {
    let (config, model) = (Config::read(folder, names::CONFIG)?, Config::read(folder, names::MODEL_CONFIG)?);
    refuse_unsupported(&config)?;
    let choice = Choice::stated(&config, &model)?;
    let (main, mut parsed) = vocabulary::read(folder, &choice, pattern)?;
    parsed.files.extend(files(folder)?);
    let name = main.file_name().unwrap_or_default().to_string_lossy();
    let (choice, format) = (choice.seeing(&parsed, &name), parsed.format);

    let mut settings = Settings::default();
    settings.note("vocabulary", &name, "the folder");
    // It says everything itself, and llama.cpp reads no config.
    if format == Format::Gguf {
        return Ok((parsed, settings.0));
    }
    settings.note("tokenizer_class", &choice.name, &choice.source);
    let mut tokens = Tokens::read(folder, &config)?;
    if format == Format::Tekken {
        tokens.number_as_in(folder)?;
    }
    let stated = tokens.stated();
    if format != Format::Native {
        tokens.suggest_defaults(&choice, &parsed.spec);
    }
    if let Some(pad) = parsed.spec.metadata.roles.get("pad_token").filter(|_| format == Format::Json) {
        tokens.suggest("pad_token", pad, &name);
    }
    stages::complete(&mut parsed, &main, &choice, &config, &mut tokens)?;

    let spec = &mut parsed.spec;
    if format != Format::Native {
        stages::adjust(spec, &choice, &config, &mut settings)?;
    }
    if format == Format::Json {
        stages::fix_mistral(spec, &config, &model, &mut settings)?;
    }
    tokens.apply(spec, format, &choice, &mut settings);
    layout::apply(spec, format, &choice, &config, &stated, &mut settings)?;
    metadata::apply_batching(spec, format, &name, &choice, &config, &mut settings)?;
    metadata::apply_chat_templates(spec, folder, &config, &mut settings)?;
    if format != Format::Native || spec.metadata.carried.is_none() {
        spec.metadata.carried = Some(carried::read(folder, &choice, &config)?);
    }
    Ok((parsed, settings.0))
}

fn refuse_unsupported(config: &Config) -> Result<(), Error> {
    let reason = if config.get("split_special_tokens")? == Some(true) {
        "split_special_tokens is set, which here is an option of each call; give the tokenizer's file itself, and that option"
    } else if config.get::<Vec<String>>("fast_tokenizer_files")?.is_some_and(|files| !files.is_empty()) {
        "fast_tokenizer_files picks a file by the version of transformers; give the file that you want"
    } else {
        return Ok(());
    };
    Err(reason).in_file(&config.path)
}

/// The tokenizer's files, with those that another one makes needless.
fn files(folder: Place<'_>) -> Result<Vec<PathBuf>, Error> {
    let templates = metadata::chat_template_files(folder)?.into_values();
    let paths = names::all().map(String::from).chain(templates).map(|name| folder.join(name));
    Ok(paths.filter(|path| folder.has(path)).collect())
}
