//! The words of a whole corpus, and what a memory bound has dropped of them.

use std::collections::BTreeSet;

use tok_models::train::{Dropped, WordCounts};

#[derive(Default)]
pub(super) struct Total {
    pub(super) counts: WordCounts,
    pub(super) dropped: Dropped,
    pub(super) held_out: WordCounts,
    /// The characters of dropped words still belong in the alphabet.
    dropped_chars: ahash::AHashSet<char>,
}

impl Total {
    /// Adds the next block's counts, and drops rare words if they all take more than `bytes`.
    pub(super) fn add_within(&mut self, counts: &WordCounts, bytes: usize) {
        self.counts.add_all(counts);
        if self.counts.memory() > bytes {
            self.shrink_to(bytes / 4 * 3);
        }
    }

    pub(super) fn shrink_to(&mut self, bytes: usize) {
        self.counts.shrink_to(bytes, &mut self.dropped, |word| self.dropped_chars.extend(word.chars()));
    }

    /// Adds the characters that were held out or dropped to `counts`, in words with a count of 0.
    pub(super) fn with_alphabet(&self, mut counts: WordCounts) -> WordCounts {
        self.held_out.iter().for_each(|(word, _)| counts.add(word, 0));
        for &c in BTreeSet::from_iter(&self.dropped_chars) {
            // Alone, and at the start, middle and end of a word.
            counts.add(&String::from(c), 0);
            counts.add(&String::from_iter([c; 3]), 0);
        }
        counts
    }
}
