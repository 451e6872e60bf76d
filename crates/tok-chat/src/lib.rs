#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod bridge;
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
mod parser;
mod parsing;
mod probes;
mod prompt;
mod renderer;
mod repairs;
mod reply;
mod request;
mod rollout;
mod spellings;
mod tags;
mod template;
mod tools;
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
pub use parser::Parser;
pub use prompt::{Prompt, PromptOptions};
pub use reply::{Call, Delta, Problem, Reply, Shape};
pub use request::Request;
pub use rollout::Rollout;
pub use tools::Tools;
pub use warning::{Tally, Warning};
