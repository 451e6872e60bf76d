//! Counts the words that are too long to be their own keys.

use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::seen::Seen;

#[derive(Default)]
pub(super) struct LongWords {
    text: String,
    table: HashTable<Word>,
    hasher: ahash::RandomState,
}

struct Word {
    /// Kept so that the table can grow without reading the text.
    hash: u64,
    text: Range<usize>,
    seen: Seen,
}

impl LongWords {
    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    pub(super) fn memory(&self) -> usize {
        self.text.len() + size_of::<Word>() * self.table.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, Seen)> {
        self.table.iter().map(|word| (&self.text[word.text.clone()], word.seen))
    }

    /// Forgets the words, and keeps the room.
    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.table.clear();
    }

    pub(super) fn add(&mut self, word: &str, seen: Seen) {
        let hash = self.hasher.hash_one(word.as_bytes());
        let is_same = |known: &Word| self.text.as_bytes()[known.text.clone()] == *word.as_bytes();
        match self.table.entry(hash, is_same, |known| known.hash) {
            Entry::Occupied(known) => known.into_mut().seen.add(seen),
            Entry::Vacant(free) => {
                let start = self.text.len();
                self.text.push_str(word);
                free.insert(Word { hash, text: start..self.text.len(), seen });
            }
        }
    }
}
