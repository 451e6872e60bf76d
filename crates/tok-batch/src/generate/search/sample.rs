//! Seeded sampling with temperature, top-k, top-p and min-p, applied in that order.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

use super::logits;
use crate::Error;
use crate::error::require;

/// The options of sampling. Each request has its own generator, so its seed alone decides the draws.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Sampling {
    seed: u64,
    temperature: f32,
    top_k: usize,
    top_p: f32,
    min_p: f32,
}

impl Sampling {
    /// Draws from the model's own distribution.
    pub fn new(seed: u64) -> Self {
        Self { seed, temperature: 1.0, top_k: 0, top_p: 1.0, min_p: 0.0 }
    }

    /// Divides the logits by this. 0 is greedy search.
    pub fn temperature(self, temperature: f32) -> Self {
        Self { temperature, ..self }
    }

    /// Keeps only this many of the likeliest tokens. 0 keeps all.
    pub fn top_k(self, top_k: usize) -> Self {
        Self { top_k, ..self }
    }

    /// Keeps the fewest likeliest tokens whose probabilities add up to at least this.
    pub fn top_p(self, top_p: f32) -> Self {
        Self { top_p, ..self }
    }

    /// Keeps only the tokens that are at least this share as likely as the likeliest.
    pub fn min_p(self, min_p: f32) -> Self {
        Self { min_p, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let Self { temperature, top_p, .. } = *self;
        require(temperature.is_finite() && temperature >= 0.0, "temperature", temperature, "0 or more")?;
        require((0.0..=1.0).contains(&self.min_p), "min_p", self.min_p, "0 to 1")?;
        require(top_p > 0.0 && top_p <= 1.0, "top_p", top_p, "above 0 and at most 1")
    }
}

pub(in crate::generate) struct Sampler {
    options: Sampling,
    random: Xoshiro256PlusPlus,
}

impl Sampler {
    pub fn new(options: Sampling) -> Self {
        Self { options, random: Xoshiro256PlusPlus::seed_from_u64(options.seed) }
    }

    pub fn draw(&mut self, logits: &[f32]) -> u32 {
        let Sampling { temperature, top_k, top_p, min_p, .. } = self.options;
        if temperature == 0.0 {
            return logits::top(logits, 1)[0].0;
        }
        let tokens = logits::top(logits, if top_k == 0 { logits.len() } else { top_k });
        let mut total = 0.0;
        let weight =
            |&(_, logit): &(u32, f32)| (f64::from(logit - tokens[0].1) / f64::from(temperature)).exp();
        let accumulate = |token| {
            total += weight(token);
            total
        };
        let cumulative: Vec<f64> = tokens.iter().map(accumulate).collect();
        let last = cumulative.partition_point(|&sum| sum < f64::from(top_p) * total);
        let last = last.min(tokens.partition_point(|token| weight(token) >= f64::from(min_p)) - 1);
        let uniform = (self.random.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        tokens[cumulative[..last].partition_point(|&sum| sum <= uniform * cumulative[last])].0
    }
}
