//! Changing a request's logits before its search sees them.

use std::collections::BTreeMap;

use super::ModelError;
use crate::Error;
use crate::error::require;

/// Sees, and may change, the logits of one request at every step. Any such closure is one.
///
/// Beam search calls it once for each beam, and as in transformers with log-probabilities, which aren't normalized
/// again. So `generated` need not continue that of the call before.
pub trait LogitsHook: Send {
    /// `logits` are those of the token after `prompt` and `generated`. Minus infinity bans a token.
    ///
    /// # Errors
    ///
    /// Any error fails this request, and no other.
    fn apply(&mut self, prompt: &[u32], generated: &[u32], logits: &mut [f32]) -> Result<(), ModelError>;
}

impl<F: FnMut(&[u32], &[u32], &mut [f32]) -> Result<(), ModelError> + Send> LogitsHook for F {
    fn apply(&mut self, prompt: &[u32], generated: &[u32], logits: &mut [f32]) -> Result<(), ModelError> {
        self(prompt, generated, logits)
    }
}

/// The usual adjustments, as a hook. They apply in the order of the methods.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Penalties {
    bias: Vec<(u32, f32)>,
    repetition: f32,
    presence: f32,
    frequency: f32,
    min_new_tokens: usize,
    end_tokens: Vec<u32>,
}

impl Default for Penalties {
    fn default() -> Self {
        Self {
            bias: Vec::new(),
            repetition: 1.0,
            presence: 0.0,
            frequency: 0.0,
            min_new_tokens: 0,
            end_tokens: Vec::new(),
        }
    }
}

impl Penalties {
    /// None at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a number to the logit of each of these tokens.
    pub fn bias(self, bias: impl IntoIterator<Item = (u32, f32)>) -> Self {
        Self { bias: bias.into_iter().collect(), ..self }
    }

    /// As in transformers: for each token in the prompt or generated, divides a positive logit by this, and multiplies
    /// a negative one.
    pub fn repetition(self, repetition: f32) -> Self {
        Self { repetition, ..self }
    }

    /// As in OpenAI's API: subtracts this from the logit of each token that has been generated.
    pub fn presence(self, presence: f32) -> Self {
        Self { presence, ..self }
    }

    /// The same, once for each time that it has.
    pub fn frequency(self, frequency: f32) -> Self {
        Self { frequency, ..self }
    }

    /// Bans `end_tokens` until this many tokens have been generated.
    pub fn min_new_tokens(self, min_new_tokens: usize, end_tokens: impl Into<Vec<u32>>) -> Self {
        Self { min_new_tokens, end_tokens: end_tokens.into(), ..self }
    }

    /// Checks that the numbers are in range, as applying them does.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] for the first that isn't.
    pub fn validate(&self) -> Result<(), Error> {
        let Self { repetition, presence, frequency, .. } = *self;
        require(repetition.is_finite() && repetition > 0.0, "repetition_penalty", repetition, "above 0")?;
        require(presence.is_finite(), "presence_penalty", presence, "a finite number")?;
        require(frequency.is_finite(), "frequency_penalty", frequency, "a finite number")?;
        self.bias
            .iter()
            .try_for_each(|&(_, it)| require(it < f32::INFINITY, "logit_bias", it, "below infinity"))
    }
}

impl LogitsHook for Penalties {
    fn apply(&mut self, prompt: &[u32], generated: &[u32], logits: &mut [f32]) -> Result<(), ModelError> {
        self.validate()?;
        let vocab_size = logits.len();
        for &(id, bias) in &self.bias {
            *logits.get_mut(id as usize).ok_or_else(|| Error::unknown_token(id, vocab_size))? += bias;
        }
        let mut counts: BTreeMap<u32, f32> =
            prompt.iter().filter(|_| self.repetition != 1.0).map(|&id| (id, 0.0)).collect();
        generated.iter().for_each(|&id| *counts.entry(id).or_default() += 1.0);
        for (id, count) in counts {
            let logit = logits.get_mut(id as usize).ok_or_else(|| Error::unknown_token(id, vocab_size))?;
            *logit = if *logit < 0.0 { *logit * self.repetition } else { *logit / self.repetition };
            *logit -= count.min(1.0) * self.presence + count * self.frequency;
        }
        for &id in self.end_tokens.iter().filter(|_| generated.len() < self.min_new_tokens) {
            logits.get_mut(id as usize).into_iter().for_each(|logit| *logit = f32::NEG_INFINITY);
        }
        Ok(())
    }
}
