//! Picks a folder's tokenizer class, as AutoTokenizer does.

use serde_json::Value;
use tok_pipeline::spec::{Model, Splitter};

use super::classes::{CLASSES, Class, MISTRAL, MISTRAL_TYPES, Stages};
use super::config::Config;
use crate::error::Error;
use crate::format::Format;
use crate::parsed::Parsed;

pub(super) struct Choice {
    pub(super) class: &'static Class,
    pub(super) name: String,
    /// What in the folder says so.
    pub(super) source: String,
    pub(super) basis: Basis,
    /// The class in the folder's own code, if AutoTokenizer can't do without it.
    pub(super) own_code: Option<String>,
    /// Whether the folder's model is one of Mistral's, or it doesn't say.
    pub(super) may_be_mistral: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// The folder names the class or a model type.
    Stated,
    /// The folder names a class that isn't in the table.
    Unknown,
    /// The folder names neither, so the vocabulary has to tell.
    Guessed,
}

pub(super) fn by_name(name: &str) -> Option<&'static Class> {
    let name = name.trim_end_matches("Fast").trim_end_matches("Tokenizer");
    CLASSES.iter().find(|class| class.names.split(' ').any(|known| known == name))
}

/// The class that a model type implies, and whether it overrules a named one.
fn by_model_type(model_type: &str) -> Option<(&'static Class, bool)> {
    CLASSES.iter().find_map(|class| {
        let known =
            class.model_types.split_whitespace().find(|known| known.trim_end_matches('!') == model_type)?;
        Some((class, known.ends_with('!')))
    })
}

/// The tokenizer's class in `auto_map`, which may as well name only a processor's.
fn tokenizer_code(config: &Config) -> Result<Option<String>, Error> {
    let map = config.get::<Value>("auto_map")?.unwrap_or_default();
    // The oldest form is the list alone: a slow class and a fast one.
    let classes = if map.is_array() { &map } else { &map["AutoTokenizer"] };
    Ok([&classes[1], &classes[0], classes].into_iter().find_map(Value::as_str).map(String::from))
}

impl Choice {
    fn of(class: &'static Class, source: String, basis: Basis) -> Self {
        let first = class.names.split(' ').next().unwrap_or_default();
        let name = match class.stages {
            Stages::Generic => first.into(),
            Stages::Code => "the model's tokenizer class".into(),
            _ => format!("{first}Tokenizer"),
        };
        Self { class, name, source, basis, own_code: None, may_be_mistral: false }
    }

    pub(super) fn stated(config: &Config, model: &Config) -> Result<Self, Error> {
        let mut named = None;
        for file in [model, config] {
            named = file.get::<String>("tokenizer_class")?.map(|name| (name, file.name)).or(named);
        }
        let mut model_type = model.get::<String>("model_type")?;
        if model_type.as_deref() == Some("encoder-decoder") {
            model_type =
                model.get::<Value>("encoder")?.and_then(|it| Some(it.get("model_type")?.as_str()?.into()));
        }
        let implied = model_type.as_deref().and_then(by_model_type);
        let own_code = tokenizer_code(config)?;
        // A model that brings its own tokenizer is taken at its word.
        let overrules = implied.is_some_and(|(_, overrules)| overrules) && own_code.is_none();
        let names_known_class =
            config.get::<String>("tokenizer_class")?.is_some_and(|it| by_name(&it).is_some());
        let own_code = own_code.filter(|_| implied.is_none() && !names_known_class);
        let may_be_mistral =
            model_type.as_ref().is_none_or(|name| MISTRAL_TYPES.split(' ').any(|it| it == name));

        let choice = match (named.filter(|_| !overrules), model_type) {
            (Some((name, file)), _) => {
                let (class, basis) =
                    by_name(&name).map_or((&CLASSES[0], Basis::Unknown), |it| (it, Basis::Stated));
                Self { name, ..Self::of(class, file.into(), basis) }
            }
            (None, Some(model_type)) => {
                let class = implied.map_or(&CLASSES[0], |(class, _)| class);
                Self::of(class, format!("model_type {model_type} in {}", model.name), Basis::Stated)
            }
            (None, None) => Self::of(&CLASSES[0], "the default".into(), Basis::Guessed),
        };
        Ok(Self { own_code, may_be_mistral, ..choice })
    }

    /// The choice in the light of what the tokenizer's file turned out to be.
    pub(super) fn seeing(self, Parsed { spec, format, .. }: &Parsed, file: &str) -> Self {
        let is_byte_level = spec.splitters.iter().any(|it| matches!(it, Splitter::ByteLevel { .. }));
        let starts_as_roberta = || {
            (0..)
                .zip(["<s>", "<pad>", "</s>", "<unk>"])
                .all(|(id, token)| spec.model.vocab().id(token) == Some(id))
        };
        let source = format!("the content of {file}");
        let name = match (self.basis, format, self.class.stages) {
            (_, Format::Tekken, _) => return Self::of(&MISTRAL, source, Basis::Stated),
            (Basis::Guessed, Format::VocabTxt, _) => "Bert",
            (Basis::Guessed, Format::VocabMerges, _) if starts_as_roberta() => "Roberta",
            (Basis::Guessed, Format::VocabMerges, _) => "GPT2",
            (Basis::Guessed, Format::Marian, _) => "Marian",
            // The class can't be that of this file.
            (_, Format::Json, Stages::Llama) if is_byte_level => "TokenizersBackend",
            (_, Format::Json, Stages::Bert) if !matches!(spec.model, Model::WordPiece { .. }) => {
                "TokenizersBackend"
            }
            _ => return self,
        };
        Self::of(by_name(name).unwrap_or(self.class), source, self.basis)
    }

    /// The source of a default.
    pub(super) fn as_default(&self) -> String {
        format!("the default of {}", self.name)
    }
}
