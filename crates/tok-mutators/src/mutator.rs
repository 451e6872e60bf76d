//! The three kinds of mutator.

use std::sync::{Arc, Mutex, PoisonError};

use crate::{Episode, Error, Example, Rng, Seed};

/// Turns one example into one. A closure with the same signature is one too.
pub trait ExampleMutator: Send + Sync {
    /// The changed example. `rng` belongs to its episode.
    ///
    /// # Errors
    ///
    /// Whatever the mutator fails with, which the pipeline passes on.
    fn mutate(&self, example: Example, rng: &mut Rng) -> Result<Example, Error>;
}

/// Turns one episode into one. A closure with the same signature is one too.
pub trait EpisodeMutator: Send + Sync {
    /// The changed episode. The one given is never empty, and an empty result is dropped.
    ///
    /// # Errors
    ///
    /// Whatever the mutator fails with, which the pipeline passes on.
    fn mutate(&self, episode: Episode, rng: &mut Rng) -> Result<Episode, Error>;
}

/// Turns a stream into another, so it can change the number of examples and episodes.
pub trait TeacherMutator: Send + Sync {
    /// The changed stream. It should read `examples` no further than it needs to.
    fn mutate<'a>(&'a self, examples: Examples<'a>, stage: Stage) -> Examples<'a>;
}

/// Examples, each with whether it starts a new episode. If the input fails, the stream ends and the pipeline
/// reports the error.
pub type Examples<'a> = Box<dyn Iterator<Item = (Example, bool)> + Send + 'a>;

impl<F: Fn(Example, &mut Rng) -> Result<Example, Error> + Send + Sync> ExampleMutator for F {
    fn mutate(&self, example: Example, rng: &mut Rng) -> Result<Example, Error> {
        self(example, rng)
    }
}

impl<F: Fn(Episode, &mut Rng) -> Result<Episode, Error> + Send + Sync> EpisodeMutator for F {
    fn mutate(&self, episode: Episode, rng: &mut Rng) -> Result<Episode, Error> {
        self(episode, rng)
    }
}

/// A mutator of any kind.
#[derive(Clone)]
pub struct Mutator(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Example(Arc<dyn ExampleMutator>),
    Episode(Arc<dyn EpisodeMutator>),
    Teacher(Arc<dyn TeacherMutator>),
}

impl Mutator {
    /// One that works on each example.
    pub fn example(mutator: impl ExampleMutator + 'static) -> Self {
        Self(Kind::Example(Arc::new(mutator)))
    }

    /// One that works on each episode.
    pub fn episode(mutator: impl EpisodeMutator + 'static) -> Self {
        Self(Kind::Episode(Arc::new(mutator)))
    }

    /// One that works on the whole stream.
    pub fn teacher(mutator: impl TeacherMutator + 'static) -> Self {
        Self(Kind::Teacher(Arc::new(mutator)))
    }
}

/// A [`TeacherMutator`]'s place in one run: its randomness, and where to report a failure.
#[derive(Clone, Debug)]
pub struct Stage {
    seed: Seed,
    failure: Arc<Mutex<Option<Error>>>,
}

impl Stage {
    pub(crate) fn new(seed: Seed) -> Self {
        Self { seed, failure: Arc::default() }
    }

    /// The generator for the episode with this index in the stage's input.
    pub fn rng(&self, episode: u64) -> Rng {
        self.seed.rng(episode)
    }

    /// Makes the run fail once the mutator's stream has ended, which it should do now.
    pub fn fail(&self, error: Error) {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }

    pub(crate) fn take_failure(&self) -> Option<Error> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// Groups a stream into episodes. The first example starts one, whatever its flag.
pub fn episodes(examples: impl Iterator<Item = (Example, bool)>) -> impl Iterator<Item = Episode> {
    let (mut examples, mut open) = (examples.fuse(), Episode::new());
    std::iter::from_fn(move || {
        for (example, starts) in examples.by_ref() {
            if starts && !open.is_empty() {
                return Some(std::mem::replace(&mut open, vec![example]));
            }
            open.push(example);
        }
        Some(std::mem::take(&mut open)).filter(|last| !last.is_empty())
    })
}

/// The reverse of [`episodes`], for one episode.
pub(crate) fn flagged(episode: Episode) -> impl Iterator<Item = (Example, bool)> {
    episode.into_iter().enumerate().map(|(index, example)| (example, index == 0))
}
