//! From files of documents to shards of token ids, with a manifest.
//!
//! Documents keep their order, and the bytes are the same at any thread count. A shard takes its name only
//! when it is whole, and a job that was stopped goes on from its last shard when it is run again. The work runs
//! on rayon's current thread pool.
//!
//! ```
//! use tok_corpus::pack::{self, Encoder, Input, PackOptions, Packer};
//!
//! /// Each byte is a token. For a real tokenizer, call `tok::packer`.
//! struct Bytes;
//!
//! impl Encoder for Bytes {
//!     fn fingerprint(&self) -> String { "bytes".into() }
//!     fn vocab_size(&self) -> usize { 257 }
//!     fn eos_id(&self) -> Option<u32> { Some(256) }
//!     fn encode(&self, text: &str, _: bool, ids: &mut Vec<u32>) -> Result<(), String> {
//!         Ok(ids.extend(text.bytes().map(u32::from)))
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let input = Input::stream("notes.jsonl", &b"{\"text\": \"one\"}\n{\"text\": \"three\"}"[..]);
//! let manifest = Packer::new(Bytes, PackOptions::default())?.pack([input], out, &mut pack::unwatched)?;
//! assert_eq!((manifest.total.documents, manifest.total.tokens), (2, 10));
//! assert_eq!(manifest.shards[0].data.name, "00000.tokens.npy");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checksum;
mod encode;
mod folder;
mod inputs;
mod job;
mod journal;
mod manifest;
mod parts;
mod shard;
mod writer;

use std::ops::ControlFlow;
use std::path::Path;

use self::folder::Folder;
pub use self::inputs::Input;
pub use self::manifest::{Counts, Dtype, Format, InputEntry, Manifest, Settings, Shard, ShardFile};
use crate::{Error, Options};

/// A tokenizer, as far as packing needs one.
pub trait Encoder: Send + Sync {
    /// A text that differs between any two encoders that give different ids.
    fn fingerprint(&self) -> String;

    /// One more than the largest id.
    fn vocab_size(&self) -> usize;

    /// The id that usually ends a document, if there is one.
    fn eos_id(&self) -> Option<u32>;

    /// Appends the ids of one document, with no template. An error makes it a bad record.
    fn encode(&self, text: &str, split_special_tokens: bool, ids: &mut Vec<u32>) -> Result<(), String>;
}

/// The settings of a [`Packer`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackOptions {
    /// The files to write: numpy's by default.
    pub format: Format,
    /// The most tokens in a shard: 100 million by default. A longer document gets a shard to itself.
    pub shard_tokens: u64,
    /// The id after each document. The default, `None`, is the tokenizer's end token.
    pub eos_id: Option<u32>,
    /// Whether a special token's text in a document is plain text, as it is by default.
    pub split_special_tokens: bool,
    /// Whether to count a bad record and go on, instead of stopping.
    pub skip_bad_lines: bool,
    /// How to read the inputs. With no layout, a `.json` file is taken for JSON Lines too, since corpora are
    /// often named so.
    pub input: Options,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self {
            format: Format::Npy,
            shard_tokens: 100_000_000,
            eos_id: None,
            split_special_tokens: true,
            skip_bad_lines: false,
            input: Options::default(),
        }
    }
}

/// What a job is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Waiting for an earlier attempt at the same part to end.
    Waiting,
    /// Taking the checksums of the inputs, or of an earlier run's shards.
    Checking,
    /// Finding the place where an earlier run stopped.
    Resuming,
    /// Encoding and writing.
    Packing,
}

/// How far a job is, in the bytes that its files have on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is under way.
    pub phase: Phase,
    /// How much of it is done.
    pub done: u64,
    /// How much there is, unless an input is a stream.
    pub total: Option<u64>,
}

/// Hears of progress every few megabytes, on the calling thread. `Break` ends the job with [`Error::Cancelled`].
pub type Monitor<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The [`Monitor`] that does nothing.
pub fn unwatched(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn tell(monitor: Monitor<'_>, phase: Phase, done: u64, total: Option<u64>) -> Result<(), Error> {
    monitor(Progress { phase, done, total }).continue_value().ok_or(Error::Cancelled)
}

/// An encoder with its options, ready for any number of jobs.
pub struct Packer {
    encoder: Box<dyn Encoder>,
    options: PackOptions,
    settings: Settings,
}

impl Packer {
    /// Checks the options against the encoder.
    pub fn new(encoder: impl Encoder + 'static, options: PackOptions) -> Result<Self, Error> {
        let settings = Settings::new(&encoder, &options).map_err(Error::Options)?;
        Ok(Self { encoder: Box::new(encoder), options, settings })
    }

    /// Packs `inputs` into the folder `out`, which is made if need be, or finishes an earlier run's work there.
    ///
    /// If that run had another tokenizer, other options or other inputs, the error is [`Error::Occupied`].
    /// Inputs are compared by their content, so they may have been moved or copied.
    pub fn pack(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input>>,
        out: impl AsRef<Path>,
        monitor: Monitor<'_>,
    ) -> Result<Manifest, Error> {
        let folder = Folder::whole(out.as_ref());
        if folder.plan().exists() {
            return Err(folder.holds("a job that was run in parts"));
        }
        job::run(self, inputs.into_iter().map(Into::into).collect(), &folder, monitor)
    }
}

impl std::fmt::Debug for Packer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Packer").field("settings", &self.settings).finish_non_exhaustive()
    }
}
