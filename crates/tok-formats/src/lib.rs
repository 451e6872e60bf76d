#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod arrays;
#[cfg(feature = "builtin")]
pub mod builtin;
mod bytes;
#[cfg(feature = "save")]
mod check;
mod convert;
mod detect;
mod error;
mod file;
mod folder;
mod format;
mod gguf;
#[cfg(feature = "hub")]
pub mod hub;
mod json;
mod known;
mod load;
mod native;
mod parsed;
mod place;
mod ranks;
#[cfg(feature = "save")]
mod save;
mod sentencepiece;
mod tekken;
mod text;
mod vocab_files;

pub use bytes::to_bytes;
pub use error::Error;
pub use folder::Setting;
#[cfg(feature = "save")]
pub use folder::is_reserved;
pub use format::Format;
pub use load::{LoadOptions, Loaded, from_bytes, from_files, load, load_with};
pub use native::fingerprint;
#[cfg(feature = "save")]
pub use save::{SaveOptions, files_replaced, save, save_with};
use tok_pipeline::spec::{Merge, Vocab};
