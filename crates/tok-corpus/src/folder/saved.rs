//! The folders of datasets' `save_to_disk`, which list their own files.
//!
//! Such a folder may hold other Arrow files too: what `map` has cached there, and the shards of an earlier save.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// A `Dataset`'s state.json.
#[derive(Deserialize)]
struct State {
    #[serde(rename = "_data_files")]
    data_files: Vec<DataFile>,
}

#[derive(Deserialize)]
struct DataFile {
    filename: String,
}

/// A `DatasetDict`'s dataset_dict.json. Each split is a folder beside it.
#[derive(Deserialize)]
struct Splits {
    splits: Vec<String>,
}

/// The files that `load_from_disk` reads, in its order, or `None` if `save_to_disk` didn't write this folder.
pub(super) fn files_of(folder: &Path) -> Result<Option<Vec<PathBuf>>, Error> {
    let Some(Splits { splits }) = read(&folder.join("dataset_dict.json")) else { return shards_of(folder) };
    let mut files = Vec::new();
    for split in splits {
        let folder = folder.join(split);
        let missing =
            || Error::unreadable(folder.display(), "this split has no state.json that lists its files");
        files.extend(shards_of(&folder)?.ok_or_else(missing)?);
    }
    Ok(Some(files))
}

fn shards_of(folder: &Path) -> Result<Option<Vec<PathBuf>>, Error> {
    let Some(State { data_files }) = read(&folder.join("state.json")) else { return Ok(None) };
    let files: Vec<PathBuf> = data_files.iter().map(|file| folder.join(&file.filename)).collect();
    match files.iter().find(|file| !file.exists()) {
        Some(file) => Err(Error::unreadable(file.display(), "state.json lists this file, and it is missing")),
        None => Ok(Some(files)),
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
