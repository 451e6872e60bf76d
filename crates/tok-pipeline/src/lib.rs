//! The [`Tokenizer`]: it runs text through added tokens, normalizers, splitters, a model and a template, and
//! ids back through decoders. It is built from a plain-data [`Spec`](spec::Spec), and knows no file format.
//!
//! ```
//! use tok_pipeline::spec::{Model, Normalizer, Spec, Splitter, Vocab};
//! use tok_pipeline::{EncodeOptions, Tokenizer};
//!
//! let vocab = Vocab::from_tokens(["[UNK]", "token", "##ize", "text"])?;
//! let mut spec = Spec::new(Model::WordPiece { vocab, prefix: "##".into(), unknown: Some(0), max_chars: 100 });
//! spec.normalizers.push(Normalizer::Lowercase);
//! spec.splitters.push(Splitter::Bert);
//! let tokenizer = Tokenizer::new(spec)?;
//!
//! assert_eq!(tokenizer.encode("Tokenize text")?, [1, 2, 3]);
//! let encoding = tokenizer.encode_full("Tokenize text", &EncodeOptions::new())?;
//! assert_eq!(encoding.offsets(), [0..5, 5..8, 9..13]);
//! # Ok::<(), tok_pipeline::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod appender;
pub mod batch_encoder;
pub mod byte_level;
mod cache;
mod chars;
#[cfg(feature = "chunk")]
mod chunk;
mod concatenate;
mod decode;
mod describe;
mod edit;
mod encode;
mod encoding;
mod engine;
mod error;
mod guarded;
mod inspect;
mod limits;
mod markers;
mod mode;
mod options;
mod origins;
mod output;
mod packed_span;
mod pool;
mod sections;
pub mod spec;
mod threads;
mod tokenizer;
#[cfg(feature = "train")]
pub mod train;
mod trim;
#[cfg(feature = "train")]
pub mod vocab;

pub use appender::Appender;
#[cfg(feature = "chunk")]
pub use chunk::{Chunk, ChunkOptions, Structure};
pub use decode::DecodeStream;
pub use encode::Segment;
pub use encoding::Encoding;
pub use error::{ChoiceError, Error};
pub use mode::{Mode, Tables};
pub use options::{DecodeOptions, EncodeOptions, Sampling};
pub use origins::{Input, Origin};
pub use tokenizer::Tokenizer;
