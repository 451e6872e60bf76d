//! Where a folder's special tokens go around a text.

use tok_pipeline::spec::{Part, Spec};

use super::choice::{Basis, Choice};
use super::classes::Layout;
use super::config::Config;
use super::setting::Settings;
use crate::error::{Error, Fault, InFile, quoted};
use crate::format::Format;

/// Sets the template. That of a tokenizer.json stays, unless it has no special tokens or the config asks for others.
///
/// `stated` has the tokens to which a config gives a role.
pub(super) fn apply(
    spec: &mut Spec,
    format: Format,
    choice: &Choice,
    config: &Config,
    stated: &[String],
    settings: &mut Settings,
) -> Result<(), Error> {
    let [single, pair] = match choice.class.layout {
        _ if matches!(format, Format::Native | Format::Marian) => return Ok(()),
        Layout::Stated if format == Format::Json => return Ok(()),
        Layout::Stated => ends(spec, config, settings)?,
        Layout::Fixed(single, pair) => [single.into(), pair.into()],
        Layout::Language { usual, comes_first } => {
            let stated: Option<String> = config.get("src_lang")?;
            let source = if stated.is_some() { config.name.into() } else { choice.as_default() };
            let language = stated.unwrap_or_else(|| usual.into());
            settings.note("src_lang", &language, &source);
            let is_legacy =
                choice.class.takes("legacy_behaviour") && config.get("legacy_behaviour")? == Some(true);
            ["A", "A B"].map(|texts| match comes_first && !is_legacy {
                true => format!("={language} {texts} eos"),
                false => format!("{texts} eos ={language}"),
            })
        }
        Layout::Whisper => whisper(config, settings)?,
    };
    let parts =
        |layout: &str| layout.split_whitespace().map(|word| part(spec, word)).collect::<Result<Vec<_>, _>>();
    let (single, pair) = match parts(&single).and_then(|single| Ok((single, parts(&pair)?))) {
        Ok(both) => both,
        // A vocabulary that only looks like BERT's may do without.
        Err(_) if choice.basis == Basis::Guessed => return Ok(()),
        Err(reason) => return Err(format!("{} {reason}", choice.name)).in_file(&config.path),
    };

    let (own, new) = (special_ids(&spec.template.single), special_ids(&single));
    let is_asked_for = |id: u32| stated.iter().any(|token| spec.token_id(token) == Some(id));
    let file_wins = format == Format::Json
        && matches!(choice.class.layout, Layout::Fixed(..))
        && !own.is_empty()
        && new.iter().all(|&id| own.contains(&id) || !is_asked_for(id));
    if !file_wins {
        if !new.is_empty() {
            settings.note("template", format!("ids {new:?}"), &choice.name);
        }
        (spec.template.single, spec.template.pair) = (single, pair);
    }
    Ok(())
}

fn special_ids(parts: &[Part]) -> Vec<u32> {
    parts
        .iter()
        .filter_map(|part| if let Part::Special { id, .. } = part { Some(*id) } else { None })
        .collect()
}

/// One word of a [`Layout::Fixed`], or `=` and a token's text.
fn part(spec: &Spec, word: &str) -> Result<Part, Fault> {
    let special = |token: &str, type_id| {
        let id = spec
            .token_id(token)
            .ok_or_else(|| format!("needs the token {}, which the vocabulary lacks", quoted(token)))?;
        Ok(Part::Special { id, type_id })
    };
    if let Some(token) = word.strip_prefix('=') {
        return special(token, 0);
    }
    let (name, type_id) =
        word.split_once(':').map_or((word, 0), |(name, id)| (name, id.parse().unwrap_or(0)));
    match name {
        "A" => Ok(Part::First { type_id }),
        "B" => Ok(Part::Second { type_id }),
        role => special(
            spec.metadata.roles.get(&format!("{role}_token")).ok_or(format!("needs a {role}_token"))?,
            type_id,
        ),
    }
}

/// What `add_bos_token` and `add_eos_token` ask for. A role with no token is left out.
fn ends(spec: &Spec, config: &Config, settings: &mut Settings) -> Result<[String; 2], Error> {
    let mut words = Vec::new();
    for role in ["bos", "eos"] {
        let key = format!("add_{role}_token");
        let adds = config.get::<bool>(&key)?.inspect(|adds| settings.note(&key, adds, config.name));
        words
            .push(Some(role).filter(|_| {
                adds == Some(true) && spec.metadata.roles.contains_key(&format!("{role}_token"))
            }));
    }
    let around = |text, type_id| {
        [words[0], Some(text), words[1]]
            .into_iter()
            .flatten()
            .map(|word| format!("{word}:{type_id} "))
            .collect::<String>()
    };
    Ok([around("A", 0), around("A", 0) + &around("B", 1)])
}

fn whisper(config: &Config, settings: &mut Settings) -> Result<[String; 2], Error> {
    let mut stated =
        |key| Ok::<_, Error>(config.get::<String>(key)?.inspect(|it| settings.note(key, it, config.name)));
    let language = stated("language")?.map(|name| crate::known::whisper::language_code(&name));
    let task = stated("task")?;
    let timestamps = (config.get("predict_timestamps")? != Some(true)).then(|| "notimestamps".into());
    let names = [Some("startoftranscript".to_owned()), language, task, timestamps];
    let prefix: String = names.into_iter().flatten().map(|name| format!("=<|{name}|> ")).collect();
    Ok([format!("{prefix}A eos"), format!("{prefix}A B:1 eos:1")])
}
