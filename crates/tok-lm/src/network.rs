//! The parts of a forward pass that all architectures share.

use std::num::NonZeroU32;

use tok_batch::generate::{LmInfo, LmInput, LmOutput, Tensor};

use crate::Error;
use crate::heads::Heads;
use crate::layers::Linear;
use crate::tokens::{Tokens, select};

pub struct Network {
    pub info: LmInfo,
    pub heads: Heads,
    pub layers: usize,
    pub body: Box<dyn Architecture>,
    pub head: Linear,
}

/// What differs between model families. Both methods return `[tokens, hidden_size]`.
pub trait Architecture: Send + Sync {
    /// The first layer's input.
    fn embed(&self, tokens: &Tokens) -> Vec<f32>;
    /// Runs all layers and the final norm, and adds each layer's new keys and values to `cache`.
    fn transform(&self, tokens: &Tokens, x: Vec<f32>, cache: &mut Vec<Tensor>) -> Vec<f32>;
}

pub fn size_or(size: Option<NonZeroU32>, default: usize) -> usize {
    size.map_or(default, |size| size.get() as usize)
}

impl Network {
    pub fn forward(&self, input: &LmInput<'_, Tensor>) -> Result<LmOutput<Tensor>, Error> {
        let (tokens, size) =
            (Tokens::new(input, &self.info, self.heads, self.layers)?, self.info.hidden_size);
        let mut output = LmOutput::new(Vec::new(), Vec::new());
        let x = self.body.embed(&tokens);
        if input.want_embeddings {
            output.embeddings = tokens.padded(&x, size);
        }
        let x = self.body.transform(&tokens, x, &mut output.cache);
        if input.want_last_hidden {
            output.last_hidden = tokens.padded(&x, size);
        }
        output.logits = self.head.apply(&select(&x, size, tokens.rows.iter().map(|row| row.end - 1)));
        Ok(output)
    }
}
