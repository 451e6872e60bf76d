//! Watching a training run, and stopping it.

use std::ops::ControlFlow;

use crate::Error;

/// A stretch of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Counting words, in bytes of text.
    Counting,
    /// Merging pairs, in merges.
    Merging,
    /// Finding Unigram's seed vocabulary, in steps.
    Seeding,
    /// Estimating and pruning Unigram's vocabulary, in rounds.
    Pruning,
}

/// How far training has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is under way.
    pub phase: Phase,
    /// How much of it is done.
    pub done: u64,
    /// How much there is at most, if that is known.
    pub total: Option<u64>,
}

impl Progress {
    /// The progress of counting words, which is the caller's work, for the monitor that the trainer gets too.
    pub fn counting(done: u64, total: Option<u64>) -> Self {
        Self { phase: Phase::Counting, done, total }
    }
}

/// Is told of progress, on the caller's thread. `Break` ends training with [`Error::Cancelled`].
pub type Monitor<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The [`Monitor`] that lets training run.
pub fn unwatched(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub(super) fn report(
    monitor: Monitor<'_>,
    phase: Phase,
    done: usize,
    total: Option<usize>,
) -> Result<(), Error> {
    let progress = Progress { phase, done: done as u64, total: total.map(|total| total as u64) };
    monitor(progress).continue_value().ok_or(Error::Cancelled)
}
