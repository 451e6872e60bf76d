//! The seed vocabulary, from a suffix array: the characters, and the common substrings that aren't always followed
//! by the same character. The array also tells where each occurs, so no trie is needed.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::corpus::{Corpus, MAX_RUN, Piece};
use super::lattice::{Chains, NONE};

pub(super) struct Limits<'a> {
    pub(super) max_len: usize,
    pub(super) min_count: u64,
    /// How many seeds of several characters to keep, by the text that they cover.
    pub(super) most: usize,
    pub(super) reserved: &'a [String],
}

impl Limits<'_> {
    /// Whether a substring of several characters may be a seed.
    pub(super) fn allows(&self, text: &[char], count: u64) -> bool {
        count >= self.min_count && !self.reserved.iter().any(|token| token.chars().eq(text.iter().copied()))
    }
}

/// Where a suffix starts, and the run that it ends with.
#[derive(Clone, Copy)]
struct Suffix {
    at: u32,
    run: u32,
}

impl Suffix {
    /// Its first characters.
    fn text(self, corpus: &Corpus, max_len: usize) -> &[char] {
        let text = &corpus.chars[self.at as usize..corpus.runs[self.run as usize].0.end as usize];
        &text[..text.len().min(max_len)]
    }
}

struct Seed {
    /// The suffixes that start with it.
    suffixes: Range<u32>,
    len: u32,
    count: u64,
}

impl Seed {
    /// Puts seeds in the order of their text.
    fn order(&self) -> (u32, u32) {
        (self.suffixes.start, self.len)
    }
}

/// The seeds in the order of their text, and their lattice.
pub(super) fn find(corpus: &Corpus, limits: &Limits<'_>) -> (Vec<Piece>, Chains) {
    let suffixes = sorted_suffixes(corpus, limits.max_len);
    let mut seeds = repeats(corpus, &suffixes, limits);
    seeds.par_sort_unstable_by_key(Seed::order);

    // The seeds' ranges nest, and the innermost around a suffix is the longest piece there.
    let mut chains =
        Chains { longest: vec![NONE; corpus.chars.len()], links: Vec::with_capacity(seeds.len()) };
    let mut open: Vec<u32> = Vec::new();
    for (index, suffix) in (0..).zip(&suffixes) {
        while open.pop_if(|id| seeds[*id as usize].suffixes.end <= index).is_some() {}
        while let Some(seed) = seeds.get(chains.links.len()).filter(|seed| seed.suffixes.start == index) {
            chains.links.push((open.last().copied().unwrap_or(NONE), seed.len));
            open.push(chains.links.len() as u32 - 1);
        }
        chains.longest[suffix.at as usize] = open.last().copied().unwrap_or(NONE);
    }
    let piece = |seed: Seed| Piece {
        at: suffixes[seed.suffixes.start as usize].at,
        len: seed.len,
        count: (seed.count * u64::from(seed.len)) as f64,
    };
    (seeds.into_iter().map(piece).collect(), chains)
}

/// Every suffix of every run, in the order of its first `max_len` characters. No seed is longer.
fn sorted_suffixes(corpus: &Corpus, max_len: usize) -> Vec<Suffix> {
    // Characters are numbered densely from 1, in order, so that as many as possible fit a key of 64 bits.
    let mut numbers = vec![0u32; corpus.chars.iter().max().map_or(0, |&c| c as usize + 1)];
    corpus.chars.iter().for_each(|&c| numbers[c as usize] = 1);
    numbers.iter_mut().filter(|number| **number > 0).zip(1..).for_each(|(number, next)| *number = next);
    let bits = numbers.last().map_or(1, |last| last.ilog2() + 1);
    let in_key = (u64::BITS / bits) as usize;

    let mut keyed = Vec::with_capacity(corpus.chars.len());
    for (run, (range, _)) in (0..).zip(&corpus.runs) {
        let mut key = 0u64;
        keyed.extend(range.clone().rev().map(|at| {
            key = key >> bits
                | u64::from(numbers[corpus.chars[at as usize] as usize]) << (bits * (in_key as u32 - 1));
            (key, Suffix { at, run })
        }));
    }
    keyed.par_sort_unstable_by_key(|&(key, _)| key);

    // Only suffixes that fill their key can still differ.
    let fills_key = |key: u64| key & ((1 << bits) - 1) != 0;
    keyed.par_chunk_by_mut(|a, b| a.0 == b.0).filter(|same| fills_key(same[0].0)).for_each(|same| {
        same.sort_unstable_by_key(|(_, suffix)| suffix.text(corpus, max_len).get(in_key..));
    });
    let mut suffixes: Vec<Suffix> = keyed.into_iter().map(|(_, suffix)| suffix).collect();
    suffixes.shrink_to_fit();
    suffixes
}

/// Walks the suffixes in order, keeping a count for each prefix of the current one.
fn repeats(corpus: &Corpus, suffixes: &[Suffix], limits: &Limits<'_>) -> Vec<Seed> {
    let (mut characters, mut seeds) = (Vec::new(), Vec::new());
    // For each length: the first suffix with this prefix, and the sum of the counts before that.
    let mut opened = [(0, 0); MAX_RUN + 1];
    let (mut previous, mut sum): (&[char], u64) = (&[], 0);
    let texts = suffixes
        .iter()
        .map(|suffix| (suffix.text(corpus, limits.max_len), corpus.runs[suffix.run as usize].1));
    for (index, (text, weight)) in (0..).zip(texts.chain([(&[][..], 0)])) {
        let shared = previous.iter().zip(text).take_while(|(a, b)| a == b).count();
        for len in shared + 1..=previous.len() {
            let (first, before) = opened[len];
            let seed = Seed { suffixes: first..index, len: len as u32, count: sum - before };
            let branches = len == previous.len() || opened[len + 1].0 != first;
            if len == 1 {
                characters.push(seed);
            } else if branches && limits.allows(&previous[..len], seed.count) {
                seeds.push(seed);
            }
        }
        if seeds.len() > 2 * limits.most {
            keep_best(&mut seeds, limits.most);
        }
        opened[shared + 1..text.len() + 1].fill((index, sum));
        (previous, sum) = (text, sum + weight);
    }
    keep_best(&mut seeds, limits.most);
    seeds.extend(characters);
    seeds
}

fn keep_best(seeds: &mut Vec<Seed>, most: usize) {
    if seeds.len() > most {
        seeds.select_nth_unstable_by_key(most, |seed| {
            (Reverse(seed.count * u64::from(seed.len)), seed.order())
        });
        seeds.truncate(most);
    }
}
