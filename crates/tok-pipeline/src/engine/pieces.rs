//! The last sink of every walk: it has the model tokenize each piece, and lets no special token out of untrusted text.

use tok_models::{Model, Sampler, Token};

use super::guard::SpecialGuard;
use super::part_caches::Parts;
use super::walk::{Place, Sink};
use crate::Error;
use crate::output::Output;

/// How a piece becomes tokens.
pub(super) enum Method {
    /// By the model's `tokenize`, or from its cached parts.
    Usual,
    /// A random segmentation.
    Sampled(Sampler),
    /// By the model's [running sum](tok_models::RunningSum), which is this so far. The pieces are the words of one text.
    Summed(f32),
}

pub(super) struct ToModel<'a, const SPANS: bool> {
    pub(super) model: &'a dyn Model,
    pub(super) guard: &'a SpecialGuard,
    pub(super) method: Method,
    /// No splitter has cut the pieces at punctuation.
    pub(super) unsplit: bool,
    pub(super) parts: &'a mut Parts,
    pub(super) scratch: &'a mut ModelScratch,
    /// Whether all the tokens since this was last set would be the same anywhere else, in any call.
    pub(super) is_cacheable: bool,
}

/// Working memory for a model.
#[derive(Default)]
pub(super) struct ModelScratch {
    pub(super) model: tok_models::Scratch,
    tokens: Vec<Token>,
}

impl<const SPANS: bool> Sink<SPANS> for ToModel<'_, SPANS> {
    fn take(&mut self, piece: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        let first = out.ids.len();
        let sum_before = if let Method::Summed(sum) = self.method { Some(sum) } else { None };
        let is_done = matches!(self.method, Method::Usual) && self.encode_in_parts(piece, out);
        if !is_done {
            self.tokenize(self.model, piece, out)?;
        }
        // No part has a special token.
        if !is_done && out.ids[first..].iter().any(|&id| self.guard.is_special(id)) {
            self.is_cacheable = false;
            if place.is_untrusted() {
                out.truncate(first);
                if let Some(sum) = sum_before {
                    self.method = Method::Summed(sum);
                }
                self.tokenize(self.guard.safe_model()?, piece, out)?;
            }
        }
        if SPANS && let Some(starts_piece) = out.starts_piece.get_mut(first) {
            *starts_piece = 1;
        }
        Ok(())
    }
}

impl<const SPANS: bool> ToModel<'_, SPANS> {
    /// Appends what `model` makes of the whole piece.
    #[inline]
    fn tokenize(&mut self, model: &dyn Model, piece: &str, out: &mut Output) -> Result<(), Error> {
        let ModelScratch { model: scratch, tokens } = self.scratch;
        tokens.clear();
        match &mut self.method {
            Method::Usual => model.tokenize(piece, scratch, tokens)?,
            Method::Sampled(sampler) => model.sample(piece, sampler, scratch, tokens)?,
            Method::Summed(sum) => match model.running_sum() {
                Some(model) => self.is_cacheable &= model.tokenize_after(piece, sum, scratch, tokens)?,
                None => model.tokenize(piece, scratch, tokens)?,
            },
        }
        out.extend::<SPANS>(piece, tokens);
        Ok(())
    }
}
