//! All the ways to spell each run in pieces, and the sums and searches over them.

use rayon::prelude::*;

use super::corpus::{Corpus, MAX_RUN, Piece};

pub(super) const NONE: u32 = u32::MAX;

/// Each character is worth this factor. It cancels out, and with [`RAREST`] it keeps any run within 1e±256.
const BOOST: f64 = 1e4;
/// No single character is taken to be less likely than this.
const RAREST: f64 = 1e-8;

/// Which pieces occur where.
pub(super) trait Lattice: Sync {
    /// The id and length of each piece that starts at a place, longest first.
    fn pieces_at(&self, at: usize) -> impl Iterator<Item = (usize, usize)>;
    /// Drops pieces, and numbers the rest from 0 again.
    fn retain(&mut self, keep: &[bool]);
}

/// The pieces at a place are the longest one and its prefixes, so four bytes for each place hold the lattice.
pub(super) struct Chains {
    /// For each place.
    pub(super) longest: Vec<u32>,
    /// For each piece: its longest prefix that is a piece, which has a lower id, and its own length.
    pub(super) links: Vec<(u32, u32)>,
}

impl Lattice for Chains {
    #[inline]
    fn pieces_at(&self, at: usize) -> impl Iterator<Item = (usize, usize)> {
        let mut next = self.longest[at] as usize;
        std::iter::from_fn(move || {
            let &(shorter, len) = self.links.get(next)?;
            Some((std::mem::replace(&mut next, shorter as usize), len as usize))
        })
    }

    fn retain(&mut self, keep: &[bool]) {
        // For each old id, the new id of the piece or of its longest prefix that stays.
        let (mut heirs, mut links) = (Vec::with_capacity(keep.len()), Vec::new());
        for (&(shorter, len), &kept) in self.links.iter().zip(keep) {
            let shorter = heirs.get(shorter as usize).copied().unwrap_or(NONE);
            heirs.push(if kept { links.len() as u32 } else { shorter });
            links.extend(kept.then_some((shorter, len)));
        }
        self.links = links;
        self.longest.par_iter_mut().with_min_len(1 << 16).for_each(|id| *id = heirs[*id as usize]);
    }
}

/// A step of EM: how often each piece is expected to be used, if its probability follows from its count so far.
pub(super) fn expected_counts(corpus: &Corpus, lattice: &impl Lattice, pieces: &[Piece]) -> Vec<f64> {
    let weights = weights(pieces);
    // Sums are in fixed point, so that they don't depend on how the runs are shared among threads.
    let characters: u64 = corpus.runs.iter().map(|(run, count)| run.len() as u64 * count).sum();
    let unit = (1u64 << characters.leading_zeros().saturating_sub(2)) as f64;

    let sum_over = |runs: &[(std::ops::Range<u32>, u64)]| {
        let (mut sums, mut after) = (vec![0i64; pieces.len()], [0.0; MAX_RUN + 1]);
        let mut edges = Vec::new();
        for (run, count) in runs {
            // The weight of all the ways from each place to the end of the run.
            let (start, len) = (run.start as usize, run.len());
            after[len] = 1.0;
            edges.clear();
            for at in (0..len).rev() {
                let mut sum = 0.0;
                for (id, piece_len) in lattice.pieces_at(start + at) {
                    sum += weights[id] * after[at + piece_len];
                    edges.push((id as u32, at as u8, (at + piece_len) as u8));
                }
                after[at] = sum;
            }
            // The same from the start to each place, scaled so that all the ways add up to the run's count.
            let mut before = [0.0; MAX_RUN + 1];
            before[0] = 1.0 / after[0];
            let scale = *count as f64 * unit;
            for &(id, from, to) in edges.iter().rev() {
                let through = before[usize::from(from)] * weights[id as usize];
                before[usize::from(to)] += through;
                sums[id as usize] += (through * after[usize::from(to)] * scale) as i64;
            }
        }
        sums
    };
    let add = |mut sums: Vec<i64>, more: Vec<i64>| {
        sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        sums
    };
    let share = corpus.runs.len().div_ceil(4 * rayon::current_num_threads()).max(1024);
    let sums = corpus.runs.par_chunks(share).map(sum_over).reduce_with(add).unwrap_or_default();
    sums.into_iter().map(|sum| sum as f64 / unit).collect()
}

/// Each piece's probability, times [`BOOST`] for each of its characters.
fn weights(pieces: &[Piece]) -> Vec<f64> {
    let total = pieces.iter().map(|piece| piece.count).sum::<f64>().max(1.0);
    let boosts: Vec<f64> = std::iter::successors(Some(1.0), |x| Some(x * BOOST)).take(MAX_RUN + 1).collect();
    let weight = |&Piece { len, count, .. }: &Piece| {
        // Close to exp(digamma(count)), the Bayesian estimate that starves pieces which are barely used.
        let discounted = if count >= 1.0 { count - 0.5 } else { count * count / 2.0 };
        (discounted / total).max(if len == 1 { RAREST } else { 0.0 }) * boosts[len as usize]
    };
    pieces.iter().map(weight).collect()
}

/// The cheapest way to spell a piece in two or more others.
pub(super) fn respell(lattice: &impl Lattice, piece: &Piece, costs: &[f64], spelling: &mut Vec<u32>) {
    let len = piece.len as usize;
    // From each place to the end: the cost, the first piece, and where that ends.
    let mut best = [(0.0, 0, 0u8); MAX_RUN + 1];
    for at in (0..len).rev() {
        best[at].0 = f64::INFINITY;
        for (id, part) in lattice.pieces_at(piece.at as usize + at) {
            if part < len && at + part <= len && costs[id] + best[at + part].0 < best[at].0 {
                best[at] = (costs[id] + best[at + part].0, id as u32, (at + part) as u8);
            }
        }
    }
    spelling.clear();
    let mut at = 0;
    while at < len {
        spelling.push(best[at].1);
        at = best[at].2.into();
    }
}
