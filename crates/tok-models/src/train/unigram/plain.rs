//! The plain twin of the suffix array and the chains: counts every substring, and looks each one up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::corpus::{Corpus, Piece};
use super::lattice::Lattice;
use super::seeds::Limits;

pub(super) struct Table<'a> {
    /// What follows each place in its run, up to the length of the longest piece.
    rests: Vec<&'a [char]>,
    /// In order.
    pieces: Vec<&'a [char]>,
}

pub(super) fn seed<'a>(corpus: &'a Corpus, limits: &Limits<'_>) -> (Vec<Piece>, Table<'a>) {
    // For each substring: a place, its count, and what follows it.
    let mut substrings = BTreeMap::<&[char], (u32, u64, BTreeSet<Option<char>>)>::new();
    let mut rests = Vec::new();
    for (run, count) in &corpus.runs {
        for at in run.clone() {
            let rest = &corpus.chars[at as usize..(run.end as usize).min(at as usize + limits.max_len)];
            rests.push(rest);
            for len in 1..=rest.len() {
                let entry = substrings.entry(&rest[..len]).or_insert((at, 0, BTreeSet::new()));
                entry.1 += count;
                entry.2.insert(rest.get(len).copied());
            }
        }
    }
    let (mut seeds, mut longer): (Vec<_>, Vec<_>) =
        substrings.into_iter().partition(|(text, _)| text.len() == 1);
    longer.retain(|(text, (_, count, next))| {
        (next.len() > 1 || next.contains(&None)) && limits.allows(text, *count)
    });
    longer.sort_by_key(|(text, (_, count, _))| Reverse(count * text.len() as u64));
    seeds.extend(longer.into_iter().take(limits.most));
    seeds.sort();
    let (pieces, texts) = seeds
        .into_iter()
        .map(|(text, (at, count, _))| {
            (Piece { at, len: text.len() as u32, count: (count * text.len() as u64) as f64 }, text)
        })
        .unzip();
    (pieces, Table { rests, pieces: texts })
}

impl Lattice for Table<'_> {
    fn pieces_at(&self, at: usize) -> impl Iterator<Item = (usize, usize)> {
        let rest = self.rests[at];
        (1..=rest.len())
            .rev()
            .filter_map(move |len| Some((self.pieces.binary_search(&&rest[..len]).ok()?, len)))
    }

    fn retain(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.pieces.retain(|_| keep.next() == Some(&true));
    }
}
