//! Lets the caches of threads that run at once tell each other the words that they have just encoded.
//!
//! Adding a word to a table costs far less than encoding it, and while the caches are cold the threads miss many of
//! the same words.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::entry::Entry;
use super::keys::Keys;
use super::table::{Key, Table};

/// How many words an exchange keeps.
const KEPT: usize = 1 << 10;
/// A cache takes at most this many words for each that it gives, so that many threads don't swamp it.
const TAKEN_PER_GIVEN: usize = 3;
/// It waits until it has this many to give, so that the lock is seldom wanted.
const FEWEST: usize = 16;

/// What the caches of one tokenizer share.
pub(crate) struct Exchange {
    /// The same keys mean the same words only if they are made alike.
    pub(super) keys: Keys,
    /// The latest words, and how many there have been.
    latest: Mutex<(VecDeque<(Key, Entry)>, usize)>,
}

impl Default for Exchange {
    fn default() -> Self {
        Self { keys: Keys::new(), latest: Mutex::default() }
    }
}

/// One cache's side of an exchange.
pub(super) struct Member {
    exchange: Arc<Exchange>,
    /// How many of the exchange's words it has been past.
    seen: usize,
    /// Whether there was any other cache to give to, when last asked.
    has_company: bool,
    to_give: Vec<(Key, Entry)>,
    taken: Vec<(Key, Entry)>,
}

impl Member {
    pub(super) fn new(exchange: Arc<Exchange>) -> Self {
        Self { exchange, seen: 0, has_company: false, to_give: Vec::new(), taken: Vec::new() }
    }

    /// The entry must be inline: an arena belongs to its cache.
    #[inline]
    pub(super) fn offer(&mut self, key: Key, entry: Entry) {
        if self.has_company {
            self.to_give.push((key, entry));
        }
    }

    #[inline]
    pub(super) fn sync(&mut self, table: &mut Table) {
        // The pool holds the exchange too. A table that has been filled has the common words, and wants no more.
        self.has_company = Arc::strong_count(&self.exchange) > 2 && !table.has_been_full();
        if self.to_give.len() >= FEWEST {
            self.swap_words(table);
            self.to_give.clear();
        }
    }

    fn swap_words(&mut self, table: &mut Table) {
        // It never waits: the words are not worth it, and `fork` may have left the lock held.
        let Ok(mut guard) = self.exchange.latest.try_lock() else { return };
        let (latest, count) = &mut *guard;
        let fresh = (*count - self.seen).min(latest.len()).min(TAKEN_PER_GIVEN * self.to_give.len());
        self.taken.clear();
        self.taken.extend(latest.range(latest.len() - fresh..));
        latest.extend(&self.to_give);
        latest.drain(..latest.len().saturating_sub(KEPT));
        *count += self.to_give.len();
        self.seen = *count;
        drop(guard);

        let sets = table.sets();
        self.taken.iter().for_each(|&(key, _)| sets.prefetch(key));
        self.taken.iter().for_each(|&(key, entry)| table.insert(key, entry));
    }
}
