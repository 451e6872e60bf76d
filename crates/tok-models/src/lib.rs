#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod bpe;
mod error;
mod junctions;
mod model;
mod pages;
mod sampler;
mod scratch;
mod sentencepiece;
mod token;
#[cfg(feature = "train")]
pub mod train;
mod trie;
mod unigram;
mod vocab;
mod wordlevel;
mod wordpiece;

pub use bpe::{Bpe, BpeOptions, Merge};
pub use error::Error;
pub use model::Model;
pub use sampler::Sampler;
pub use scratch::Scratch;
pub use sentencepiece::{PieceKind, Pieces};
pub use token::{Token, TokenLists, WordEnds};
pub use unigram::{RunningSum, Unigram};
pub use vocab::Vocab;
pub use wordlevel::WordLevel;
pub use wordpiece::WordPiece;
