//! The trait that every model implements.

use std::fmt::Debug;
use std::ops::Range;

use crate::{Error, RunningSum, Sampler, Scratch, Token, TokenLists, Vocab, WordEnds};

/// Turns a piece of text into tokens.
///
/// Only [`vocab`](Self::vocab) and [`tokenize`](Self::tokenize) are required. The methods from
/// [`tokenize_all`](Self::tokenize_all) on open shortcuts in a tokenizer, which has no other way to a model's tokens.
/// Each must agree with `tokenize`, so a model that changes what `tokenize` gives changes them too, or leaves them at
/// their defaults.
pub trait Model: Debug + Send + Sync {
    /// Every token that the model can give.
    fn vocab(&self) -> &Vocab;

    /// Appends the tokens of `piece`, in order. The same piece must always give the same tokens,
    /// because results are cached.
    ///
    /// # Errors
    /// If some of the piece has no token, and the model has no unknown token.
    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error>;

    /// The same as [`tokenize`](Self::tokenize), by the textbook algorithm. It may take quadratic time.
    ///
    /// # Errors
    /// As for `tokenize`.
    fn tokenize_plain(
        &self,
        piece: &str,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        self.tokenize(piece, scratch, tokens)
    }

    /// Appends a random segmentation of `piece`. A model that has only one gives that.
    ///
    /// # Errors
    /// As for [`tokenize`](Self::tokenize).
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

    /// Adds a list to `lists` for each of several pieces of `text`: its tokens, or none if `tokenize` would fail.
    /// A model may overlap the pieces' waits for memory.
    fn tokenize_all(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        for piece in pieces {
            lists.push(piece.start, |tokens| self.tokenize(&text[piece.clone()], scratch, tokens).is_ok());
        }
    }

    /// Divides `piece` into parts that no token crosses, and appends `base` plus the start of each, the first included.
    /// Parts come again more often than pieces do, so a tokenizer caches them. It appends nothing for a piece that
    /// is best tokenized whole. `unsplit` says that the piece is from a text that no splitter has cut at punctuation.
    fn part_starts(&self, piece: &str, base: usize, unsplit: bool, starts: &mut Vec<usize>) {
        let _ = (piece, base, unsplit, starts);
    }

    /// [`tokenize_all`](Self::tokenize_all) for the parts that [`part_starts`](Self::part_starts) gave. The lists of a
    /// piece's parts together are its tokens. A part gets an empty list if its tokens may depend on the others, or on
    /// whether there are others.
    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        self.tokenize_all(text, parts, scratch, lists);
    }

    /// Whether a part starts between two characters for those two alone, whatever else the piece holds. A tokenizer may
    /// then divide many neighbouring pieces in one call, and take any piece for a part.
    fn divides_by_neighbours(&self) -> bool {
        false
    }

    /// Pieces that become a single token, as `(id, text)`, the commonest first. A tokenizer starts its cache with them.
    fn whole_tokens(&self) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
        Box::new(std::iter::empty())
    }

    /// For a model that gets whole texts with `marker` in place of each space: the characters after which a text can
    /// be cut before a marker, so that its two sides tokenized apart give the tokens of the whole.
    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        let _ = marker;
        None
    }

    /// For SentencePiece's Unigram, whose ties depend on all the text before: the way to tokenize a text word by word.
    fn running_sum(&self) -> Option<RunningSum<'_>> {
        None
    }
}
