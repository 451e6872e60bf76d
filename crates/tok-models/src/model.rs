//! The trait that every model implements, with its output and its working memory.

use std::fmt::Debug;
use std::ops::Range;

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

/// The tokens of several ranges of one text, with their positions in that text.
#[derive(Clone, Debug, Default)]
pub struct TokenLists {
    /// All the lists, one after another.
    pub tokens: Vec<Token>,
    /// The length of `tokens` after each list.
    pub ends: Vec<usize>,
}

impl TokenLists {
    /// Drops all the lists.
    #[inline]
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.ends.clear();
    }

    /// One of the lists, or no tokens if there are fewer.
    #[inline]
    pub fn get(&self, at: usize) -> &[Token] {
        let start = self.ends.get(at.wrapping_sub(1)).copied().unwrap_or(0);
        self.ends.get(at).and_then(|&end| self.tokens.get(start..end)).unwrap_or_default()
    }

    /// Adds the list that `tokenize` appends for a range that starts at `base`, or an empty one if it returns `false`.
    #[inline]
    pub fn push(&mut self, base: usize, tokenize: impl FnOnce(&mut Vec<Token>) -> bool) {
        let first = self.tokens.len();
        if !tokenize(&mut self.tokens) {
            self.tokens.truncate(first);
        }
        for token in self.tokens.iter_mut().skip(first) {
            (token.start, token.end) = (token.start + base, token.end + base);
        }
        self.ends.push(self.tokens.len());
    }
}

/// Tells whether a character can end a word. See [`Model::word_ends`].
pub type WordEnds = Box<dyn Fn(char) -> bool + Send + Sync>;

/// Turns a piece of text into tokens.
///
/// Only [`vocab`](Self::vocab) and [`tokenize`](Self::tokenize) are required. The methods from
/// [`tokenize_all`](Self::tokenize_all) on open shortcuts in a tokenizer. Each must agree with `tokenize`, so a model
/// that changes what `tokenize` gives changes them too, or leaves them at their defaults.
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
    /// piece's parts together are its tokens. A part gets an empty list if its tokens may depend on the others.
    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        self.tokenize_all(text, parts, scratch, lists);
    }

    /// For a model that gets whole texts with `marker` in place of each space: the characters after which a text can
    /// be cut before a marker, so that its two sides tokenized apart give the tokens of the whole.
    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        let _ = marker;
        None
    }
}
