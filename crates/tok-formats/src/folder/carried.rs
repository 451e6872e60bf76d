//! What a folder holds that no stage needs, but that must be there again when its tokenizer is saved.

use tok_pipeline::spec::Carried;

use super::choice::{Basis, Choice};
use super::classes::Stages;
use super::config::Config;
use super::names;
use crate::error::{Error, InFile};
use crate::place::Place;
use crate::text;

/// The class that takes a tokenizer.json as it is, under the name that transformers 4 and 5 both know.
pub(super) const GENERIC_CLASS: &str = "PreTrainedTokenizerFast";

pub(super) fn read(folder: Place<'_>, choice: &Choice, config: &Config) -> Result<Carried, Error> {
    let mut carried = Carried::default();
    carried.class = class_name(choice);
    carried.config = config.text.clone();
    for path in folder.list("")? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if names::is_companion(&name) {
            let content = text::decode(&folder.read(&path)?).in_file(&path)?.into_owned();
            carried.companions.insert(name.into_owned(), content);
        }
    }
    Ok(carried)
}

/// The name under which transformers makes the same choice with no model beside the tokenizer.
pub(super) fn class_name(choice: &Choice) -> String {
    let is_generic = choice.class.stages == Stages::Generic || choice.basis != Basis::Stated;
    if is_generic { GENERIC_CLASS.to_owned() } else { choice.name.clone() }
}
