//! Where a command saves a tokenizer, and the map between its old ids and its new.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tok::Tokenizer;
use tok::formats::{Format, SaveOptions};
use tok_corpus::OutputFile;

use crate::exit::{Usage, warn};
use crate::files::{self, Use};
use crate::output::json_line;

/// Declares all that saving to `path` may replace, and gives the format that its name asks for.
pub fn declare(path: &Path) -> Result<Format> {
    let endings = ".json, .model, .tiktoken or .tok, or in / for a folder";
    let format =
        Format::for_output(path).ok_or_else(|| Usage(format!("{} must end in {endings}", path.display())))?;
    ensure!(format == Format::Folder || !path.is_dir(), "{} is a folder", path.display());
    for file in tok::formats::files_replaced(path) {
        files::writes(&file, Use::Edit)?;
    }
    Ok(format)
}

/// Saves a tokenizer where that was [declared](declare), and prints the notes on it.
pub fn save(tokenizer: &Tokenizer, path: &Path, force: bool) -> Result<(), tok::formats::Error> {
    for note in tok::formats::save_with(tokenizer, path, &SaveOptions::new().force(force))? {
        warn(&format!("note: {note}"));
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct MapArgs {
    /// Where to write the map between the old ids and the new [default: the output's name, and then .map.json]
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
}

impl MapArgs {
    /// Declares the map of the tokenizer that will be saved to `out`.
    pub fn declare(&self, out: &Path) -> Result<MapFile> {
        let mut usual = match out.file_name() {
            Some(_) => out.components().as_path().as_os_str().to_owned(),
            // A name such as `./` says nothing of the folder's own.
            None => tok_files::destination(out)?.into_os_string(),
        };
        usual.push(".map.json");
        let path = self.map.clone().unwrap_or(usual.into());
        files::writes(&path, Use::Plain)?;
        let reason = "a model's folder has another use for that name";
        ensure!(!tok::formats::is_reserved(&path), Usage(format!("--map {}: {reason}", path.display())));
        // Saving a new folder makes the folders that lead to it. Any other fault is found before anything is saved.
        let is_made_by_saving = !out.exists() && Format::for_output(out) == Some(Format::Folder);
        let file = match OutputFile::create(&path) {
            Err(_) if is_made_by_saving && out.starts_with(tok_files::parent(&path)) => None,
            file => Some(file?),
        };
        Ok(MapFile { path, file })
    }
}

/// The file that says what became of each id, for the rows of a model's embeddings.
pub struct MapFile {
    path: PathBuf,
    file: Option<OutputFile>,
}

#[derive(Serialize)]
struct Map {
    old_to_new: Vec<Option<u32>>,
    new_to_old: Vec<Vec<u32>>,
}

impl MapFile {
    pub fn write(self, old: &Tokenizer, new: &Tokenizer) -> Result<()> {
        let mut map = Map { old_to_new: vec![None; old.vocab_size()], new_to_old: new.old_ids(old)? };
        for (id, old_ids) in (0..).zip(&map.new_to_old) {
            // A new token that the old tokenizer spells with one id, such as the unknown one, comes after that one.
            if let [same] = old_ids[..] {
                map.old_to_new[same as usize].get_or_insert(id);
            }
        }
        let mut bytes = Vec::new();
        json_line(&mut bytes, &map)?;
        let mut file = self.file.map_or_else(|| OutputFile::create(&self.path), Ok)?;
        file.write_all(&bytes).with_context(|| self.path.display().to_string())?;
        file.commit()?;
        warn(&format!("wrote {}: the map between the old ids and the new", self.path.display()));
        Ok(())
    }
}
