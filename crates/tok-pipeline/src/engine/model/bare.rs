//! A model without its shortcuts: every method that opens one is left at its default.

use std::sync::Arc;

use tok_models::{Error, Model, Sampler, Scratch, Token, Vocab};

#[derive(Debug)]
pub(super) struct Bare {
    pub(super) model: Arc<dyn Model>,
    /// Whether to use the textbook algorithm too.
    pub(super) is_plain: bool,
}

impl Model for Bare {
    fn vocab(&self) -> &Vocab {
        self.model.vocab()
    }

    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        match self.is_plain {
            true => self.model.tokenize_plain(piece, scratch, tokens),
            false => self.model.tokenize(piece, scratch, tokens),
        }
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        self.model.sample(piece, sampler, scratch, tokens)
    }
}
