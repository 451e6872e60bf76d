#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod chat;
mod conventions;
mod dialogue;
mod encoded;
mod error;
mod json;
mod losses;
mod markup;
mod mask;
mod media;
mod message;
mod options;
mod packed;
mod probes;
mod renderer;
mod repairs;
mod spellings;
mod tags;
mod template;
mod trust;
mod turns;
mod view;
mod warning;

pub use chat::{Chat, Marked};
pub use dialogue::Dialogue;
pub use encoded::{Encoded, Window, pad};
pub use error::Error;
pub use media::Media;
pub use options::ChatOptions;
pub use packed::{PackedWindow, pack};
pub use warning::{Tally, Warning};
