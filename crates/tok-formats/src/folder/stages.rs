//! A folder's stages: a class's own where there is no tokenizer.json, and then the changes that the config asks for.

use std::path::Path;

use tok_pipeline::Tables;
use tok_pipeline::spec::*;
use tok_pretokenize::patterns;

use super::choice::{Basis, Choice};
use super::classes::Stages;
use super::config::Config;
use super::pieces::{self, Source};
use super::setting::Settings;
use super::tokens::Tokens;
use crate::error::{Error, InFile};
use crate::format::Format;
use crate::parsed::Parsed;

fn isolate(pattern: &str) -> Splitter {
    Splitter::Pattern { pattern: Pattern::Regex(pattern.into()), behavior: Behavior::Isolated, invert: false }
}

/// Gives a bare vocabulary the stages of its class.
pub(super) fn complete(
    parsed: &mut Parsed,
    file: &Path,
    choice: &Choice,
    config: &Config,
    tokens: &mut Tokens,
) -> Result<(), Error> {
    let (spec, stages) = (&mut parsed.spec, choice.class.stages);
    let undecided = |why: &str| {
        let Choice { name, source, .. } = choice;
        Err(format!("the files don't decide this model's ids: {name} (from {source}) {why}")).in_file(file)
    };
    let needs_json = "doesn't say how text is prepared for this file; use the model's tokenizer.json, or give the file itself for its own format's ids";
    let extra_ids = match stages {
        Stages::T5 => pieces::extra_ids(config.get("extra_ids")?).in_file(&config.path)?,
        _ => Vec::new(),
    };
    match (parsed.format, stages) {
        (Format::Native, _) => {}
        (_, Stages::Code) => {
            return undecided(
                "works on the text with code of its own; give the file itself for its own format's ids",
            );
        }
        // These say all, or were given their pattern.
        (Format::Json | Format::Tekken | Format::Ranks, _) => {}
        _ if choice.basis == Basis::Unknown => {
            return undecided(&format!("is not a class that we know, and {needs_json}"));
        }
        (Format::Marian, Stages::Marian) if config.get("separate_vocabs")? == Some(true) => {
            return undecided("has separate_vocabs, which is not supported");
        }
        (Format::Marian, Stages::Marian) | (Format::VocabMerges, Stages::ByteLevel) => {}
        (Format::VocabMerges, Stages::Roberta) => spec.template.trim_offsets.push(Trim::All),
        (Format::VocabMerges, Stages::NeoX) => spec.normalizers.push(Normalizer::Form(Form::Nfc)),
        (Format::VocabMerges, Stages::Qwen) => {
            spec.normalizers.push(Normalizer::Form(Form::Nfc));
            spec.splitters =
                vec![isolate(patterns::QWEN), Splitter::ByteLevel { add_prefix_space: false, split: false }];
        }
        (Format::VocabTxt, Stages::Bert) => {
            if choice.basis == Basis::Stated {
                set_lowercase(&mut spec.normalizers, true);
            }
            if let Model::WordPiece { vocab, unknown, .. } = &mut spec.model {
                *unknown = tokens.text_of("unk_token").and_then(|token| vocab.id(token));
            }
        }
        // The generic class reads one name only. The other usual names each belong to several classes.
        (Format::SentencePiece, Stages::Generic) if !file.ends_with("tokenizer.model") => {
            if choice.basis == Basis::Stated || super::names::MAIN.iter().any(|name| file.ends_with(name)) {
                return undecided(&format!("{needs_json}; or name the tokenizer_class in {}", config.name));
            }
        }
        (Format::SentencePiece, _) => {
            let is_legacy = config.get("legacy")?.unwrap_or(!config.has("legacy"));
            let converted =
                Source::of(spec).map(|source| source.convert(stages, tokens, &extra_ids, is_legacy));
            let Some(converted) = converted.transpose().in_file(file)?.flatten() else {
                return undecided(needs_json);
            };
            (*spec, parsed.tables) = (converted, Tables::default());
        }
        _ => return undecided(needs_json),
    }
    let listed = tokens.fallback_extra.get_or_insert_default();
    if !listed.iter().any(|token| token.content.contains("<extra_id_")) {
        listed.extend(extra_ids.iter().map(|token| AddedToken::special(token, 0)));
    }
    Ok(())
}

/// Applies the settings that the config states and the class takes. Stages that already agree stay as they are.
pub(super) fn adjust(
    spec: &mut Spec,
    choice: &Choice,
    config: &Config,
    settings: &mut Settings,
) -> Result<(), Error> {
    let mut stated = |key: &str| -> Result<Option<bool>, Error> {
        let value = if choice.class.takes(key) { config.get(key)? } else { None };
        Ok(value.inspect(|value| settings.note(key, value, config.name)))
    };
    let normalizers = &mut spec.normalizers;
    if let Some(lowercase) = stated("do_lower_case")? {
        set_lowercase(normalizers, lowercase);
    }
    if let Some(keeps) = stated("keep_accents")? {
        set_strip_marks(normalizers, !keeps);
    }
    let (strips, pads) = (stated("strip_accents")?, stated("tokenize_chinese_chars")?);
    for normalizer in normalizers {
        if let Normalizer::Bert(options) = normalizer {
            let follows_case = config.has("strip_accents").then_some(options.lowercase);
            options.strip_accents = strips.or(follows_case).unwrap_or(options.strip_accents);
            options.pad_cjk = pads.unwrap_or(options.pad_cjk);
        }
    }
    let splits_punctuation = matches!(spec.splitters.first(), Some(Splitter::Punctuation(_)));
    match stated("split_by_punct")? {
        Some(true) if !splits_punctuation => {
            spec.splitters.insert(0, Splitter::Punctuation(Behavior::Isolated))
        }
        Some(false) if splits_punctuation => drop(spec.splitters.remove(0)),
        _ => {}
    }
    let (adds_prefix, is_legacy) = (stated("add_prefix_space")?, stated("legacy")?);
    if let Some(adds) = adds_prefix {
        set_prefix_space(spec, adds);
    }
    let own = spec.marker_prefix();
    let usual = if choice.class.stages == Stages::Llama { Prepend::First } else { Prepend::Always };
    let wanted = match (adds_prefix, is_legacy) {
        (Some(false), _) if choice.class.stages == Stages::DebertaV2 => Some(Prepend::First),
        (Some(false), _) => Some(Prepend::Never),
        (_, Some(is_legacy)) => Some(if is_legacy { Prepend::Always } else { Prepend::First }),
        (Some(true), None) if own == Some(Prepend::Never) => Some(usual),
        _ => own,
    };
    if let Some(prepend) = wanted.filter(|_| own.is_some() && wanted != own) {
        spec.set_marker_prefix(prepend);
    }
    Ok(())
}

/// Mistral published a tokenizer.json with the wrong pattern, and a config can ask for the right one.
pub(super) fn fix_mistral(
    spec: &mut Spec,
    config: &Config,
    model: &Config,
    settings: &mut Settings,
) -> Result<(), Error> {
    if config.get("fix_mistral_regex")? != Some(true)
        || spec.model.vocab().len() <= 100_000
        || model.text.is_none()
    {
        return Ok(());
    }
    let is_old =
        |version: String| version.split('.').next().and_then(|major| major.parse().ok()) < Some(5u32);
    let is_mistral =
        |name: String| ["mistral", "mistral3", "voxtral", "ministral", "pixtral"].contains(&&*name);
    if model.get("transformers_version")?.is_none_or(is_old)
        && model.get("model_type")?.is_none_or(is_mistral)
    {
        let [first, _, ..] = &mut spec.splitters[..] else {
            return Err("fix_mistral_regex is set, and the tokenizer has no pattern to fix")
                .in_file(&config.path);
        };
        *first = isolate(patterns::TEKKEN);
        settings.note("fix_mistral_regex", true, config.name);
    }
    Ok(())
}

/// Puts `stages` before the first normalizer that `comes_later`.
fn insert(normalizers: &mut Vec<Normalizer>, stages: &[Normalizer], comes_later: fn(&Normalizer) -> bool) {
    let at = normalizers.iter().position(comes_later).unwrap_or(normalizers.len());
    normalizers.splice(at..at, stages.iter().cloned());
}

fn set_lowercase(normalizers: &mut Vec<Normalizer>, lowercase: bool) {
    let is_lowercase = |it: &Normalizer| matches!(it, Normalizer::Lowercase);
    if let Some(Normalizer::Bert(options)) =
        normalizers.iter_mut().find(|it| matches!(it, Normalizer::Bert(_)))
    {
        if options.lowercase != lowercase {
            (options.lowercase, options.strip_accents) = (lowercase, lowercase);
        }
    } else if !lowercase {
        normalizers.retain(|it| !is_lowercase(it));
    } else if !normalizers.iter().any(is_lowercase) {
        insert(normalizers, &[Normalizer::Lowercase], |it| matches!(it, Normalizer::Charsmap(_)));
    }
}

fn set_strip_marks(normalizers: &mut Vec<Normalizer>, strips: bool) {
    match (normalizers.iter().any(|it| matches!(it, Normalizer::StripMarks)), strips) {
        (true, false) => {
            normalizers.retain(|it| !matches!(it, Normalizer::Form(Form::Nfkd) | Normalizer::StripMarks))
        }
        (false, true) => insert(normalizers, &[Normalizer::Form(Form::Nfkd), Normalizer::StripMarks], |it| {
            matches!(it, Normalizer::Lowercase | Normalizer::Charsmap(_))
        }),
        _ => {}
    }
}

fn set_prefix_space(spec: &mut Spec, adds: bool) {
    for splitter in &mut spec.splitters {
        if let Splitter::ByteLevel { add_prefix_space, .. } = splitter
            && *add_prefix_space != adds
        {
            *add_prefix_space = adds;
            spec.template.trim_offsets.fill(if adds { Trim::KeepPrefixSpace } else { Trim::All });
        }
    }
}
