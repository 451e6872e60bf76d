#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod budget;
mod chat;
mod dialogue;
mod encoded;
mod error;
mod guard;
mod mask;
mod options;
mod python;
mod template;
mod trust;

pub use chat::Chat;
pub use dialogue::Dialogue;
pub use encoded::{Encoded, Window, pad};
pub use error::Error;
pub use options::ChatOptions;

/// The longest rendering.
const MAX_BYTES: usize = 256 << 20;
