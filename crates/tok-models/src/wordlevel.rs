//! WordLevel: each piece is one token.

use crate::{Error, Model, Scratch, Token, Vocab};

/// Looks each piece up whole.
#[derive(Debug)]
pub struct WordLevel {
    vocab: Vocab,
    unknown: Option<u32>,
}

impl WordLevel {
    /// A piece outside `vocab` becomes `unknown`, or an error if there is none.
    pub fn new(vocab: Vocab, unknown: Option<u32>) -> Self {
        vocab.prepare();
        Self { vocab, unknown }
    }
}

impl Model for WordLevel {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(&self, piece: &str, _: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        let id = self.vocab.id(piece).or(self.unknown).ok_or_else(|| Error::no_token(piece.as_bytes()))?;
        tokens.push(Token { id, start: 0, end: piece.len() });
        Ok(())
    }
}
