#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod arrays;
#[cfg(feature = "builtin")]
mod builtin;
mod check;
mod config;
mod convert;
mod detect;
mod error;
mod folder;
#[cfg(feature = "hub")]
pub mod hub;
mod json;
mod known;
mod load;
mod native;
mod ranks;
mod save;
mod sentencepiece;
mod tekken;
mod text;
mod vocab_files;

pub use detect::Format;
pub use error::Error;
pub use load::{LoadOptions, Loaded, from_bytes, load, load_with};
pub use native::fingerprint;
pub use save::{SaveOptions, save, save_with, to_bytes};
use tok_pipeline::spec::{Merge, Vocab};
