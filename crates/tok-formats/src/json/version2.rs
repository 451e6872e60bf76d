//! The layout that tokenizers 1.0 writes, `"version": "2.0"`. Its stages are restated in the older layout's terms.

use serde::Deserialize;
use serde_json::{Value, json};
use tok_pipeline::spec::{Behavior, Normalizer, Pattern, Prepend, Spec, Splitter};
use tok_pretokenize::patterns;

use super::splitters::Scheme;
use super::stages::Stages;
use crate::convert::in_oniguruma;
use crate::error::Fault;

/// Rewrites each stretch between added tokens, ahead of the pre-tokenizer.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum PieceNormalizer {
    PrefixSpace,
    Metaspace { replacement: char, prepend: Scheme, whitespace_match: Whitespace },
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Whitespace {
    OnlySpace,
    AnyUnicode,
}

/// Each regular expression names its syntax, and a split isolates unless it says otherwise.
fn restate_patterns(value: &mut Value) -> Result<(), Fault> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(restate_patterns),
        Value::Object(fields) => {
            if fields.get("type").is_some_and(|kind| kind == "Split") {
                fields.entry("behavior").or_insert("Isolated".into());
            }
            if let Some(regex) = fields.get_mut("Regex") {
                *regex = match (regex["pattern"].as_str(), regex["syntax"].as_str()) {
                    (Some(pattern), Some("oniguruma")) => pattern.into(),
                    (Some(pattern), Some("fancy_regex")) => in_oniguruma(pattern)?.into(),
                    _ => {
                        return Err(
                            "a Regex needs a `pattern`, and the `syntax` oniguruma or fancy_regex".into()
                        );
                    }
                };
            }
            fields.values_mut().try_for_each(restate_patterns)
        }
        _ => Ok(()),
    }
}

/// A template holds its special tokens' ids itself, and has no table of them.
fn restate_template(processor: &mut Value) {
    if processor["type"] != "TemplateProcessing" {
        return;
    }
    let mut table = serde_json::Map::new();
    for layout in ["single", "pair"] {
        for piece in processor[layout].as_array_mut().into_iter().flatten() {
            let type_id = piece.get("type_id").cloned().unwrap_or(0.into());
            *piece = match piece.get("ids") {
                Some(ids) => {
                    let name = table.len().to_string();
                    table.insert(name.clone(), json!({"ids": ids}));
                    json!({"SpecialToken": {"id": name, "type_id": type_id}})
                }
                None => json!({"Sequence": {"id": piece["seq"], "type_id": type_id}}),
            };
        }
    }
    processor["special_tokens"] = table.into();
}

/// The older layout's punctuation is that of Unicode 8. tokenizers 1.0 keeps to that only where it joins the matches.
fn with_current_punctuation(splitter: Splitter) -> Vec<Splitter> {
    let pattern = Pattern::Regex(r"[\p{P}$+<=>^`|~]".into());
    let punctuation = |behavior| Splitter::Pattern { pattern, behavior, invert: false };
    match splitter {
        Splitter::Bert => vec![Splitter::Whitespace, punctuation(Behavior::Isolated)],
        Splitter::Punctuation(behavior @ (Behavior::Isolated | Behavior::Removed)) => {
            vec![punctuation(behavior)]
        }
        other => vec![other],
    }
}

fn is_split_by(splitter: &Splitter, by: &Pattern, how: Behavior) -> bool {
    matches!(splitter, Splitter::Pattern { pattern, behavior, invert: false } if pattern == by && *behavior == how)
}

pub(super) fn read_stages(
    mut stages: Stages,
    piece_normalizer: Value,
    is_byte_level: bool,
    spec: &mut Spec,
) -> Result<(), Fault> {
    [&mut stages.normalizer, &mut stages.pre_tokenizer, &mut stages.decoder]
        .into_iter()
        .try_for_each(restate_patterns)?;
    restate_template(&mut stages.post_processor);
    stages.read_into(spec)?;

    for normalizer in &mut spec.normalizers {
        if let Normalizer::Form(form) = *normalizer {
            *normalizer = Normalizer::LatestForm(form);
        }
    }
    spec.splitters = spec.splitters.drain(..).flat_map(with_current_punctuation).collect();
    let splitters = &mut spec.splitters;
    let mut add_prefix_space = false;
    let gpt2 = Pattern::Regex(patterns::GPT2.into());
    let is_gpt2 = |last: &mut Splitter| is_byte_level && is_split_by(last, &gpt2, Behavior::Isolated);
    let split = splitters.pop_if(is_gpt2).is_some();
    match serde_json::from_value(piece_normalizer).map_err(|error| format!("piece_normalizer: {error}"))? {
        None => {}
        Some(PieceNormalizer::PrefixSpace) if is_byte_level && splitters.is_empty() => {
            add_prefix_space = true
        }
        Some(PieceNormalizer::PrefixSpace) => {
            splitters.insert(0, Splitter::Metaspace { marker: ' ', prepend: Prepend::Always, split: false });
        }
        Some(PieceNormalizer::Metaspace { replacement: marker, prepend, whitespace_match }) => {
            let (prepend, at_marker) = (prepend.read(), Pattern::Literal(marker.into()));
            let split =
                splitters.first().is_some_and(|it| is_split_by(it, &at_marker, Behavior::MergedWithNext));
            splitters.splice(..usize::from(split), [Splitter::Metaspace { marker, prepend, split }]);
            if whitespace_match == Whitespace::AnyUnicode {
                if !split || prepend != Prepend::Always {
                    return Err("piece_normalizer: any_unicode is supported only with `prepend: always`, \
                                and a pre-tokenizer that first splits before the replacement"
                        .into());
                }
                splitters.insert(0, Splitter::Whitespace);
            }
        }
    }
    splitters.extend(is_byte_level.then_some(Splitter::ByteLevel { add_prefix_space, split }));
    Ok(())
}
