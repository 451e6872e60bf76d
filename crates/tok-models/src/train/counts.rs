//! Words and how often each occurs, in the order in which they were first seen.

use std::collections::BTreeMap;
use std::fmt;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::Error;

/// What a word takes besides its text: an [`Item`], and its share of a table that has just grown.
const OVERHEAD: usize = 28;
/// Keeps every sum of counts, and Unigram's fractions of them, within 64 bits.
const MAX_WEIGHT: u128 = 1 << 56;
/// Trainers index the characters of the distinct words with 31 bits.
const MAX_TEXT: usize = i32::MAX as usize / 2;
/// So many words are hashed at a time when the table is filled afresh.
const BATCH: usize = 256;

/// Words and their counts, in the order in which they were first seen.
#[derive(Clone, Default)]
pub struct WordCounts {
    text: String,
    items: Vec<Item>,
    table: HashTable<u32>,
    hasher: ahash::RandomState,
}

#[derive(Clone, Copy)]
struct Item {
    /// The word starts where the one before ends.
    end: usize,
    count: u64,
}

/// What was forgotten to save memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// Entries. A word that comes back and is dropped again counts again.
    pub words: u64,
    /// The sum of their counts.
    pub occurrences: u64,
    /// The highest of their counts.
    pub highest_count: u64,
}

#[inline]
fn word_at<'a>(text: &'a str, items: &[Item], index: usize) -> &'a str {
    &text[index.checked_sub(1).map_or(0, |before| items[before].end)..items[index].end]
}

impl WordCounts {
    /// No words.
    pub fn new() -> Self {
        Self::default()
    }

    /// Words that all differ, which is quicker than adding them. A word that is given twice gets two entries.
    pub fn from_distinct<'a>(words: impl ExactSizeIterator<Item = (&'a str, u64)>) -> Self {
        let mut counts = Self::new();
        counts.items.reserve_exact(words.len());
        for (word, count) in words.filter(|(word, _)| !word.is_empty()) {
            counts.text.push_str(word);
            counts.items.push(Item { end: counts.text.len(), count });
        }
        counts.index_all();
        counts
    }

    /// Adds to a word's count. A word whose count stays 0 gives only its characters, to the alphabet.
    #[inline]
    pub fn add(&mut self, word: &str, count: u64) {
        let Self { text, items, table, hasher } = self;
        let known = |&index: &u32| word_at(text, items, index as usize);
        match table.entry(hasher.hash_one(word), |at| known(at) == word, |at| hasher.hash_one(known(at))) {
            Entry::Occupied(entry) => {
                let item = &mut items[*entry.get() as usize];
                item.count = item.count.saturating_add(count);
            }
            Entry::Vacant(_) if word.is_empty() => {}
            Entry::Vacant(entry) => {
                entry.insert(items.len() as u32);
                text.push_str(word);
                items.push(Item { end: text.len(), count });
            }
        }
    }

    /// Adds all of another's counts, in its order.
    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(word, count)| self.add(word, count));
    }

    /// The number of distinct words.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Each word and its count.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        let text = |index| word_at(&self.text, &self.items, index);
        self.items.iter().enumerate().map(move |(index, item)| (text(index), item.count))
    }

    /// The bytes that the words take: their text, and 28 more for each.
    pub fn memory(&self) -> usize {
        self.text.len() + OVERHEAD * self.items.len()
    }

    /// Forgets the rarest words until [`memory`](Self::memory) is at most `bytes`, the latest first among equals.
    /// Each is added to `dropped` and shown to `on_drop`.
    pub fn shrink_to(&mut self, bytes: usize, dropped: &mut Dropped, mut on_drop: impl FnMut(&str)) {
        let mut by_count = BTreeMap::<u64, usize>::new();
        self.iter().for_each(|(word, count)| *by_count.entry(count).or_default() += word.len() + OVERHEAD);
        let mut spare = bytes;
        let overflows =
            |&(_, &size): &(&u64, &usize)| spare.checked_sub(size).map(|rest| spare = rest).is_none();
        let Some((&border, _)) = by_count.iter().rev().find(overflows) else { return };

        let Self { text, items, .. } = self;
        // The words move up in place, since there may be no memory for a copy.
        let mut bytes = std::mem::take(text).into_bytes();
        let (mut read, mut written) = (0, 0);
        items.retain_mut(|item| {
            let range = std::mem::replace(&mut read, item.end)..item.end;
            let size = range.len() + OVERHEAD;
            if item.count < border || item.count == border && size > spare {
                dropped.words += 1;
                dropped.occurrences = dropped.occurrences.saturating_add(item.count);
                dropped.highest_count = dropped.highest_count.max(item.count);
                on_drop(str::from_utf8(&bytes[range]).unwrap_or_default());
                return false;
            }
            spare -= if item.count == border { size } else { 0 };
            item.end = written + range.len();
            bytes.copy_within(range, std::mem::replace(&mut written, item.end));
            true
        });
        bytes.truncate(written);
        *text = String::from_utf8(bytes).expect("only whole words were moved");
        self.index_all();
    }

    /// Fills the table afresh from the items.
    fn index_all(&mut self) {
        let Self { text, items, table, hasher } = self;
        let hash = |&index: &u32| hasher.hash_one(word_at(text, items, index as usize));
        table.clear();
        table.reserve(items.len(), hash);
        // Hashing has branches that can't be guessed. Without it between them, the insertions wait for memory together.
        let mut hashes = Vec::new();
        for first in (0..items.len() as u32).step_by(BATCH) {
            hashes.clear();
            hashes.extend((first..items.len() as u32).take(BATCH).map(|index| hash(&index)));
            for (index, &known) in (first..).zip(&hashes) {
                table.insert_unique(known, index, hash);
            }
        }
    }

    /// Whether a trainer can take these words.
    pub(super) fn check(&self) -> Result<(), Error> {
        let weight = self.iter().map(|(word, count)| word.len() as u128 * u128::from(count)).sum();
        match weight {
            0 => Err(Error::EmptyCorpus),
            MAX_WEIGHT.. => {
                Err(Error::Invalid(format!("the counts stand for {weight} bytes of text; the limit is 2^56")))
            }
            _ if self.text.len() > MAX_TEXT => Err(Error::Invalid(format!(
                "the distinct words have {} bytes, and the limit is 1 GiB; bound the memory for counts",
                self.text.len()
            ))),
            _ => Ok(()),
        }
    }
}

impl<S: AsRef<str>> FromIterator<(S, u64)> for WordCounts {
    fn from_iter<I: IntoIterator<Item = (S, u64)>>(words: I) -> Self {
        let mut counts = Self::new();
        words.into_iter().for_each(|(word, count)| counts.add(word.as_ref(), count));
        counts
    }
}

impl fmt::Debug for WordCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WordCounts({} words)", self.len())
    }
}
