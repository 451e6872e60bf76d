//! The sum of all threads' tallies. A word's hash picks its shard, so several threads can add to the sum at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::listed::Listed;
use super::long::LongWords;
use super::short::{Seed, ShortWords};
use super::tally::Tally;

/// Enough that threads seldom meet, and that a shard fits in a core's own cache.
const SHARDS: usize = 64;

pub(super) struct Shards {
    shards: Vec<Mutex<Shard>>,
    seed: Seed,
    hasher: ahash::RandomState,
}

#[derive(Default)]
struct Shard {
    short: ShortWords,
    long: LongWords,
}

impl Shards {
    pub(super) fn new() -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, seed: Seed::default(), hasher: ahash::RandomState::new() }
    }

    pub(super) fn add(&self, tally: &Tally) {
        let mut short = lists_for(tally.short.len());
        for word in tally.short.iter() {
            short[self.seed.hash(word.key) % SHARDS].push(word);
        }
        let mut long = lists_for(tally.long.len());
        for (word, seen) in tally.long.iter() {
            long[self.hasher.hash_one(word) as usize % SHARDS].push((word, seen));
        }
        // Each thread starts at a shard of its own, or they would queue behind each other all the way.
        let first = rayon::current_thread_index().unwrap_or(0) * SHARDS / rayon::current_num_threads();
        for number in (first..SHARDS).chain(0..first) {
            let mut shard = lock(&self.shards[number]);
            shard.short.add_all(&short[number]);
            long[number].iter().for_each(|&(word, seen)| shard.long.add(word, seen));
        }
    }

    /// Takes the words out.
    pub(super) fn take_words(&self) -> Vec<Listed> {
        let list = |shard: &Mutex<Shard>| {
            let Shard { short, long } = std::mem::take(&mut *lock(shard));
            Listed::new(&short, &long)
        };
        self.shards.par_iter().map(list).collect()
    }
}

/// A list for each shard, with room for a little more than its share of the words.
fn lists_for<T>(words: usize) -> [Vec<T>; SHARDS] {
    std::array::from_fn(|_| Vec::with_capacity(words / SHARDS * 5 / 4))
}

/// A panic while counting reaches the caller, who then has no use for the counts.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
