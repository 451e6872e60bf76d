//! What a caller asks of chunking, and what it gets.

use std::ops::Range;

use super::structure::Structure;
use crate::EncodeOptions;

/// How to cut a text into chunks.
#[derive(Clone, Debug)]
pub struct ChunkOptions {
    pub(super) max_tokens: usize,
    pub(super) overlap: usize,
    pub(super) structure: Option<Structure>,
    pub(super) encode: EncodeOptions,
}

impl ChunkOptions {
    /// Chunks that have at most `max_tokens` when encoded on their own, the template included.
    pub fn new(max_tokens: usize) -> Self {
        Self { max_tokens, overlap: 0, structure: None, encode: EncodeOptions::new() }
    }

    /// Starts each chunk with up to this many tokens from the end of the one before.
    #[must_use]
    pub fn overlap(self, tokens: usize) -> Self {
        Self { overlap: tokens, ..self }
    }

    /// Follows the document's structure: no part of it that fits is cut.
    #[must_use]
    pub fn structure(self, structure: Structure) -> Self {
        Self { structure: Some(structure), ..self }
    }

    /// How the chunks will be encoded.
    #[must_use]
    pub fn encode(self, encode: EncodeOptions) -> Self {
        Self { encode, ..self }
    }
}

/// A slice of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// How many ids it has on its own.
    pub count: usize,
    /// For Markdown, the headings that it starts under or with, outermost first. Its overlap doesn't count.
    pub headings: Vec<String>,
}
