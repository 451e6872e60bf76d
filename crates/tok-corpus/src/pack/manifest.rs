//! manifest.json: what a job was asked to do, what it read and what it wrote.

use std::io::Write;
use std::path::Path;
use std::{fmt, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::{Dtype, Encoder, Format, PackOptions};
use crate::{Error, OutputFile};

/// It goes up when a reader of the old format would misread the new.
const VERSION: u32 = 1;

/// Everything but the inputs that decides the shards' bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The version of the format of shards and manifest.
    pub version: u32,
    /// The tokenizer's fingerprint.
    pub fingerprint: String,
    /// One more than its largest id.
    pub vocab_size: u64,
    /// The shards' format.
    pub format: Format,
    /// The type of their ids.
    pub dtype: Dtype,
    /// The id after each document.
    pub eos_id: u32,
    /// The most tokens in a shard of more than one document.
    pub shard_tokens: u64,
    /// Whether a special token's text was plain text.
    pub split_special_tokens: bool,
    /// The JSON key or Parquet column that held the text.
    pub field: String,
    /// The encoding of inputs that had no byte-order mark.
    pub encoding: String,
    /// Whether invalid bytes became U+FFFD.
    pub lossy: bool,
}

impl Settings {
    pub(super) fn new(encoder: &impl Encoder, options: &PackOptions) -> Result<Self, String> {
        let &PackOptions { format, shard_tokens, split_special_tokens, ref input, .. } = options;
        let vocab_size = encoder.vocab_size() as u64;
        let eos_id = options.eos_id.or(encoder.eos_id());
        let eos_id = eos_id.ok_or("the tokenizer has no end token: choose one with `eos_id`")?;
        if u64::from(eos_id) >= vocab_size {
            return Err(format!(
                "the end id {eos_id} is not in the vocabulary, whose ids are below {vocab_size}"
            ));
        }
        if shard_tokens == 0 {
            return Err("a shard must have room for at least 1 token".into());
        }
        let dtype = match format {
            _ if vocab_size <= 1 << 16 => Dtype::Uint16,
            Format::Npy => Dtype::Uint32,
            Format::Megatron if vocab_size <= 1 << 31 => Dtype::Int32,
            Format::Megatron => {
                return Err(format!("Megatron's files can't hold {vocab_size} different ids"));
            }
        };
        Ok(Self {
            version: VERSION,
            fingerprint: encoder.fingerprint(),
            vocab_size,
            format,
            dtype,
            eos_id,
            shard_tokens,
            split_special_tokens,
            field: input.field.clone(),
            encoding: input.encoding.name().to_owned(),
            lossy: input.lossy,
        })
    }

    /// How an earlier job's settings differ from those of `now`, as the end of "it holds …".
    pub(super) fn difference(&self, now: &Self) -> Option<String> {
        if self.fingerprint != now.fingerprint {
            let (then, now) = (&self.fingerprint, &now.fingerprint);
            return Some(format!(
                "shards from another tokenizer (its fingerprint is {then}, and this one's {now})"
            ));
        }
        let (then, now) = (serde_json::json!(self), serde_json::json!(now));
        // The type only follows from the format, which is the option to name.
        let (key, value) =
            then.as_object()?.iter().find(|&(key, value)| key != "dtype" && now[key] != *value)?;
        Some(format!("shards made with {key} = {value}, which is now {}", now[key]))
    }
}

/// How much was packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// The documents in the shards.
    pub documents: u64,
    /// Their tokens, with the end id after each.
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
    /// What one document was: `text`, `lines`, `jsonl` or `parquet`.
    pub layout: String,
    /// Its length on the disk. A stream has none.
    pub bytes: Option<u64>,
    /// The CRC-32 of those bytes.
    pub crc32: Option<u32>,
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
    /// Their tokens, with the end id after each.
    pub tokens: u64,
    /// The file of ids.
    pub data: ShardFile,
    /// The file that says where each document starts.
    pub index: ShardFile,
}

/// One file of a shard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardFile {
    /// Its name in the job's folder.
    pub name: String,
    /// Its length.
    pub bytes: u64,
    /// Its CRC-32, as zlib and gzip work it out.
    pub crc32: u32,
}

/// A finished job. It displays as the text of manifest.json, which is written last.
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
        settings.or(count).or_else(|| self.inputs.iter().zip(&now.inputs).find_map(content))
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
