//! From files of documents to shards of token ids, with a manifest.
//!
//! Documents keep their order unless they are shuffled, and the bytes are the same at any thread count. A shard takes its name only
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
//!     fn encode(&self, text: &str, _: Option<&[u32]>, ids: &mut Vec<u32>) -> Result<(), String> {
//!         Ok(ids.extend(text.bytes().map(u32::from)))
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let input = Input::stream("notes.jsonl", &b"{\"text\": \"one\"}\n{\"text\": \"three\"}"[..]);
//! let manifest = Packer::new(Bytes, PackOptions::default())?.pack([input], out, &mut pack::unwatched)?;
//! assert_eq!((manifest.total.documents, manifest.total.tokens), (2, 10));
//! assert!(out.join("00000.tokens.npy").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checksum;
mod distributed;
mod earlier;
mod encode;
mod folder;
mod format;
mod inputs;
mod job;
mod journal;
mod manifest;
mod mapped;
mod options;
mod packer;
mod progress;
mod settings;
mod shard;
mod shards;
mod shuffle;
mod start;
mod writer;

use self::format::Dtype;
pub use self::format::Format;
use self::manifest::ShardFile;
pub use self::manifest::{Counts, InputEntry, Manifest, Shard};
pub use self::options::{Encoder, PackOptions};
pub use self::packer::Packer;
pub use self::progress::{Monitor, Phase, Progress, unwatched};
pub use self::settings::Settings;
pub use self::shards::{Shards, Windows};
pub use crate::input::Input;
