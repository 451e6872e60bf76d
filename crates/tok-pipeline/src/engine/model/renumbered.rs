//! One model cuts the text, and another vocabulary gives the ids, as in Marian.

use std::sync::Arc;

use tok_models::{Model, Sampler, Scratch, Token, Vocab};

type Outcome = Result<(), tok_models::Error>;

#[derive(Debug)]
pub(super) struct Renumbered {
    pub(super) inner: Arc<dyn Model>,
    pub(super) vocab: Vocab,
    pub(super) unknown: u32,
}

impl Renumbered {
    fn around(
        &self,
        piece: &str,
        tokens: &mut Vec<Token>,
        run: impl FnOnce(&dyn Model, &mut Vec<Token>) -> Outcome,
    ) -> Outcome {
        let inner = &*self.inner;
        let first = tokens.len();
        run(inner, tokens)?;
        for token in &mut tokens[first..] {
            // Byte fallback's tokens go by their names, and all others by the text that they cover.
            let name = inner.vocab().token(token.id).filter(|name| name.starts_with(b"<0x"));
            token.id = self
                .vocab
                .id(name.unwrap_or(&piece.as_bytes()[token.start..token.end]))
                .unwrap_or(self.unknown);
        }
        Ok(())
    }
}

impl Model for Renumbered {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.around(piece, tokens, |inner, tokens| inner.tokenize(piece, scratch, tokens))
    }

    fn tokenize_plain(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.around(piece, tokens, |inner, tokens| inner.tokenize_plain(piece, scratch, tokens))
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Outcome {
        self.around(piece, tokens, |inner, tokens| inner.sample(piece, sampler, scratch, tokens))
    }
}
