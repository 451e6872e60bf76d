//! Log-probabilities, recorded by a hook. A token is reported after its logits are gone, and in beam search much later.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// How likely the model found a token, before any penalty, constraint or temperature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Logprob {
    /// The token.
    pub id: u32,
    /// Its natural log-probability.
    pub logprob: f32,
    /// The likeliest tokens at its place with theirs, best first.
    pub top: Vec<(u32, f32)>,
}

/// What follows one sequence.
struct Place {
    top: Vec<(u32, f32)>,
    /// The tokens that have followed it in some beam, and the end tokens.
    known: Vec<(u32, f32)>,
    /// Every token's, until the step after the next.
    all: Vec<f32>,
}

pub(crate) struct Recorder {
    count: usize,
    end_tokens: Vec<u32>,
    /// By the length of the sequence, and then by its hash.
    places: Vec<HashMap<u64, Place>>,
}

fn key(ids: &[u32]) -> u64 {
    let mut hasher = DefaultHasher::new();
    ids.hash(&mut hasher);
    hasher.finish()
}

impl Recorder {
    pub fn new(count: usize, end_tokens: Vec<u32>) -> Self {
        Self { count, end_tokens, places: Vec::new() }
    }

    pub fn record(&mut self, generated: &[u32], logits: &[f32]) {
        let max = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let log_sum = logits.iter().map(|logit| f64::from(logit - max).exp()).sum::<f64>().ln() as f32;
        let all: Vec<f32> = logits.iter().map(|logit| logit - max - log_sum).collect();
        let mut top: Vec<(u32, f32)> = (0..).zip(all.iter().copied()).filter(|it| it.1.is_finite()).collect();
        let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if self.count < top.len() {
            top.select_nth_unstable_by(self.count, order);
            top = top[..self.count].to_vec();
        }
        top.sort_by(order);
        let known = self.end_tokens.iter().filter_map(|&id| Some((id, *all.get(id as usize)?))).collect();

        self.places.resize_with(self.places.len().max(generated.len() + 1), HashMap::new);
        self.places[generated.len()].insert(key(generated), Place { top, known, all });
        let [before @ .., last] = generated else { return };
        if let Some(place) = self.places[before.len()].get_mut(&key(before)) {
            place.known.extend(place.all.get(*last as usize).map(|&logprob| (*last, logprob)));
        }
        let older = before.len().checked_sub(1).map(|length| self.places[length].values_mut());
        older.into_iter().flatten().for_each(|place| place.all = Vec::new());
    }

    /// That of the token `id` after `before`.
    pub fn get(&self, before: &[u32], id: u32) -> Option<Logprob> {
        let place = self.places.get(before.len())?.get(&key(before))?;
        let known = place.known.iter().find(|it| it.0 == id).map(|it| it.1);
        Some(Logprob { id, logprob: known.or(place.all.get(id as usize).copied())?, top: place.top.clone() })
    }
}
