#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod bert;
mod by_char;
mod by_grapheme;
mod charsmap;
mod custom;
mod encoding;
mod error;
mod forms;
mod grapheme_class;
mod graphemes;
mod memo;
mod normalizer;
mod oniguruma;
mod properties;
mod replace;
mod sentencepiece;
mod source_map;
mod stage;
mod tables;
mod transcode;
mod unicode16;
mod whitespace;
mod writer;

pub use bert::BertOptions;
pub use charsmap::Charsmap;
pub use custom::{Edits, Normalize};
pub use encoding::Encoding;
pub use error::Error;
pub use forms::{Form, UnicodeVersion, canonically_equivalent, compatibility_equivalent};
pub use graphemes::share_grapheme;
pub use normalizer::Normalizer;
pub use properties::{Properties, Scope};
pub use sentencepiece::SentencePieceOptions;
pub use source_map::SourceMap;
