//! The search of one running request.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use super::search::{Beams, Contrastive, Feed, HiddenLayer, Sampler, Search, logits};
use super::{Finish, LogitsHook, Request, Tensor};
use crate::Error;

/// Never locked. The mutex only lets a scheduler be shared, though a hook need not be `Sync`.
pub(super) type Hooks = Mutex<Vec<Box<dyn LogitsHook>>>;

/// The search of one running request. A step calls `feeds`, runs the model, calls `pick` if there
/// is a `layer`, and then `observe`.
pub(super) struct Searcher {
    kind: Kind,
    hooks: Hooks,
    prompt: Vec<u32>,
    /// The tokens that are final.
    pub settled: Vec<u32>,
    reported: usize,
    /// The rows and columns reserved for the request.
    pub rows: usize,
    pub limit: usize,
}

enum Kind {
    Greedy,
    Beam(Beams),
    Contrastive { options: Contrastive, candidates: Vec<(u32, f32)> },
    Sample(Sampler),
}

impl Searcher {
    pub fn new(request: &Request, hooks: Hooks) -> Self {
        let end_tokens = request.end_tokens.clone().unwrap_or_default();
        let kind = match request.search {
            Search::Greedy => Kind::Greedy,
            Search::Beam(options) => {
                Kind::Beam(Beams::new(options, end_tokens, request.limit() - request.prompt.len()))
            }
            Search::Contrastive(options) => Kind::Contrastive { options, candidates: Vec::new() },
            Search::Sample(options) => Kind::Sample(Sampler::new(options)),
        };
        Self {
            kind,
            hooks,
            prompt: request.prompt.clone(),
            settled: Vec::new(),
            reported: 0,
            rows: request.search.rows(),
            limit: request.limit(),
        }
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

    /// The logits of the request's rows as its search wants them: after its hooks, and for beams as log-probabilities.
    pub fn adjust<'a>(&mut self, rows: &'a [f32], vocab_size: usize) -> Result<Cow<'a, [f32]>, Error> {
        let (hooks, mut rows) =
            (self.hooks.get_mut().unwrap_or_else(PoisonError::into_inner), Cow::from(rows));
        let beams = if let Kind::Beam(beams) = &self.kind { Some(beams) } else { None };
        if !rows.chunks(vocab_size).all(logits::usable) {
            return Err(Error::Model("its logits are NaN or infinite".into()));
        } else if hooks.is_empty() && beams.is_none() {
            return Ok(rows);
        }
        for (at, row) in rows.to_mut().chunks_mut(vocab_size).enumerate() {
            let generated = beams.map_or(&self.settled[..], |beams| {
                logits::normalize(row);
                beams.tokens(at)
            });
            let applied = hooks.iter_mut().try_for_each(|hook| hook.apply(&self.prompt, generated, row));
            applied.map_err(|error| Error::Hook(error.to_string()))?;
            if !logits::usable(row) {
                return Err(Error::Hook("every token is banned, or a logit is NaN or infinite".into()));
            }
        }
        Ok(rows)
    }

    /// Takes the adjusted logits. Returns a reason if the search itself ends the request.
    pub fn observe(&mut self, rows: &[f32], vocab_size: usize) -> Option<Finish> {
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
