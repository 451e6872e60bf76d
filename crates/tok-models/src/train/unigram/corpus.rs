//! The distinct words, laid end to end as runs of characters that all have a token.

use std::ops::Range;

use ahash::AHashSet;

use crate::train::WordCounts;

/// A longer run is cut, which keeps the product of its probabilities within a float's range.
pub(super) const MAX_RUN: usize = 64;

#[derive(Default)]
pub(super) struct Corpus {
    pub(super) chars: Vec<char>,
    /// Where each run is in `chars`, and its count.
    pub(super) runs: Vec<(Range<u32>, u64)>,
}

impl Corpus {
    /// Each character of the alphabet is a run too, with no count, so that every piece has a place.
    pub(super) fn new(words: &WordCounts, alphabet: &[char]) -> Self {
        let known: AHashSet<char> = alphabet.iter().copied().collect();
        let (mut corpus, mut chars) = (Self::default(), Vec::new());
        alphabet.iter().for_each(|&c| corpus.push(&[c], 0));
        for (word, count) in words.iter().filter(|&(_, count)| count > 0) {
            chars.clear();
            chars.extend(word.chars());
            let runs = chars.split(|c| !known.contains(c)).flat_map(|run| run.chunks(MAX_RUN));
            runs.for_each(|run| corpus.push(run, count));
        }
        corpus
    }

    fn push(&mut self, run: &[char], count: u64) {
        let start = self.chars.len() as u32;
        self.chars.extend_from_slice(run);
        self.runs.push((start..self.chars.len() as u32, count));
    }

    pub(super) fn piece(&self, piece: &Piece) -> &[char] {
        &self.chars[piece.at as usize..][..piece.len as usize]
    }
}

/// A substring of the corpus, and how often it is expected to be a token.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// One place where it occurs, in characters.
    pub(super) at: u32,
    pub(super) len: u32,
    pub(super) count: f64,
}
