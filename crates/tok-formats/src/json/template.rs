//! tokenizer.json's `post_processor`. However many there are, together they make one template.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tok_pipeline::spec::{Part, Spec, Template, Trim};

use super::splitters::ByteLevel;
use super::stage::flatten;
use crate::error::{Fault, quoted};

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Json {
    ByteLevel(ByteLevel),
    BertProcessing {
        sep: (String, u32),
        cls: (String, u32),
    },
    RobertaProcessing {
        sep: (String, u32),
        cls: (String, u32),
        trim_offsets: Option<bool>,
        add_prefix_space: Option<bool>,
    },
    TemplateProcessing {
        single: Vec<Piece>,
        pair: Vec<Piece>,
        special_tokens: BTreeMap<String, SpecialToken>,
    },
}

#[derive(Deserialize, Serialize)]
enum Piece {
    Sequence { id: Text, type_id: u32 },
    SpecialToken { id: String, type_id: u32 },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
enum Text {
    A,
    B,
}

#[derive(Deserialize)]
struct SpecialToken {
    ids: Vec<u32>,
}

const UNTYPED: [(&str, &str); 4] = [
    ("single", "TemplateProcessing"),
    ("use_regex", "ByteLevel"),
    ("add_prefix_space", "RobertaProcessing"),
    ("cls", "BertProcessing"),
];

/// The most parts in a template. Templates in a row can double them each time.
const MAX_PARTS: usize = 4096;

/// Each processor takes a list of runs of tokens, which starts as one for each text, and gives another.
type Runs = Vec<Vec<Part>>;

fn retyped(run: &[Part], type_id: u32) -> Vec<Part> {
    let retype = |part: &Part| match *part {
        Part::Special { id, .. } => Part::Special { id, type_id },
        Part::First { .. } => Part::First { type_id },
        Part::Second { .. } => Part::Second { type_id },
    };
    run.iter().map(retype).collect()
}

impl Json {
    fn apply(&self, runs: Runs) -> Result<Runs, Fault> {
        let special = |id: u32, type_id: u32| vec![Part::Special { id, type_id }];
        let each = |wrap: &dyn Fn(bool, &[Part]) -> Vec<Part>| {
            runs.iter().enumerate().map(|(at, run)| wrap(at == 0, run)).collect()
        };
        Ok(match self {
            Self::ByteLevel(_) => runs,
            Self::BertProcessing { sep, cls } => each(&|is_first, run| match is_first {
                true => [&special(cls.1, 0), run, &special(sep.1, 0)].concat(),
                false => [run, &special(sep.1, 1)].concat(),
            }),
            Self::RobertaProcessing { sep, cls, .. } => each(&|is_first, run| {
                [special(if is_first { cls.1 } else { sep.1 }, 0), retyped(run, 0), special(sep.1, 0)]
                    .concat()
            }),
            Self::TemplateProcessing { .. } if !matches!(runs.len(), 1 | 2) => {
                return Err("a TemplateProcessing cannot follow one that makes more than two parts".into());
            }
            Self::TemplateProcessing { single, pair, special_tokens } => {
                let lay = |piece: &Piece| match piece {
                    &Piece::Sequence { id, type_id } => runs
                        .get(id as usize)
                        .map(|run| retyped(run, type_id))
                        .ok_or_else(|| "the `single` template refers to $B".to_owned()),
                    Piece::SpecialToken { id, type_id } => match special_tokens.get(id) {
                        Some(token) => Ok(token
                            .ids
                            .iter()
                            .take(MAX_PARTS + 1)
                            .map(|&id| Part::Special { id, type_id: *type_id })
                            .collect()),
                        None => Err(format!(
                            "the template's token {} is not among its special_tokens",
                            quoted(id)
                        )),
                    },
                };
                if runs.len() == 1 { single } else { pair }
                    .iter()
                    .take(MAX_PARTS + 1)
                    .map(lay)
                    .collect::<Result<_, _>>()?
            }
        })
    }

    fn trim(&self) -> Option<Trim> {
        let (trims, add_prefix_space) = match *self {
            Self::ByteLevel(ByteLevel { trim_offsets, add_prefix_space, .. }) => {
                (trim_offsets, add_prefix_space)
            }
            Self::RobertaProcessing { trim_offsets, add_prefix_space, .. } => {
                (trim_offsets.unwrap_or(true), add_prefix_space.unwrap_or(true))
            }
            _ => return None,
        };
        trims.then_some(if add_prefix_space { Trim::KeepPrefixSpace } else { Trim::All })
    }
}

pub(super) fn read(value: Value) -> Result<Template, Fault> {
    let processors: Vec<Json> = flatten(value, "processors", &UNTYPED)?;
    let lay_out = |texts: Vec<Part>| {
        let start: Runs = texts.into_iter().map(|text| vec![text]).collect();
        let within_limit = |runs: Runs| match runs.len().max(runs.iter().map(Vec::len).sum()) {
            ..=MAX_PARTS => Ok(runs),
            _ => Err(format!("the template has more than {MAX_PARTS} parts, which is the limit")),
        };
        processors
            .iter()
            .try_fold(start, |runs, processor| processor.apply(runs).and_then(within_limit))
            .map(|runs| runs.concat())
    };
    let bare = Template::default();
    let mut template = Template::new(lay_out(bare.single)?, lay_out(bare.pair)?);
    template.trim_offsets = processors.iter().filter_map(Json::trim).collect();
    Ok(template)
}

pub(super) fn write(spec: &Spec) -> Vec<Value> {
    let (template, bare) = (&spec.template, Template::default());
    let trim = |trim: &Trim| json!({"type": "ByteLevel", "add_prefix_space": *trim == Trim::KeepPrefixSpace, "trim_offsets": true, "use_regex": true});
    let mut processors: Vec<Value> = template.trim_offsets.iter().map(trim).collect();
    if (&template.single, &template.pair) == (&bare.single, &bare.pair) {
        return processors;
    }

    let (mut special_tokens, mut ids) = (serde_json::Map::new(), BTreeMap::new());
    let mut piece = |part: &Part| match *part {
        Part::First { type_id } => Piece::Sequence { id: Text::A, type_id },
        Part::Second { type_id } => Piece::Sequence { id: Text::B, type_id },
        Part::Special { id, type_id } => {
            let added =
                spec.added_tokens.iter().find(|token| token.id == id).map(|token| token.content.clone());
            let token =
                added.or_else(|| Some(String::from_utf8_lossy(spec.model.vocab().token(id)?).into_owned()));
            // The name is only a key, which must not be one that another id has.
            let name = token
                .filter(|token| *ids.entry(token.clone()).or_insert(id) == id)
                .unwrap_or_else(|| format!("<id {id}>"));
            special_tokens.insert(name.clone(), json!({"id": name, "ids": [id], "tokens": [name]}));
            Piece::SpecialToken { id: name, type_id }
        }
    };
    let [single, pair] =
        [&template.single, &template.pair].map(|parts| parts.iter().map(&mut piece).collect::<Vec<_>>());
    processors.push(json!({"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": special_tokens}));
    processors
}
