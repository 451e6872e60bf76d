#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod attention;
mod error;
mod gpt2;
mod layers;
mod llama;
mod model;
mod rotary;
mod tokens;
mod weights;

pub use error::Error;
pub use model::Model;
