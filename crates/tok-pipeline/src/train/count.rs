//! Counts words on all threads. Text is counted in blocks whose size is fixed, and their counts are added up in
//! order, so neither the order of the words nor what a memory bound drops depends on the threads.

use std::collections::BTreeSet;

use rayon::prelude::*;
use tok_models::train::{Dropped, WordCounts};

use super::copies::Sections;
use super::words::Words;
use crate::Error;
use crate::sections::Section;

const BLOCK: usize = 256 << 10;
const BLOCKS_PER_THREAD: usize = 4;

pub(super) struct Counter {
    words: Words,
    blocks: Vec<Sections>,
    /// The last round's counts, which are added up while the next round is counted.
    counted: Vec<WordCounts>,
    total: Total,
}

/// The words of a whole corpus.
#[derive(Default)]
pub(super) struct Total {
    pub(super) counts: WordCounts,
    max_memory: Option<usize>,
    pub(super) dropped: Dropped,
    held_out: WordCounts,
    /// The characters of dropped words still belong in the alphabet.
    dropped_chars: ahash::AHashSet<char>,
}

impl Counter {
    pub(super) fn new(words: Words, max_memory: Option<usize>) -> Self {
        Self {
            words,
            blocks: Vec::new(),
            counted: Vec::new(),
            total: Total { max_memory, ..Total::default() },
        }
    }

    /// Returns whether a round of counting ran.
    pub(super) fn push(&mut self, section: Section<'_>) -> Result<bool, Error> {
        let is_full = self.blocks.last().is_none_or(|block| block.text.len() >= BLOCK);
        let is_due = is_full && self.blocks.len() >= BLOCKS_PER_THREAD * rayon::current_num_threads();
        if is_due {
            self.round()?;
        }
        self.blocks.extend(is_full.then(Sections::default));
        if let Some(block) = self.blocks.last_mut() {
            block.push(section);
        }
        Ok(is_due)
    }

    pub(super) fn finish(mut self, held_out: &Sections) -> Result<Total, Error> {
        self.round()?;
        self.counted.iter().for_each(|counts| self.total.add(counts));
        Ok(Total { held_out: self.words.count(held_out)?, ..self.total })
    }

    fn round(&mut self) -> Result<(), Error> {
        let Self { words, blocks, counted, total } = self;
        let ((), next): (_, Vec<_>) = rayon::join(
            || counted.drain(..).for_each(|counts| total.add(&counts)),
            || blocks.par_drain(..).with_max_len(1).map(|block| words.count(&block)).collect(),
        );
        self.counted = next.into_iter().collect::<Result<_, _>>()?;
        Ok(())
    }
}

impl Total {
    fn add(&mut self, counts: &WordCounts) {
        self.counts.add_all(counts);
        if let Some(bytes) = self.max_memory.filter(|&bytes| self.counts.memory() > bytes) {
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
