//! The rest of a model's folder.

use std::collections::BTreeMap;

/// What a model's folder held that no stage needs. It travels with the tokenizer, so that saving loses none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Carried {
    /// The class of transformers that loads the tokenizer.
    pub class: String,
    /// The text of tokenizer_config.json.
    pub config: Option<String>,
    /// The text of files such as preprocessor_config.json, by name.
    pub companions: BTreeMap<String, String>,
}
