//! The words that one thread has counted lately.

use super::long::LongWords;
use super::seen::{Position, Seen};
use super::short::{Key, MAX_SHORT, Short, ShortWords};

/// Short words go to their table in batches of at least so many, however short the texts are.
const BATCH: usize = 2048;
/// A tally is full when its short words would soon need more than 8 MB of slots.
const MAX_SHORT_WORDS: usize = 100_000;
/// It is also full when its long words take this many bytes.
const MAX_LONG_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Tally {
    pub(super) short: ShortWords,
    pub(super) long: LongWords,
    /// The position of the next word.
    next: Position,
    /// Short words that aren't in the table yet.
    batch: Vec<Short>,
    /// A copy of some text, after which any word's 16 bytes can be read.
    padded: Vec<u8>,
}

impl Tally {
    /// Runs `count`, which adds the words that stand in the corpus from `start` on.
    pub(super) fn count_from<T>(&mut self, start: Position, count: impl FnOnce(&mut Self) -> T) -> T {
        self.next = start;
        let outcome = count(self);
        self.add_batch();
        outcome
    }

    /// Adds the words `text[starts[i]..ends[i]]`, which are in order and not empty.
    pub(crate) fn add_all(&mut self, text: &str, starts: &[usize], ends: &[usize]) {
        for (starts, ends) in starts.chunks(BATCH).zip(ends.chunks(BATCH)) {
            self.add_some(text, starts, ends);
        }
    }

    /// Adds a word that stands for `count` occurrences.
    pub(crate) fn add(&mut self, word: &str, count: u64) {
        let seen = Seen { count, first: self.next };
        self.next += 1;
        match word.len() {
            0 => {}
            len @ ..=MAX_SHORT => {
                let mut bytes = [0; 16];
                bytes[..len].copy_from_slice(word.as_bytes());
                self.batch.push(Short { key: Key::new(bytes, len), seen });
            }
            _ => self.long.add(word, seen),
        }
        if self.batch.len() >= BATCH {
            self.add_batch();
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.short.len() > MAX_SHORT_WORDS || self.long.memory() > MAX_LONG_BYTES
    }

    pub(super) fn clear(&mut self) {
        self.short.clear();
        self.long.clear();
    }

    fn add_some(&mut self, text: &str, starts: &[usize], ends: &[usize]) {
        let (Some(&first), Some(&last)) = (starts.first(), ends.last()) else { return };
        self.padded.clear();
        self.padded.extend_from_slice(&text.as_bytes()[first..last]);
        self.padded.extend_from_slice(&[0; 16]);

        for ((&start, &end), position) in starts.iter().zip(ends).zip(self.next..) {
            let seen = Seen { count: 1, first: position };
            match self.padded[start - first..].first_chunk() {
                Some(&bytes) if end - start <= MAX_SHORT => {
                    self.batch.push(Short { key: Key::new(bytes, end - start), seen });
                }
                _ => self.long.add(&text[start..end], seen),
            }
        }
        self.next += starts.len() as u64;
        if self.batch.len() >= BATCH {
            self.add_batch();
        }
    }

    fn add_batch(&mut self) {
        self.short.add_all(&self.batch);
        self.batch.clear();
    }
}
