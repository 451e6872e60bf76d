//! Every token that could stand anywhere in a piece, as the edges of a graph. The plain twin, the n best paths
//! and sampling all work on it.

use super::tables::{Flavor, Unigram, can_match};
use super::viterbi::{RESTART, UNMATCHED};

use crate::{Sampler, Token};

pub(super) struct Lattice {
    /// By rising start, then by rising end.
    edges: Vec<(Token, f64)>,
    len: usize,
}

impl Lattice {
    pub(super) fn new(model: &Unigram, piece: &str) -> Self {
        Self::build(model, piece, |at| {
            model.trie.prefixes(&piece[at..]).filter(|&(id, _)| (id as usize) < model.vocab.len()).collect()
        })
    }

    /// The same lattice, by looking up every substring.
    pub(super) fn plain(model: &Unigram, piece: &str) -> Self {
        let matches = |id: &u32| match &model.flavor {
            Flavor::Json { .. } => true,
            Flavor::SentencePiece { kinds, .. } => can_match(kinds[*id as usize]),
        };
        let token_at =
            |at: usize, len: usize| Some((model.vocab.id(piece.get(at..at + len)?).filter(matches)?, len));
        Self::build(model, piece, |at| {
            (1..=model.vocab.longest()).filter_map(|len| token_at(at, len)).collect()
        })
    }

    fn build(model: &Unigram, piece: &str, tokens_at: impl Fn(usize) -> Vec<(u32, usize)>) -> Self {
        let score = |id: u32| match &model.flavor {
            Flavor::Json { scores, .. } => {
                if id == UNMATCHED {
                    scores.unmatched
                } else {
                    scores.of(id)
                }
            }
            Flavor::SentencePiece { scores, .. } => {
                if id == UNMATCHED { scores.unmatched } else { scores.of(id) }.into()
            }
        };
        let mut edges = Vec::new();
        for (start, c) in piece.char_indices() {
            let mut found = tokens_at(start);
            if found.iter().all(|&(_, len)| len != c.len_utf8()) {
                found.insert(0, (UNMATCHED, c.len_utf8()));
            }
            edges.extend(
                found.into_iter().map(|(id, len)| (Token { id, start, end: start + len }, score(id))),
            );
        }
        Self { edges, len: piece.len() }
    }

    /// Viterbi's algorithm. With `running`, sums are rounded and restarted as SentencePiece does.
    pub(super) fn best(&self, running: bool) -> Vec<Token> {
        let round = |sum: f64| if running { f64::from(sum as f32) } else { sum };
        let mut best: Vec<Option<(f64, Token)>> = vec![None; self.len + 1];
        let sum_at = |best: &[Option<(f64, Token)>], at: usize| best[at].map_or(0.0, |(sum, _)| sum);
        for &(token, score) in &self.edges {
            let here = sum_at(&best, token.start);
            if running && here.abs() > RESTART.into() {
                best[token.start..].iter_mut().flatten().for_each(|(sum, _)| *sum = round(*sum - here));
            }
            let sum = round(sum_at(&best, token.start) + score);
            if best[token.end].is_none_or(|(other, _)| sum > other) {
                best[token.end] = Some((sum, token));
            }
        }
        self.walk_back(|end| best[end].map(|(_, token)| token))
    }

    /// The `n` best paths with their scores, best first: Viterbi's algorithm, keeping `n` at each position.
    pub(super) fn nbest(&self, n: usize) -> Vec<(Vec<Token>, f64)> {
        // A path is its score, its last token, and its place among the paths that end where that token starts.
        let mut paths: Vec<Vec<(f64, Option<Token>, usize)>> = vec![Vec::new(); self.len + 1];
        paths[0].push((0.0, None, 0));
        for &(token, score) in &self.edges {
            let (earlier, later) = paths.split_at_mut(token.end);
            later[0].extend(
                earlier[token.start].iter().enumerate().map(|(at, path)| (path.0 + score, Some(token), at)),
            );
            later[0].sort_by(|a, b| b.0.total_cmp(&a.0));
            later[0].truncate(n);
        }
        let tokens = |mut place: usize| {
            self.walk_back(|end| {
                let token;
                (_, token, place) = paths[end][place];
                token
            })
        };
        paths[self.len].iter().take(n).enumerate().map(|(place, path)| (tokens(place), path.0)).collect()
    }

    /// A path drawn in proportion to its probability to the power alpha: sum forwards, then draw backwards.
    pub(super) fn sample(&self, sampler: &mut Sampler) -> Vec<Token> {
        if let Some(n) = sampler.nbest {
            let mut paths = self.nbest(n);
            let weights: Vec<f64> = paths.iter().map(|path| sampler.alpha * path.1).collect();
            return paths.swap_remove(sampler.choose(&weights)).0;
        }
        let mut arriving: Vec<(Vec<Token>, Vec<f64>)> = vec![Default::default(); self.len + 1];
        for edges in self.edges.chunk_by(|a, b| a.0.start == b.0.start) {
            let before = log_sum(&arriving[edges[0].0.start].1);
            for &(token, score) in edges {
                arriving[token.end].0.push(token);
                arriving[token.end].1.push(before + sampler.alpha * score);
            }
        }
        self.walk_back(|end| arriving[end].0.get(sampler.choose(&arriving[end].1)).copied())
    }

    fn walk_back(&self, mut ending_at: impl FnMut(usize) -> Option<Token>) -> Vec<Token> {
        let mut path: Vec<Token> = Vec::new();
        while let Some(token) = ending_at(path.last().map_or(self.len, |token| token.start)) {
            path.push(token);
        }
        path.reverse();
        path
    }
}

/// The logarithm of the sum of the exponentials, or 0 at the start of a piece, where nothing arrives.
fn log_sum(logs: &[f64]) -> f64 {
    let Some(top) = logs.iter().copied().reduce(f64::max) else { return 0.0 };
    top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
}
