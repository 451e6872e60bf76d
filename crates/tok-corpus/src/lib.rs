//! Reads documents from files as people save them, and [packs](pack) them into shards of token ids.
//!
//! A [`Reader`] unpacks gzip and zstd, obeys a byte-order mark, and cuts its input into [`Block`]s of whole
//! lines. That is cheap. Checking and parsing happen in [`Block::documents`], which can run on any thread.
//!
//! ```
//! use tok_corpus::{Options, Reader};
//!
//! let file = "\u{FEFF}{\"text\": \"one\"}\r\n\r\n{\"id\": 2, \"text\": \"two\"}";
//! let reader = Reader::new("notes.jsonl", file.as_bytes(), &Options::default())?;
//! let documents: Vec<String> = reader.documents().collect::<Result<_, _>>()?;
//! assert_eq!(documents, ["one", "two"]);
//! # Ok::<(), tok_corpus::Error>(())
//! ```
//!
//! Memory is bounded by [`Options::max_line_bytes`] and [`Options::max_text_bytes`]. The feature `parquet` adds
//! Parquet and Arrow files.

#![deny(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod ahead;
mod block;
mod csv;
mod decode;
mod encoding;
mod error;
mod folder;
mod given;
mod gzip;
mod head;
mod input;
mod json;
mod lengths;
mod options;
mod output;
pub mod pack;
mod reader;
mod small_file;
#[cfg_attr(not(feature = "parquet"), path = "table_absent.rs")]
mod table;
mod text_reader;

pub use block::{Block, Document};
pub use encoding::Encoding;
pub use error::{Error, Fault};
pub use folder::Listing;
pub use input::read_in_turn;
pub use json::json_field;
pub use lengths::Lengths;
pub use options::{Layout, Options};
pub use output::OutputFile;
pub use reader::Reader;
pub use small_file::read_small_file;
