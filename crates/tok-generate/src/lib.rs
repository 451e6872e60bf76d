#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod error;
mod generator;
mod job;
mod json;
mod logprobs;
#[cfg(feature = "models")]
mod models;
mod options;
#[cfg(feature = "models")]
pub mod paraphrase;
#[cfg(feature = "structured")]
pub mod structured;

pub use error::Error;
pub use generator::{Generator, Prompt};
pub use job::{Finish, Update};
pub use logprobs::Logprob;
pub use options::{Options, SearchKind};
pub use tok_chat::{Call, Delta, Problem, Reply, Shape};
