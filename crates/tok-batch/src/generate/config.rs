//! The scheduler's limits, and what it counts as it runs.

use std::time::Duration;

use super::Policy;
use crate::Error;
use crate::error::require;

/// When requests are admitted, and how they are batched. Those that don't fit wait, in order of arrival.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Config {
    pub(super) max_batch: usize,
    pub(super) max_tokens: usize,
    pub(super) policy: Policy,
    pub(super) rolling: bool,
    pub(super) prefill_chunk: usize,
    pub(super) prefix_cache_tokens: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_batch: 8,
            max_tokens: usize::MAX,
            policy: Policy::default(),
            rolling: true,
            prefill_chunk: usize::MAX,
            prefix_cache_tokens: 0,
        }
    }
}

impl Config {
    /// Up to 8 requests at once, with no token budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most requests that run at once.
    pub fn max_batch(self, max_batch: usize) -> Self {
        Self { max_batch, ..self }
    }

    /// The most cells that the cache may reach: rows (one for each beam) × the greatest maximum length
    /// among them. It is reserved on admission, so a running request is never evicted.
    pub fn max_tokens(self, max_tokens: usize) -> Self {
        Self { max_tokens, ..self }
    }

    /// Which requests share a forward pass.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// With `false`, requests are admitted only once all running ones have ended: static batching.
    pub fn rolling(self, rolling: bool) -> Self {
        Self { rolling, ..self }
    }

    /// While requests are running, runs about this many tokens of new prompts in a step, so that a long one doesn't hold
    /// them up. The model must take [several new columns after a past](super::LmInput).
    pub fn prefill_chunk(self, prefill_chunk: usize) -> Self {
        Self { prefill_chunk, ..self }
    }

    /// Keeps the keys and values of up to this many tokens of earlier prompts, beside the token budget, for requests
    /// that start the same way. The least recently used go first. The model must be as for
    /// [`prefill_chunk`](Self::prefill_chunk).
    pub fn prefix_cache_tokens(self, prefix_cache_tokens: usize) -> Self {
        Self { prefix_cache_tokens, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        require(self.max_batch > 0, "the batch size", 0, "at least 1")?;
        require(self.max_tokens > 0, "the token budget", 0, "at least 1")?;
        require(self.prefill_chunk > 0, "the prefill chunk", 0, "at least 1")?;
        match self.policy {
            Policy::Threshold(share) => {
                require((0.0..=1.0).contains(&share), "the threshold", share, "0 to 1")
            }
            Policy::LengthGroups => Ok(()),
        }
    }
}

/// Totals since the scheduler was made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Calls of the model.
    pub passes: u64,
    /// The cells of all the attention masks.
    pub cells: u64,
    /// Those of them that were padding.
    pub padded_cells: u64,
    /// The tokens of prompts whose keys and values came from the prefix cache.
    pub reused_tokens: u64,
    /// Time spent merging, splitting, extending and trimming batches.
    pub batching_time: Duration,
}
