//! The keys and values of earlier prompts, for requests that start the same way.
//!
//! Those of generated tokens aren't kept. A model computes them a column at a time, which may round otherwise than
//! the same tokens in a prompt, and then a request's output would depend on what ran before it.

use std::collections::VecDeque;

use super::BatchTensor;

/// A shorter match saves less than it costs to run the rest of the prompt outside a batch.
pub(super) const WORTH_REUSING: usize = 8;

pub(super) struct Prefixes<T> {
    /// Each prompt with one row of the cache, the least recently used first. None starts another.
    entries: VecDeque<(Vec<u32>, Vec<T>)>,
    max_tokens: usize,
}

pub(super) fn shared_length(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The first columns of a row that has `width`, if its tensors can give them.
fn first_columns<T: BatchTensor>(cache: &[T], columns: usize, width: usize) -> Option<Vec<T>> {
    let cut = |tensor: &T| match tensor.seq_axis() {
        _ if columns == width => Some(tensor.gather(&[0])),
        Some(_) => tensor.first_columns(columns),
        None => None,
    };
    cache.iter().map(cut).collect()
}

impl<T: BatchTensor> Prefixes<T> {
    pub fn new(max_tokens: usize) -> Self {
        Self { entries: VecDeque::new(), max_tokens }
    }

    pub fn is_on(&self) -> bool {
        self.max_tokens >= WORTH_REUSING
    }

    /// The longest start of `ids` that is known, and its cache.
    pub fn find(&mut self, ids: &[u32]) -> Option<(usize, Vec<T>)> {
        let shared = self.entries.iter().map(|(known, _)| shared_length(known, ids)).zip(0..);
        let mut matches: Vec<(usize, usize)> =
            shared.filter(|&(length, _)| length >= WORTH_REUSING).collect();
        matches.sort_unstable();
        let (length, at, cache) = matches.into_iter().rev().find_map(|(length, at)| {
            let (known, cache) = &self.entries[at];
            Some((length, at, first_columns(cache, length, known.len())?))
        })?;
        let entry = self.entries.remove(at);
        self.entries.extend(entry);
        Some((length, cache))
    }

    /// Remembers a prompt, or as much of it as the bound allows.
    pub fn insert(&mut self, mut ids: Vec<u32>, mut cache: Vec<T>) {
        if ids.len() > self.max_tokens {
            let Some(fitting) = first_columns(&cache, self.max_tokens, ids.len()) else { return };
            ids.truncate(self.max_tokens);
            cache = fitting;
        }
        if ids.len() < WORTH_REUSING || self.entries.iter().any(|(known, _)| known.starts_with(&ids)) {
            return;
        }
        self.entries.retain(|(known, _)| !ids.starts_with(known));
        self.entries.push_back((ids, cache));
        let mut tokens: usize = self.entries.iter().map(|(known, _)| known.len()).sum();
        while tokens > self.max_tokens {
            tokens -= self.entries.pop_front().map_or(tokens, |(known, _)| known.len());
        }
    }
}
