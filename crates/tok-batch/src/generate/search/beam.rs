//! Beam search, with the finished set, length penalty and stopping rules of transformers.

use super::feed::{Feed, require_fan_out};
use super::logits;
use crate::Error;
use crate::error::require;
use crate::generate::Finish;

/// When beam search stops, once it has as many finished sequences as beams.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EarlyStopping {
    /// When the best beam, at its present length, is no better than the worst finished sequence.
    /// transformers calls this `False`.
    #[default]
    Heuristic,
    /// At once. transformers calls this `True`.
    Always,
    /// Only when no beam could do better at any length. transformers calls this `"never"`.
    Never,
}

/// The options of beam search.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Beam {
    pub(super) beams: usize,
    length_penalty: f32,
    early_stopping: EarlyStopping,
}

impl Beam {
    /// Follows this many sequences at once, with a length penalty of 1.
    pub fn new(beams: usize) -> Self {
        Self { beams, length_penalty: 1.0, early_stopping: EarlyStopping::Heuristic }
    }

    /// A finished sequence scores its log-probability divided by its number of new tokens to this
    /// power. So higher values favour longer sequences.
    pub fn length_penalty(self, length_penalty: f32) -> Self {
        Self { length_penalty, ..self }
    }

    /// When to stop.
    pub fn early_stopping(self, early_stopping: EarlyStopping) -> Self {
        Self { early_stopping, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        require_fan_out("beams", self.beams)?;
        require(self.length_penalty.is_finite(), "length_penalty", self.length_penalty, "a finite number")
    }

    fn penalized(&self, log_probability: f32, length: usize) -> f32 {
        log_probability / (length as f64).powf(self.length_penalty.into()) as f32
    }
}

#[derive(Default)]
struct Hypothesis {
    tokens: Vec<u32>,
    /// The log-probability while running, and penalized once finished.
    score: f32,
    /// The row that holds all but the last token.
    parent: usize,
}

/// A beam search in progress. Both lists are sorted best first.
pub(in crate::generate) struct Beams {
    options: Beam,
    end_tokens: Vec<u32>,
    max_new_tokens: usize,
    running: Vec<Hypothesis>,
    finished: Vec<Hypothesis>,
}

impl Beams {
    pub fn new(options: Beam, end_tokens: Vec<u32>, max_new_tokens: usize) -> Self {
        Self {
            options,
            end_tokens,
            max_new_tokens,
            running: vec![Hypothesis::default()],
            finished: Vec::new(),
        }
    }

    pub fn feeds(&self) -> Vec<Feed> {
        let feed = |beam: &Hypothesis| Some(Feed { row: beam.parent, token: *beam.tokens.last()? });
        self.running.iter().filter_map(feed).collect()
    }

    /// The new tokens of a running beam.
    pub fn tokens(&self, beam: usize) -> &[u32] {
        &self.running[beam].tokens
    }

    /// Extends the beams by one token, given its log-probabilities, and `settled` by what all sequences now agree on.
    pub fn advance(&mut self, logits: &[f32], vocab_size: usize, settled: &mut Vec<u32>) -> Option<Finish> {
        let beams = self.options.beams;
        // Enough candidates to leave `beams` running even if every beam meets every end token.
        let wanted = beams * (1 + self.end_tokens.len());
        let mut candidates = Vec::new();
        for (parent, (beam, row)) in self.running.iter().zip(logits.chunks(vocab_size)).enumerate() {
            let best = logits::top(row, wanted);
            candidates.extend(best.into_iter().map(|(token, score)| (beam.score + score, parent, token)));
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

        let parents = std::mem::take(&mut self.running);
        let length = parents[0].tokens.len() + 1;
        for (rank, (score, parent, token)) in candidates.into_iter().enumerate() {
            let extended = |score| Hypothesis {
                tokens: [&parents[parent].tokens[..], &[token]].concat(),
                score,
                parent,
            };
            let ends = length == self.max_new_tokens || self.end_tokens.contains(&token);
            if ends && rank < beams {
                self.finished.push(extended(self.options.penalized(score, length)));
            } else if !ends && self.running.len() < beams {
                self.running.push(extended(score));
            }
        }
        self.finished.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.finished.truncate(beams);

        if self.is_done(length) {
            settled.clone_from(&self.finished[0].tokens);
            let ended = settled.last().is_some_and(|last| self.end_tokens.contains(last));
            return Some(if ended { Finish::Eos } else { Finish::Length });
        }
        // The result will be the best finished sequence or grow from a running one.
        while let Some(&token) = self.running[0].tokens.get(settled.len())
            && (self.running.iter().chain(self.finished.first()))
                .all(|other| other.tokens.get(settled.len()) == Some(&token))
        {
            settled.push(token);
        }
        None
    }

    fn is_done(&self, length: usize) -> bool {
        let Some(best) = self.running.first() else { return true };
        let Some(worst) = self.finished.get(self.options.beams - 1) else { return false };
        let best_length = match self.options.early_stopping {
            EarlyStopping::Always => return true,
            EarlyStopping::Never if self.options.length_penalty > 0.0 => self.max_new_tokens,
            _ => length,
        };
        self.options.penalized(best.score, best_length) <= worst.score
    }
}
