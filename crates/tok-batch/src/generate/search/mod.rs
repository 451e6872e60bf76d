//! The searches. Each sees only its own request's logits and hidden states, so sharing a batch can't
//! change what it chooses.

mod beam;
mod contrastive;
mod feed;
pub(super) mod logits;
mod sample;

pub(super) use beam::Beams;
pub use beam::{Beam, EarlyStopping};
pub(super) use contrastive::unit;
pub use contrastive::{Contrastive, HiddenLayer};
pub(super) use feed::Feed;
pub(super) use sample::Sampler;
pub use sample::Sampling;

use crate::Error;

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
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] for the first that isn't.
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

impl From<Beam> for Search {
    fn from(beam: Beam) -> Self {
        Self::Beam(beam)
    }
}

impl From<Contrastive> for Search {
    fn from(contrastive: Contrastive) -> Self {
        Self::Contrastive(contrastive)
    }
}

impl From<Sampling> for Search {
    fn from(sampling: Sampling) -> Self {
        Self::Sample(sampling)
    }
}
