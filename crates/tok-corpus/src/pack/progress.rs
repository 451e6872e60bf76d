//! How a job tells of its progress, and is stopped.

use std::ops::ControlFlow;

use crate::Error;

/// What a job is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Waiting for an earlier attempt at the same part to end.
    Waiting,
    /// Taking the checksums of the inputs, or of an earlier run's shards.
    Checking,
    /// Finding the place where an earlier run stopped.
    Resuming,
    /// Encoding and writing.
    Packing,
    /// Writing the documents again, in shuffled order. Its progress is in the bytes of their ids.
    Shuffling,
}

/// How far a job is, in the bytes that its files have on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is under way.
    pub phase: Phase,
    /// How much of it is done.
    pub done: u64,
    /// How much there is, unless an input is a stream.
    pub total: Option<u64>,
}

/// Hears of progress every few megabytes, on the calling thread. `Break` ends the job with [`Error::Cancelled`].
pub type Monitor<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The [`Monitor`] that does nothing.
pub fn unwatched(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub(super) fn tell(monitor: Monitor<'_>, phase: Phase, done: u64, total: Option<u64>) -> Result<(), Error> {
    monitor(Progress { phase, done, total }).continue_value().ok_or(Error::Cancelled)
}
