//! Cuts a text into slices that each fit a number of tokens.

mod code;
mod cutter;
mod markdown;
mod outline;
mod places;
mod structure;

use std::ops::Range;

pub use self::structure::Structure;
use crate::{EncodeOptions, Error, Tokenizer};

/// How to cut a text into chunks.
#[derive(Clone, Debug)]
pub struct ChunkOptions {
    max_tokens: usize,
    overlap: usize,
    structure: Option<Structure>,
    encode: EncodeOptions,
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

impl Tokenizer {
    /// Cuts `text` into chunks that fit. With no overlap they join to exactly the text.
    ///
    /// Unless a [`Structure`] decides, a chunk ends at the last paragraph end in the second half of what would fit. If
    /// there is none it ends at a line, else a sentence, a word, a grapheme or a character.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into), and if the options leave no room for text or one character has more
    /// tokens than fit.
    pub fn chunks(&self, text: &str, options: &ChunkOptions) -> Result<Vec<Chunk>, Error> {
        let (special, texts) = self.template_size(&options.encode);
        let room = options.max_tokens.saturating_sub(special) / texts.max(1);
        if room <= options.overlap {
            let ChunkOptions { max_tokens, overlap, .. } = options;
            return Err(Error::Options(format!(
                "a chunk of {max_tokens} tokens has no room for new text beside the template's {special} and an overlap of {overlap}"
            )));
        }
        let options = ChunkOptions { encode: self.with_one_draw(&options.encode), ..*options };
        cutter::Cutter::new(self, text, &options, room).chunks()
    }
}
