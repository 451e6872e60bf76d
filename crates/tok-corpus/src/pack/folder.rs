//! The names of the files in a job's folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::Format;
use crate::Error;

const PARTS: &str = ".parts";

/// The folder as one job sees it. A part shares it with the other parts.
#[derive(Clone)]
pub(super) struct Folder {
    pub path: PathBuf,
    pub part: Option<usize>,
}

/// Those of the data and of the index.
fn endings(format: Format) -> [&'static str; 2] {
    match format {
        Format::Npy => ["tokens.npy", "boundaries.npy"],
        Format::Megatron => ["bin", "idx"],
    }
}

impl Folder {
    pub fn whole(path: &Path) -> Self {
        Self { path: path.to_owned(), part: None }
    }

    pub fn part(path: &Path, part: usize) -> Self {
        Self { path: path.to_owned(), part: Some(part) }
    }

    pub fn manifest(&self) -> PathBuf {
        match self.part {
            Some(part) => self.parts().join(format!("{part:05}.json")),
            None => self.path.join("manifest.json"),
        }
    }

    /// Where the journal and unfinished files are, until the job is done.
    pub fn work(&self) -> PathBuf {
        match self.part {
            Some(part) => self.parts().join(format!("{part:05}")),
            None => self.path.join(".progress"),
        }
    }

    pub fn parts(&self) -> PathBuf {
        self.path.join(PARTS)
    }

    /// Where a job that shuffles keeps its shards in the inputs' order, until it is done.
    pub fn unshuffled(&self) -> Self {
        Self::whole(&self.path.join(".unshuffled"))
    }

    /// What all parts of a job must agree on.
    pub fn plan(&self) -> PathBuf {
        self.parts().join("plan.json")
    }

    /// The names of a shard's data and index.
    pub fn shard(&self, format: Format, number: usize) -> [String; 2] {
        let part = self.part.map(|part| format!("{part:05}-")).unwrap_or_default();
        endings(format).map(|ending| format!("{part}{number:05}.{ending}"))
    }

    /// The name of some shard file that this job might have written.
    pub fn any_shard(&self) -> Result<Option<String>, Error> {
        let formats = [Format::Npy, Format::Megatron].into_iter();
        if self.part.is_some() {
            // If each part listed the folder, the time would grow with the square of their number.
            return Ok(formats
                .flat_map(|format| self.shard(format, 0))
                .find(|name| self.path.join(name).exists()));
        }
        let is_shard = |name: &String| {
            name.split_once('.').is_some_and(|(stem, ending)| {
                let is_number =
                    stem.len() >= 5 && stem.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                is_number && formats.clone().flat_map(endings).any(|known| known == ending)
            })
        };
        let entries = fs::read_dir(&self.path).map_err(|error| Error::io(self.path.display(), error))?;
        Ok(entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).find(is_shard))
    }

    /// Makes new names outlast a power cut, on systems where a folder can be synced.
    pub fn sync(&self) {
        let _ = File::open(&self.path).and_then(|folder| folder.sync_all());
    }

    /// The refusal to touch a folder that holds `what`.
    pub fn holds(&self, what: &str) -> Error {
        self.occupied(format!("it holds {what}. Choose another folder, or delete this one to start over"))
    }

    pub fn occupied(&self, reason: String) -> Error {
        Error::Occupied(format!("cannot pack into {}: {reason}", self.path.display()))
    }
}
