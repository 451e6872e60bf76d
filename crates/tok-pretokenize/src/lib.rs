#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod behavior;
mod class;
mod error;
mod oniguruma;
mod pattern;
pub mod patterns;
mod scan;
mod script;
mod splitter;
mod tables;
#[cfg(feature = "words")]
pub mod words;

pub use behavior::Behavior;
pub use error::Error;
pub use pattern::Dialect;
pub use splitter::{Split, Splitter};
#[doc(hidden)] // Shared with tok-pipeline, and not for users.
pub use {
    class::is_word_char,
    scan::{Scanner, Spans},
};
