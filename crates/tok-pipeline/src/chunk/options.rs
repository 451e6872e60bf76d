//! What a caller asks of chunking, and what it gets.

use std::borrow::Cow;
use std::ops::Range;

use super::structure::Structure;
use crate::EncodeOptions;

/// How to cut a text into chunks.
#[derive(Clone, Debug)]
pub struct ChunkOptions {
    pub(super) max_tokens: usize,
    pub(super) overlap: usize,
    pub(super) structure: Option<Structure>,
    pub(super) table_headers: bool,
    pub(super) encode: EncodeOptions,
}

impl ChunkOptions {
    /// Chunks that have at most `max_tokens` when encoded on their own, the template included.
    pub fn new(max_tokens: usize) -> Self {
        Self { max_tokens, overlap: 0, structure: None, table_headers: false, encode: EncodeOptions::new() }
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

    /// Gives a chunk that starts among a Markdown table's rows the table's [header](Chunk::header), and leaves room for it.
    #[must_use]
    pub fn table_headers(self, table_headers: bool) -> Self {
        Self { table_headers, ..self }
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
    /// How many ids its [text](Self::text) has on its own.
    pub count: usize,
    /// The Markdown headings or the definitions in code that it starts under or with, outermost first. Its overlap
    /// doesn't count.
    pub headings: Vec<String>,
    /// The bytes of a table's header that go before it, if the options [ask for that](ChunkOptions::table_headers).
    /// Otherwise it is empty.
    pub header: Range<usize>,
}

impl Chunk {
    /// What to encode: its header and its slice of `document`.
    ///
    /// # Panics
    /// If `document` is not the text that it was cut from, and lacks those bytes.
    pub fn text<'a>(&self, document: &'a str) -> Cow<'a, str> {
        joined(&document[self.header.clone()], &document[self.range.clone()])
    }
}

pub(super) fn joined<'a>(header: &str, slice: &'a str) -> Cow<'a, str> {
    if header.is_empty() { slice.into() } else { [header, slice].concat().into() }
}
