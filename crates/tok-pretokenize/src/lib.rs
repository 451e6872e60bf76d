#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod ascii_words;
mod automaton;
mod behavior;
mod bytes;
mod class;
mod custom;
mod error;
mod long_repeats;
mod oniguruma;
mod pattern;
pub mod patterns;
mod ranges;
mod runs;
mod scan;
mod script;
mod splitter;
mod tables;
mod tiktoken;
mod unicode16;
#[cfg(feature = "words")]
pub mod words;

pub use behavior::Behavior;
pub use class::is_word_char;
pub use custom::{Boundary, Split};
pub use error::{ChoiceError, Error};
pub use pattern::Dialect;
pub use ranges::Ranges;
pub use splitter::Splitter;
