//! Contrastive search: among the likeliest tokens, prefer one whose hidden state is new.

use super::feed::require_fan_out;
use super::logits;
use crate::Error;
use crate::error::require;
use crate::generate::Tensor;

/// The hidden states that contrastive search compares.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HiddenLayer {
    /// The last layer's output, as in transformers.
    #[default]
    Last,
    /// The first layer's input: for GPT-2, the token's embedding plus its position's.
    Embedding,
}

/// The options of contrastive search.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Contrastive {
    top_k: usize,
    alpha: f32,
    pub(in crate::generate) layer: HiddenLayer,
}

impl Contrastive {
    /// Picks, among the `top_k` likeliest tokens, the one with the highest
    /// (1 − `alpha`) × probability − `alpha` × (greatest cosine to an earlier token).
    pub fn new(top_k: usize, alpha: f32) -> Self {
        Self { top_k, alpha, layer: HiddenLayer::Last }
    }

    /// Which hidden states to compare.
    pub fn layer(self, layer: HiddenLayer) -> Self {
        Self { layer, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        require_fan_out("top_k", self.top_k)?;
        require((0.0..=1.0).contains(&self.alpha), "alpha", self.alpha, "0 to 1")
    }

    /// The likeliest tokens, with their probabilities.
    pub(in crate::generate) fn candidates(&self, logits: &[f32]) -> Vec<(u32, f32)> {
        let best = logits::top_log_probabilities(logits, self.top_k);
        best.into_iter().map(|(id, log_probability)| (id, log_probability.exp())).collect()
    }

    /// The index of the best candidate. `past` holds unit vectors, and no cell for padding.
    pub(in crate::generate) fn pick(
        &self,
        candidates: &[(u32, f32)],
        states: &[f32],
        past: &Tensor,
        row: usize,
    ) -> usize {
        let size = states.len() / candidates.len();
        let mut best = (0, f32::NEG_INFINITY);
        for (index, &(_, probability)) in candidates.iter().enumerate() {
            let state = unit(&states[index * size..][..size]);
            let likeness = past.cells(row).map(|earlier| dot(earlier, &state)).fold(-1.0, f32::max);
            let score = (1.0 - self.alpha) * probability - self.alpha * likeness;
            if score > best.1 {
                best = (index, score);
            }
        }
        best.0
    }
}

/// The vector at length 1, or zeros if it has none.
pub(in crate::generate) fn unit(vector: &[f32]) -> Vec<f32> {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|value| value / length).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    // Separate sums let the compiler vectorize, which it may not do to a single float sum.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
