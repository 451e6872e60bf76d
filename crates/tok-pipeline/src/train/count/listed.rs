//! From tables back to words in the order in which they were first seen.

use prefetch_index::prefetch_index;
use rayon::prelude::*;
use tok_models::train::WordCounts;

use super::long::LongWords;
use super::seen::Seen;
use super::short::ShortWords;

/// Sorted words have their text all over memory, so it is asked for this many words before its turn.
const AHEAD: usize = 16;

/// The words of some tables, without the tables' empty room.
#[derive(Default)]
pub(super) struct Listed {
    text: String,
    /// Each word's end in `text`.
    words: Vec<(usize, Seen)>,
}

impl Listed {
    pub(super) fn new(short: &ShortWords, long: &LongWords) -> Self {
        let mut text = String::new();
        let mut words = Vec::with_capacity(short.len() + long.len());
        let mut push = |word: &str, seen| {
            text.push_str(word);
            words.push((text.len(), seen));
        };
        for word in short.iter() {
            let (bytes, len) = word.key.bytes();
            push(str::from_utf8(&bytes[..len]).expect("a key is a whole word"), word.seen);
        }
        long.iter().for_each(|(word, seen)| push(word, seen));
        Self { text, words }
    }

    fn iter(&self) -> impl Iterator<Item = (&str, Seen)> {
        let starts = std::iter::once(0).chain(self.words.iter().map(|&(end, _)| end));
        starts.zip(&self.words).map(|(start, &(end, seen))| (&self.text[start..end], seen))
    }
}

/// The words of one list, in the corpus's order.
pub(super) fn in_order(list: &Listed) -> WordCounts {
    let mut words = Vec::from_iter(list.iter());
    words.sort_unstable_by_key(|(_, seen)| seen.first);
    counts(&words)
}

/// The same for lists that have no word in common, on all threads.
pub(super) fn all_in_order(lists: &[Listed]) -> WordCounts {
    let mut words = Vec::with_capacity(lists.iter().map(|list| list.words.len()).sum());
    words.extend(lists.iter().flat_map(Listed::iter));
    words.par_sort_unstable_by_key(|(_, seen)| seen.first);
    counts(&words)
}

fn counts(words: &[(&str, Seen)]) -> WordCounts {
    WordCounts::from_distinct(words.iter().enumerate().map(|(at, &(word, seen))| {
        if let Some((later, _)) = words.get(at + AHEAD) {
            prefetch_index(later.as_bytes(), 0);
        }
        (word, seen.count)
    }))
}
