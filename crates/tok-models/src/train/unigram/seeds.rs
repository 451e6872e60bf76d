//! The seed vocabulary, from a suffix array: the characters, and the common substrings that aren't always followed
//! by the same character. The array also tells where each occurs, so no trie is needed.

use std::cmp::Reverse;
use std::ops::Range;

use libsais::SuffixArrayConstruction;
use rayon::prelude::*;

use super::Piece;
use super::corpus::{Corpus, MAX_RUN};
use super::lattice::{Chains, NONE};
use crate::Error;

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
pub(super) fn find(corpus: &Corpus, limits: &Limits<'_>) -> Result<(Vec<Piece>, Chains), Error> {
    let suffixes = sorted_suffixes(corpus)?;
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
    Ok((seeds.into_iter().map(piece).collect(), chains))
}

fn sorted_suffixes(corpus: &Corpus) -> Result<Vec<Suffix>, Error> {
    // Characters are numbered densely from 1, in order, and a 0 ends each run.
    let mut numbers = vec![0; corpus.chars.iter().max().map_or(0, |&c| c as usize + 1)];
    corpus.chars.iter().for_each(|&c| numbers[c as usize] = 1);
    numbers.iter_mut().filter(|number| **number > 0).zip(1..).for_each(|(number, next)| *number = next);
    let mut text: Vec<i32> = Vec::with_capacity(corpus.chars.len() + corpus.runs.len());
    for (run, _) in &corpus.runs {
        text.extend(corpus.chars[run.start as usize..run.end as usize].iter().map(|&c| numbers[c as usize]));
        text.push(0);
    }
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let array = SuffixArrayConstruction::for_text_mut(&mut text)
        .in_owned_buffer32()
        .single_threaded()
        .run()
        .map_err(|error| Error::Invalid(format!("building the suffix array failed: {error:?}")))?
        .into_vec();

    // The text now becomes each place's run.
    let mut run = 0;
    for number in &mut text {
        let ends = std::mem::replace(number, run) == 0;
        run += i32::from(ends);
    }
    let suffix = |&at: &i32| Suffix { at: (at - text[at as usize]) as u32, run: text[at as usize] as u32 };
    Ok(array[corpus.runs.len()..].par_iter().map(suffix).collect())
}

/// Walks the suffixes in order, keeping a count for each prefix of the current one.
fn repeats(corpus: &Corpus, suffixes: &[Suffix], limits: &Limits<'_>) -> Vec<Seed> {
    let (mut characters, mut seeds) = (Vec::new(), Vec::new());
    // For each length: the first suffix with this prefix, and the sum of the counts before that.
    let mut opened = [(0, 0); MAX_RUN + 1];
    let (mut previous, mut sum): (&[char], u64) = (&[], 0);
    let texts = suffixes.iter().map(|suffix| {
        let (run, count) = &corpus.runs[suffix.run as usize];
        let text = &corpus.chars[suffix.at as usize..run.end as usize];
        (&text[..text.len().min(limits.max_len)], *count)
    });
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
