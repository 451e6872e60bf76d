//! What a folder holds that no stage needs, but that must be there again when its tokenizer is saved.

use std::path::Path;

use tok_pipeline::spec::Carried;

use super::choice::{Basis, Choice};
use super::classes::Stages;
use super::config::Config;
use super::names;
use crate::error::Error;
use crate::text;

/// The class that takes a tokenizer.json as it is, under the name that transformers 4 and 5 both know.
pub(super) const GENERIC_CLASS: &str = "PreTrainedTokenizerFast";

pub(super) fn read(folder: &Path, choice: &Choice, config: &Config) -> Result<Carried, Error> {
    let mut carried = Carried::default();
    carried.class = class_name(choice);
    carried.config = config.text.clone();
    let io = |error| Error::Io { path: folder.to_owned(), error };
    for entry in std::fs::read_dir(folder).map_err(io)? {
        let entry = entry.map_err(io)?;
        if let Some(name) = entry.file_name().to_str().filter(|name| names::is_companion(name)) {
            let content = text::decode(&text::read_file(&entry.path())?).map(String::from);
            let content = content.map_err(|reason| Error::Invalid { path: entry.path(), reason })?;
            carried.companions.insert(name.to_owned(), content);
        }
    }
    Ok(carried)
}

/// The name under which transformers makes the same choice with no model beside the tokenizer.
pub(super) fn class_name(choice: &Choice) -> String {
    let is_generic = choice.class.stages == Stages::Generic || choice.basis != Basis::Stated;
    if is_generic { GENERIC_CLASS.to_owned() } else { choice.name.clone() }
}
