//! Chooses the characters that get a token.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::{Options, WordCounts};

/// The initial alphabet and the commonest characters up to the coverage, in code point order.
pub(super) fn choose(words: &WordCounts, options: &Options) -> Vec<char> {
    let mut counts = AHashMap::<char, u64>::new();
    for (word, count) in words.iter() {
        word.chars().for_each(|c| *counts.entry(c).or_default() += count);
    }
    let mut ranked: Vec<(char, u64)> = counts.into_iter().collect();
    if let Some(coverage) = options.coverage.filter(|&share| share < 1.0) {
        ranked.sort_unstable_by_key(|&(c, count)| (Reverse(count), c));
        let mut wanted = coverage * ranked.iter().map(|&(_, count)| count).sum::<u64>() as f64;
        ranked.retain(|&(_, count)| {
            let needed = wanted > 0.0;
            wanted -= count as f64;
            needed
        });
    }
    let mut alphabet = options.initial_alphabet.clone();
    alphabet.extend(ranked.iter().map(|&(c, _)| c));
    alphabet.sort_unstable();
    alphabet.dedup();
    alphabet
}
