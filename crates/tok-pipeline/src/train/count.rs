//! Counts words on all threads, with the same result at any thread count.
//!
//! ```text
//! text → blocks ─┬→ a thread's tally ──when full──┬→ shards → sorted by first position
//!                └→ a thread's tally ──when full──┘
//! ```
//!
//! Each word is counted with the position where it was first seen, so tallies can be added up in any order, by any
//! thread. What a memory bound drops does depend on the order. So under a bound each block is a tally of its own, and
//! the caller's thread adds them up in turn.

mod jobs;
mod listed;
mod long;
mod seen;
mod shards;
mod short;
mod tally;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use tok_models::train::WordCounts;

use self::jobs::Jobs;
use self::listed::Listed;
use self::shards::{Shards, lock};
pub(super) use self::tally::Tally;
use super::copies::Sections;
use super::total::Total;
use super::words::Words;
use crate::Error;
use crate::sections::Section;

/// The bytes of text in a block. What a memory bound drops depends on this.
const BLOCK: usize = 256 << 10;
/// So many blocks may be under way for each thread.
const BLOCKS_PER_THREAD: usize = 4;

pub(super) struct Counter {
    shared: Arc<Shared>,
    /// The block that is being filled, and how many came before it.
    block: Sections,
    blocks_started: u64,
    /// A block gives its counts if they are to be added up in turn.
    jobs: Jobs<Result<Option<WordCounts>, Error>>,
    max_memory: Option<usize>,
    total: Total,
}

/// What the threads count with.
struct Shared {
    words: Words,
    /// The tallies that no thread is using. A thread mostly gets back the one that it just put here.
    tallies: Mutex<Vec<Tally>>,
    shards: Shards,
}

impl Counter {
    pub(super) fn new(words: Words, max_memory: Option<usize>) -> Self {
        Self {
            shared: Arc::new(Shared { words, tallies: Mutex::default(), shards: Shards::new() }),
            block: Sections::default(),
            blocks_started: 0,
            jobs: Jobs::new(),
            max_memory,
            total: Total::default(),
        }
    }

    /// Returns whether another block has been counted.
    #[inline]
    pub(super) fn push(&mut self, section: Section<'_>) -> Result<bool, Error> {
        self.block.push(section);
        if self.block.text.len() < BLOCK {
            return Ok(false);
        }
        self.start_block();
        let is_ahead = self.jobs.len() >= BLOCKS_PER_THREAD * rayon::current_num_threads();
        if is_ahead { self.finish_block() } else { Ok(false) }
    }

    pub(super) fn finish(mut self, held_out: &Sections) -> Result<Total, Error> {
        self.start_block();
        while self.finish_block()? {}
        if self.max_memory.is_none() {
            self.total.counts = self.shared.add_up();
        }
        self.total.held_out = self.shared.count_apart(held_out)?;
        Ok(self.total)
    }

    fn start_block(&mut self) {
        // The section that fills a block goes a little past its end.
        let block = std::mem::replace(&mut self.block, Sections::with_capacity(BLOCK + BLOCK / 16));
        let shared = Arc::clone(&self.shared);
        let number = self.blocks_started;
        self.blocks_started += 1;
        match self.max_memory {
            Some(_) => self.jobs.start(move || shared.count_apart(&block).map(Some)),
            None => self.jobs.start(move || shared.count(&block, number).map(|()| None)),
        }
    }

    /// Waits for the oldest block, and returns whether there was one.
    fn finish_block(&mut self) -> Result<bool, Error> {
        let Some(counted) = self.jobs.finish_oldest() else { return Ok(false) };
        if let Some((counts, bytes)) = counted?.zip(self.max_memory) {
            self.total.add_within(&counts, bytes);
        }
        Ok(true)
    }
}

impl Shared {
    /// Adds a block's words to those of the other blocks.
    fn count(&self, block: &Sections, number: u64) -> Result<(), Error> {
        let mut tally = lock(&self.tallies).pop().unwrap_or_default();
        tally.count_from(seen::start_of_block(number), |tally| self.words.count(block, tally))?;
        if tally.is_full() {
            self.shards.add(&tally);
            tally.clear();
        }
        lock(&self.tallies).push(tally);
        Ok(())
    }

    /// The words of all the blocks that were given to [`count`](Self::count).
    fn add_up(&self) -> WordCounts {
        let tallies = std::mem::take(&mut *lock(&self.tallies));
        tallies.into_par_iter().for_each(|tally| self.shards.add(&tally));
        listed::all_in_order(&self.shards.take_words())
    }

    /// The words of one block alone. No idle tally may hold any others.
    fn count_apart(&self, block: &Sections) -> Result<WordCounts, Error> {
        let mut tally = lock(&self.tallies).pop().unwrap_or_default();
        tally.count_from(0, |tally| self.words.count(block, tally))?;
        let list = Listed::new(&tally.short, &tally.long);
        tally.clear();
        lock(&self.tallies).push(tally);
        Ok(listed::in_order(&list))
    }
}
