#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod attention;
mod error;
mod gpt2;
mod heads;
mod layers;
mod llama;
mod model;
mod network;
mod rotary;
mod tokens;
mod weights;

pub use error::Error;
pub use model::Model;
