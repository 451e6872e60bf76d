//! The searches. Each sees only its own request's logits and hidden states, so sharing a batch can't
//! change what it chooses.

mod beam;
mod contrastive;
mod logits;
mod sample;

pub use beam::{Beam, EarlyStopping};
pub(super) use contrastive::unit;
pub use contrastive::{Contrastive, HiddenLayer};
pub use sample::Sampling;

use super::{Finish, Request, Tensor};
use crate::Error;
use crate::error::require;

/// How a request's tokens are chosen. Ties go to the lower id.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Search {
    /// Always the likeliest token.
    #[default]
    Greedy,
    /// The likeliest sequence that several beams can find.
    Beam(Beam),
    /// A likely token that is unlike those before it.
    Contrastive(Contrastive),
    /// A seeded random draw.
    Sample(Sampling),
}

impl Search {
    /// Checks that the options are in range, as the scheduler does for each request.
    pub fn validate(&self) -> Result<(), Error> {
        match self {
            Self::Greedy => Ok(()),
            Self::Beam(beam) => beam.validate(),
            Self::Contrastive(contrastive) => contrastive.validate(),
            Self::Sample(sampling) => sampling.validate(),
        }
    }

    /// How many rows of the cache a request takes.
    pub(super) fn rows(&self) -> usize {
        if let Self::Beam(beam) = self { beam.beams } else { 1 }
    }
}

/// Each beam or candidate is a row of logits, so one request mustn't be able to ask for gigabytes of them.
fn require_fan_out(name: &'static str, rows: usize) -> Result<(), Error> {
    require((1..=256).contains(&rows), name, rows, "1 to 256")
}

/// A token for the model to run after one of the request's rows.
#[derive(Debug, Clone, Copy)]
pub(super) struct Feed {
    pub row: usize,
    pub token: u32,
}

/// The search of one running request. A step calls `feeds`, runs the model, calls `pick` if there
/// is a `layer`, and then `observe`.
pub(super) struct Searcher {
    kind: Kind,
    /// The tokens that are final.
    pub settled: Vec<u32>,
    reported: usize,
    /// The rows and columns reserved for the request.
    pub rows: usize,
    pub limit: usize,
}

enum Kind {
    Greedy,
    Beam(beam::Beams),
    Contrastive { options: Contrastive, candidates: Vec<(u32, f32)> },
    Sample(sample::Sampler),
}

impl Searcher {
    pub fn new(request: &Request) -> Self {
        let kind = match request.search {
            Search::Greedy => Kind::Greedy,
            Search::Beam(options) => Kind::Beam(beam::Beams::new(options, request)),
            Search::Contrastive(options) => Kind::Contrastive { options, candidates: Vec::new() },
            Search::Sample(options) => Kind::Sample(sample::Sampler::new(options)),
        };
        Self { kind, settled: Vec::new(), reported: 0, rows: request.search.rows(), limit: request.limit() }
    }

    /// The hidden states that the search compares, if any.
    pub fn layer(&self) -> Option<HiddenLayer> {
        if let Kind::Contrastive { options, .. } = &self.kind { Some(options.layer) } else { None }
    }

    /// The token that was chosen last, if the model has yet to see it.
    pub fn pending(&self) -> Option<u32> {
        self.settled.last().copied().filter(|_| matches!(self.kind, Kind::Greedy | Kind::Sample(_)))
    }

    /// What the model should run next.
    pub fn feeds(&mut self, last_logits: Option<&[f32]>) -> Vec<Feed> {
        match &mut self.kind {
            Kind::Beam(beams) => beams.feeds(),
            Kind::Contrastive { options, candidates } => {
                *candidates = options.candidates(last_logits.unwrap_or_default());
                candidates.iter().map(|&(token, _)| Feed { row: 0, token }).collect()
            }
            Kind::Greedy | Kind::Sample(_) => {
                self.pending().map(|token| Feed { row: 0, token }).into_iter().collect()
            }
        }
    }

    /// Settles on one of the feeds, given their hidden states and the earlier ones in `row` of `past`.
    pub fn pick(&mut self, states: &[f32], past: &Tensor, row: usize) -> usize {
        let Kind::Contrastive { options, candidates } = &self.kind else { return 0 };
        let best = options.pick(candidates, states, past, row);
        self.settled.push(candidates[best].0);
        best
    }

    /// Takes the logits of the request's rows. Returns a reason if the search itself ends the request.
    pub fn observe(&mut self, rows: &[f32], vocab_size: usize) -> Option<Finish> {
        if !rows.chunks(vocab_size).all(logits::usable) {
            return Some(Finish::Failed(Error::Model { reason: "its logits are NaN or infinite".into() }));
        }
        match &mut self.kind {
            Kind::Greedy => self.settled.push(logits::top(rows, 1)[0].0),
            Kind::Sample(sampler) => self.settled.push(sampler.draw(rows)),
            Kind::Beam(beams) => return beams.advance(rows, vocab_size, &mut self.settled),
            Kind::Contrastive { .. } => {}
        }
        None
    }

    /// The tokens settled since the last call.
    pub fn unreported(&mut self) -> &[u32] {
        &self.settled[std::mem::replace(&mut self.reported, self.settled.len())..]
    }
}
