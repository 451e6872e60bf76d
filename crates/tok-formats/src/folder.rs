//! Finds the tokenizer in a model's folder, and the other half of a format that is two files.

pub(crate) mod names;

use std::path::Path;

use crate::config;
use crate::error::Error;
use crate::file::{self, only_file};
use crate::parsed::Parsed;

pub(crate) fn read(folder: &Path, pattern: Option<&str>) -> Result<Parsed, Error> {
    let usual = names::MAIN.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let main =
        usual.or_else(|| only_file(folder, &["tok", "model", "spm", "tiktoken"])).ok_or_else(|| {
            Error::NotFound {
                name: folder.display().to_string(),
                reason: format!("the folder has none of {}", names::MAIN.join(", ")),
            }
        })?;
    let mut read = file::read(&main, pattern)?;
    config::apply(folder, &mut read)?;
    Ok(read)
}
