//! The trait that every model implements, with its output and its working memory.

use std::fmt::Debug;

use crate::{Error, Sampler, Vocab, bpe, unigram};

/// A token, and the bytes of the piece that it stands for. It may hold only part of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its id in the vocabulary.
    pub id: u32,
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

/// Working memory that is reused from call to call. Any model can use any scratch.
#[derive(Debug, Default)]
pub struct Scratch {
    pub(crate) bpe: bpe::Scratch,
    pub(crate) unigram: unigram::Scratch,
    pub(crate) text: Vec<u8>,
}

/// Turns a piece of text into tokens.
pub trait Model: Debug + Send + Sync {
    /// Every token that the model can give.
    fn vocab(&self) -> &Vocab;

    /// Appends the tokens of `piece`, in order. The same piece must always give the same tokens,
    /// because results are cached.
    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error>;

    /// The same as [`tokenize`](Self::tokenize), by the textbook algorithm. It may take quadratic time.
    fn tokenize_plain(
        &self,
        piece: &str,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        self.tokenize(piece, scratch, tokens)
    }

    /// Appends a random segmentation of `piece`. A model that has only one gives that.
    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        let _ = sampler;
        self.tokenize(piece, scratch, tokens)
    }
}
