//! Work that runs on rayon's pool while the caller goes on, with the results in order.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::thread;

use rayon::Yield;

pub(super) struct Jobs<T> {
    /// The locks are never taken. They only keep a `Trainer` `Sync`.
    running: VecDeque<Mutex<Receiver<thread::Result<T>>>>,
}

impl<T: Send + 'static> Jobs<T> {
    pub(super) fn new() -> Self {
        Self { running: VecDeque::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.running.len()
    }

    pub(super) fn start(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.running.push_back(Mutex::new(receiver));
        // Sending fails only if the caller has given up, and then the result isn't wanted.
        rayon::spawn_fifo(move || drop(sender.send(panic::catch_unwind(AssertUnwindSafe(work)))));
    }

    /// Waits for the oldest job, if there is one. If that panicked, so does this.
    pub(super) fn finish_oldest(&mut self) -> Option<T> {
        let receiver = self.running.pop_front()?.into_inner().unwrap_or_else(PoisonError::into_inner);
        let outcome = loop {
            if let Ok(outcome) = receiver.try_recv() {
                break outcome;
            }
            // The caller may be the pool's only thread, so it sleeps only when there is no job left to take.
            if rayon::yield_now() != Some(Yield::Executed) {
                break receiver.recv().expect("a pool runs all its jobs");
            }
        };
        Some(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }
}
