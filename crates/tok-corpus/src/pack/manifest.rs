//! manifest.json: what a job was asked to do, what it read and what it wrote.

use std::io::Write;
use std::path::Path;
use std::{fmt, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::settings::{LIMITS, Settings, VERSION};
use crate::{Error, OutputFile};

/// How much was packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// The documents in the shards.
    pub documents: u64,
    /// Their tokens, with the ids around each.
    pub tokens: u64,
    /// The bad records that were left out.
    pub skipped: u64,
}

/// One input of a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputEntry {
    /// Its path as it was given, or a stream's name.
    pub path: String,
    /// What one document was: `text`, `lines`, `jsonl`, `csv`, `tsv`, `plain-tsv`, `parquet` or `arrow`.
    pub(super) layout: String,
    /// Its length on the disk. A stream has none.
    pub(super) bytes: Option<u64>,
    /// The CRC-32 of those bytes.
    pub(super) crc32: Option<u32>,
    /// What came of it.
    #[serde(flatten)]
    pub counts: Counts,
    /// The line of its first bad record, and the fault.
    pub first_skipped: Option<String>,
}

/// Whole documents, one after another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shard {
    /// How many there are.
    pub documents: u64,
    /// Their tokens, with the ids around each.
    pub tokens: u64,
    /// The file of ids.
    pub(super) data: ShardFile,
    /// The file that says where each document starts.
    pub(super) index: ShardFile,
}

/// One file of a shard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ShardFile {
    /// Its name in the job's folder.
    pub(super) name: String,
    /// Its length.
    pub(super) bytes: u64,
    /// Its CRC-32, as zlib and gzip work it out.
    pub(super) crc32: u32,
}

/// A finished job. It displays as the text of manifest.json, which is written last, and has more
/// than the public fields do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The tokenizer and the options.
    #[serde(flatten)]
    pub settings: Settings,
    /// The sums over all inputs.
    #[serde(flatten)]
    pub total: Counts,
    /// The inputs, in order.
    pub inputs: Vec<InputEntry>,
    /// The shards, in order.
    pub shards: Vec<Shard>,
}

impl Manifest {
    /// Reads the manifest.json in a job's folder.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if it can't be read, and [`Error::Unreadable`] if it is not a manifest, or has a later version.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self, Error> {
        read_json(&Folder::whole(folder.as_ref()).manifest())
    }

    pub(super) fn new(settings: Settings, inputs: Vec<InputEntry>, shards: Vec<Shard>) -> Self {
        let sum = |count: fn(&Counts) -> u64| inputs.iter().map(|input| count(&input.counts)).sum();
        let total = Counts {
            documents: sum(|counts| counts.documents),
            tokens: sum(|counts| counts.tokens),
            skipped: sum(|counts| counts.skipped),
        };
        Self { settings, total, inputs, shards }
    }

    /// How this earlier job differs from one with no work done yet, as the end of "it holds …".
    pub(super) fn difference(&self, now: &Self) -> Option<String> {
        let count = (self.inputs.len() != now.inputs.len()).then(|| {
            format!("shards from {} inputs, where there are now {}", self.inputs.len(), now.inputs.len())
        });
        let content = |(then, now): (&InputEntry, &InputEntry)| {
            let path = &now.path;
            Some(if then.crc32.is_none() || now.crc32.is_none() {
                "shards of an earlier run, and a job that reads a stream can't be resumed".to_owned()
            } else if (then.bytes, then.crc32) != (now.bytes, now.crc32) {
                match then.path == *path {
                    true => format!("shards from {path}, which has changed since"),
                    false => format!("shards from {}, where the input is now {path}", then.path),
                }
            } else if then.layout != now.layout {
                format!("shards from {path} read as {}, and not as {}", then.layout, now.layout)
            } else {
                return None;
            })
        };
        let settings = self.settings.difference(&now.settings);
        let inputs = count.or_else(|| self.inputs.iter().zip(&now.inputs).find_map(content));
        settings.or(inputs).or_else(|| self.difference_in_limits(&now.settings))
    }

    /// A limit may go up as long as nothing was skipped, so that a job can go on past the line that stopped it.
    fn difference_in_limits(&self, now: &Settings) -> Option<String> {
        let mut limits = LIMITS.into_iter().zip(self.settings.limits()).zip(now.limits());
        limits.find_map(|((key, then), now)| {
            let (then, now) = (then.or_else(|| self.quoted_limit(key))?, now?);
            let matters = now < then || now > then && self.total.skipped > 0;
            matters.then(|| format!("shards made with {key} = {then}, which is now {now}"))
        })
    }

    /// The first release left a limit only in the messages about what was over it.
    fn quoted_limit(&self, key: &str) -> Option<u64> {
        let of_kind =
            self.inputs.iter().filter(|input| (input.layout == "text") == (key == "max_text_bytes"));
        of_kind.filter_map(|input| input.first_skipped.as_ref()).find_map(|fault| {
            fault.split_once("is longer than the limit of ")?.1.split(' ').next()?.parse().ok()
        })
    }

    /// Refuses a job that had records, and packed none of them.
    pub(super) fn check_not_all_skipped(&self) -> Result<(), Error> {
        let fault = |input: &InputEntry| Some(format!("{}: {}", input.path, input.first_skipped.as_ref()?));
        match self.inputs.iter().find_map(fault).filter(|_| self.total.documents == 0) {
            Some(first) => Err(Error::AllSkipped(format!(
                "nothing was packed, since every record was skipped ({} in all); the first: {first}",
                self.total.skipped
            ))),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string_pretty(self).map_err(|_| fmt::Error)?)
    }
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let bytes = fs::read(path).map_err(|error| Error::io(path.display(), error))?;
    let foreign = |error| Error::unreadable(path.display(), format!("this is not from a pack job: {error}"));
    match serde_json::from_slice(&bytes).map_err(foreign)? {
        Versioned { version: VERSION } => serde_json::from_slice(&bytes).map_err(foreign),
        Versioned { version } => {
            let reason = format!("it has version {version}, and this release knows only {VERSION}");
            Err(Error::unreadable(path.display(), reason))
        }
    }
}

/// Writes a file by way of the folder `work`, so that a kill leaves nothing beside `path`.
pub(super) fn write_json(value: &impl Serialize, path: &Path, work: &Path) -> Result<(), Error> {
    let draft = work.join("draft");
    let mut file = OutputFile::create(&draft)?;
    let written = serde_json::to_writer_pretty(&mut file, value).map_err(Into::into);
    written.and_then(|()| writeln!(file)).map_err(|error| Error::io(path.display(), error))?;
    file.commit()?;
    fs::rename(draft, path).map_err(|error| Error::io(path.display(), error))
}
