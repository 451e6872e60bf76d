#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod builtin;
mod entry;
mod error;
mod example;
mod fields;
mod formats;
mod mix;
mod mutator;
mod non_finite;
mod pipeline;
mod random;
mod registry;
mod rewriter;
mod syntax;

pub use entry::{Arguments, Entry};
pub use error::Error;
pub use example::{Episode, Example};
pub use fields::{Fields, Value};
pub use formats::{Format, Reader, Writer, usual_role};
pub use mix::Mix;
pub use mutator::{EpisodeMutator, ExampleMutator, Examples, Mutator, Stage, TeacherMutator, episodes};
pub use pipeline::{Episodes, Pipeline};
pub use random::{Rng, Seed};
pub use registry::Registry;
pub use rewriter::{Draft, Rewriter};

/// The longest record or lexicon.
const MAX_BYTES: usize = 256 << 20;
