//! The file that says what became of each id, for the rows of a model's embeddings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use tok::Tokenizer;

use crate::exit::warn;
use crate::output::{Output, json_line};

#[derive(clap::Args)]
pub struct MapArgs {
    /// Where to write the map between the old ids and the new [default: the output's name, and then .map.json]
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

#[derive(Serialize)]
struct Map {
    old_to_new: Vec<Option<u32>>,
    new_to_old: Vec<Vec<u32>>,
}

impl MapArgs {
    pub fn is_given(&self) -> bool {
        self.map.is_some()
    }

    /// `out` is where `new` has been saved.
    pub fn write(&self, old: &Tokenizer, new: &Tokenizer, out: &Path) -> Result<()> {
        let mut map = Map { old_to_new: vec![None; old.vocab_size()], new_to_old: new.old_ids(old)? };
        for (id, old_ids) in (0..).zip(&map.new_to_old) {
            // A new token that the old tokenizer spells with one id, such as the unknown one, comes after that one.
            if let [same] = old_ids[..] {
                map.old_to_new[same as usize].get_or_insert(id);
            }
        }
        let mut usual = out.components().as_path().as_os_str().to_owned();
        usual.push(".map.json");
        let (path, mut bytes) = (self.map.clone().unwrap_or(usual.into()), Vec::new());
        json_line(&mut bytes, &map)?;
        let mut file = Output::json_file(&path)?;
        file.print(&bytes).and_then(|()| file.finish())?;
        warn(&format!("wrote {}: the map between the old ids and the new", path.display()));
        Ok(())
    }
}
