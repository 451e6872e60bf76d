//! The ways in which a piece becomes tokens, and the sink that runs one of them under the guard.

use tok_models::{Model, Sampler, Token};

use super::guard::SpecialGuard;
use super::walk::{Place, Sink};
use crate::Error;
use crate::output::Output;

/// Working memory for a model.
#[derive(Default)]
pub(super) struct ModelScratch {
    pub(super) model: tok_models::Scratch,
    tokens: Vec<Token>,
}

impl ModelScratch {
    /// Appends to `out` the tokens of `piece` that `tokenize` gives.
    #[inline]
    pub(super) fn emit<const SPANS: bool, T>(
        &mut self,
        piece: &str,
        out: &mut Output,
        tokenize: impl FnOnce(&mut tok_models::Scratch, &mut Vec<Token>) -> Result<T, tok_models::Error>,
    ) -> Result<T, Error> {
        self.tokens.clear();
        let result = tokenize(&mut self.model, &mut self.tokens)?;
        out.extend::<SPANS>(piece, &self.tokens);
        Ok(result)
    }
}

/// A way to tokenize one piece after another.
pub(super) trait Strategy<const SPANS: bool> {
    /// Appends the tokens of `piece`, and returns whether it would have the same ones anywhere else.
    fn encode(&mut self, piece: &str, out: &mut Output) -> Result<bool, Error>;

    /// Does the last piece again, with the guard's model. Its first tokens have been taken back.
    fn encode_safely(&mut self, guard: &SpecialGuard, piece: &str, out: &mut Output) -> Result<(), Error>;
}

/// The textbook algorithms. It needs nothing, and is what every other strategy is tested against.
pub(super) struct Plain<'a> {
    pub(super) model: &'a dyn Model,
    pub(super) scratch: &'a mut ModelScratch,
}

impl<const SPANS: bool> Strategy<SPANS> for Plain<'_> {
    fn encode(&mut self, piece: &str, out: &mut Output) -> Result<bool, Error> {
        self.scratch.emit::<SPANS, _>(piece, out, |scratch, tokens| {
            self.model.tokenize_plain(piece, scratch, tokens)
        })?;
        Ok(true)
    }

    fn encode_safely(&mut self, guard: &SpecialGuard, piece: &str, out: &mut Output) -> Result<(), Error> {
        let model = guard.safe_model()?.get();
        self.scratch
            .emit::<SPANS, _>(piece, out, |scratch, tokens| model.tokenize_plain(piece, scratch, tokens))
    }
}

/// Draws a random segmentation. It needs the stages as the file states them, since each draw is over a true piece.
pub(super) struct Sampled<'a> {
    pub(super) model: &'a dyn Model,
    pub(super) sampler: Sampler,
    pub(super) scratch: &'a mut ModelScratch,
}

impl<const SPANS: bool> Strategy<SPANS> for Sampled<'_> {
    fn encode(&mut self, piece: &str, out: &mut Output) -> Result<bool, Error> {
        let Self { model, sampler, scratch } = self;
        scratch
            .emit::<SPANS, _>(piece, out, |scratch, tokens| model.sample(piece, sampler, scratch, tokens))?;
        Ok(false)
    }

    fn encode_safely(&mut self, guard: &SpecialGuard, piece: &str, out: &mut Output) -> Result<(), Error> {
        let (model, Self { sampler, scratch, .. }) = (guard.safe_model()?.get(), self);
        scratch.emit::<SPANS, _>(piece, out, |scratch, tokens| model.sample(piece, sampler, scratch, tokens))
    }
}

/// Runs a strategy on each piece, and lets no special token out of untrusted text.
pub(super) struct Guarded<'a, S> {
    pub(super) guard: &'a SpecialGuard,
    pub(super) strategy: S,
    /// Whether all the tokens since this was last set may be cached.
    pub(super) cacheable: bool,
}

impl<'a, S> Guarded<'a, S> {
    #[inline]
    pub(super) fn new(guard: &'a SpecialGuard, strategy: S) -> Self {
        Self { guard, strategy, cacheable: true }
    }
}

impl<S: Strategy<SPANS>, const SPANS: bool> Sink<SPANS> for Guarded<'_, S> {
    fn take(&mut self, piece: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        let first = out.ids.len();
        self.cacheable &= self.strategy.encode(piece, out)?;
        if out.ids[first..].iter().any(|&id| self.guard.is_special(id)) {
            self.cacheable = false;
            if place.is_untrusted() {
                out.truncate(first);
                self.strategy.encode_safely(self.guard, piece, out)?;
            }
        }
        if SPANS && let Some(starts_word) = out.words.get_mut(first) {
            *starts_word = 1;
        }
        Ok(())
    }
}
