//! Unigram by Kudo's method: start from every substring that repeats, and in turn estimate the pieces'
//! probabilities by EM and prune those whose loss would hurt the likelihood least.

mod corpus;
mod lattice;
mod plain;
mod seeds;

use rayon::prelude::*;

use self::corpus::{Corpus, MAX_RUN, Piece};
use self::lattice::{Chains, Lattice};
use super::{Monitor, Options, Phase, WordCounts, alphabet, report};
use crate::{Error, Vocab};

/// The most seeds, unless the vocabulary is nearly as large.
const SEEDS: usize = 1_000_000;
/// The share of the pieces that a round keeps.
const KEPT: f64 = 0.75;
const EM_STEPS: usize = 2;
/// What pruning charges for each extra token, in nats. Likelihood alone would drop a piece that is no commoner
/// than its parts predict, however many tokens it saves.
const TOKEN_COST: f64 = 10.0;
/// The most bytes at any stage: for a run's record; for a character and its suffix with a key to sort by; and for a
/// seed, as a piece with its link, weight and sums. There are no more seeds than characters.
const PER_RUN: usize = 16;
const PER_CHARACTER: usize = 24;
const PER_SEED: usize = 48;

/// Learns a Unigram vocabulary and each token's log probability, on rayon's current thread pool.
///
/// The ids go to the reserved tokens, whose scores are 0, and then to the pieces from the likeliest down.
///
/// # Errors
/// If there are no words, the options can't be met on them, or the monitor stops it.
pub fn unigram(
    words: &WordCounts,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<f32>), Error> {
    options.check()?;
    words.check()?;
    let max_len = options.max_token_length.unwrap_or(16);
    if options.vocab_size.is_none() {
        return Err(Error::Invalid("Unigram needs a vocabulary size".into()));
    } else if max_len > MAX_RUN {
        return Err(Error::Invalid(format!(
            "Unigram's tokens have at most {MAX_RUN} characters, not {max_len}"
        )));
    }
    let mut alphabet = alphabet::choose(words, options);
    alphabet.retain(|c| options.reserved.iter().all(|token| token.chars().ne([*c])));
    let room = options.room(options.reserved.len(), alphabet.len())?;

    report(monitor, Phase::Seeding, 0, Some(2))?;
    let most = SEEDS.max(2 * room);
    if options.max_memory.is_some() {
        let used = words.iter().filter(|&(_, count)| count > 0);
        let (runs, chars) = used.fold((0, 0), |sum, (word, _)| (sum.0 + 1, sum.1 + word.chars().count()));
        options.afford(PER_RUN * runs + PER_CHARACTER * chars + PER_SEED * chars.min(2 * most))?;
    }
    let corpus = Corpus::new(words, &alphabet);
    let limits = seeds::Limits {
        max_len,
        min_count: options.min_frequency.unwrap_or(2).max(1),
        most,
        reserved: &options.reserved,
    };
    report(monitor, Phase::Seeding, 1, Some(2))?;
    let size = alphabet.len() + room;
    let pieces = if options.plain {
        let (pieces, table) = plain::seed(&corpus, &limits);
        refine(&corpus, table, pieces, size, options, monitor)?
    } else {
        let (pieces, chains): (_, Chains) = seeds::find(&corpus, &limits);
        refine(&corpus, chains, pieces, size, options, monitor)?
    };

    let total: f64 = pieces.iter().map(|piece| piece.count).sum();
    let score = |piece: &Piece| (piece.count.max(0.1) / total.max(1.0)).ln() as f32;
    let mut scored: Vec<(String, f32)> =
        pieces.iter().map(|piece| (corpus.piece(piece).iter().collect(), score(piece))).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let reserved = options.reserved.iter().map(|token| (token.clone(), 0.0));
    let (tokens, scores): (Vec<_>, _) = reserved.chain(scored).unzip();
    Ok((Vocab::from_tokens(tokens)?, scores))
}

/// Takes the seeds down to `size` pieces.
fn refine(
    corpus: &Corpus,
    mut lattice: impl Lattice,
    mut pieces: Vec<Piece>,
    size: usize,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<Vec<Piece>, Error> {
    report(monitor, Phase::Seeding, 2, Some(2))?;
    options.accept(options.reserved.len() + pieces.len())?;
    for round in 0.. {
        let left = (size as f64 / pieces.len() as f64).log(KEPT).ceil() as usize;
        for _ in 0..EM_STEPS {
            report(monitor, Phase::Pruning, round, Some(round + left + 1))?;
            let counts = lattice::expected_counts(corpus, &lattice, &pieces);
            pieces.iter_mut().zip(counts).for_each(|(piece, count)| piece.count = count);
        }
        if pieces.len() <= size {
            report(monitor, Phase::Pruning, round + 1, Some(round + 1))?;
            break;
        }
        let used = pieces.iter().filter(|piece| piece.len == 1 || piece.count >= 0.5).count();
        let keep = most_useful(&lattice, &pieces, used.min((pieces.len() as f64 * KEPT) as usize).max(size));
        lattice.retain(&keep);
        let mut keep = keep.iter();
        pieces.retain(|_| keep.next() == Some(&true));
    }
    Ok(pieces)
}

/// Marks the characters, and the pieces with the greatest loss, `size` in all.
fn most_useful(lattice: &impl Lattice, pieces: &[Piece], size: usize) -> Vec<bool> {
    let total: f64 = pieces.iter().map(|piece| piece.count).sum();
    let costs: Vec<f64> = pieces.par_iter().map(|piece| (total / piece.count.max(1e-3)).ln()).collect();
    // What is lost if each use of a piece went to its best other spelling.
    let loss = |spelling: &mut Vec<u32>, (id, piece): (usize, &Piece)| {
        if piece.len == 1 {
            return (f64::INFINITY, id);
        } else if piece.count < 0.5 {
            return (piece.count - f64::from(u32::MAX), id);
        }
        lattice::respell(lattice, piece, &costs, spelling);
        let extra = (spelling.len() - 1) as f64;
        let total = total + piece.count * extra;
        let cost = |&part: &u32| (total / (pieces[part as usize].count + piece.count)).ln();
        (piece.count * (spelling.iter().map(cost).sum::<f64>() - costs[id] + extra * TOKEN_COST), id)
    };
    let mut losses: Vec<(f64, usize)> = pieces.par_iter().enumerate().map_init(Vec::new, loss).collect();
    losses.select_nth_unstable_by(size, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut keep = vec![false; pieces.len()];
    losses[..size].iter().for_each(|&(_, id)| keep[id] = true);
    keep
}
