//! Works out a list of merges for files that have only tokens.
//!
//! Such a file lets any two tokens merge whose join is a token. But the merges inside a token's span happen in
//! the same order wherever it stands, so only one pair ever makes it: the last of encoding its own text.

use fearless_simd::Level;

use super::alphabet::Alphabet;
use super::pairs::Pairs;
use super::{Merge, Scratch, merge_symbols};
use crate::{Error, Vocab};

/// Fills `pairs` and returns the merges, best first. `known` is an earlier result for the same tokens.
pub(super) fn merges(
    vocab: &Vocab,
    alphabet: &Alphabet,
    can_be_made: impl Fn(u32) -> bool,
    known: Option<Vec<Merge>>,
    pairs: &mut Pairs,
) -> Result<Vec<Merge>, Error> {
    if let Some(merges) = known {
        let len = |id: u32| alphabet.symbol_len(vocab, id);
        for merge in &merges {
            let parts = len(merge.left).zip(len(merge.right)).filter(|&(left, right)| left > 0 && right > 0);
            let whole = vocab.token(merge.result).map(<[u8]>::len);
            if parts.is_none_or(|(left, right)| whole != Some(left + right)) {
                return Err(Error::Invalid(format!("the stored {merge:?} doesn't fit the vocabulary")));
            }
            pairs.insert(merge.left, merge.right, merge.result);
        }
        return Ok(merges);
    }

    // Encoding a token needs only the merges of shorter ones.
    let mut tokens: Vec<(u32, &[u8])> = vocab.iter().filter(|&(id, _)| can_be_made(id)).collect();
    tokens.sort_by_key(|(_, token)| token.len());
    let (Scratch { mut symbols, mut merged, mut heap, .. }, level) = (Scratch::default(), Level::new());
    let mut merges = Vec::with_capacity(tokens.len());
    for (result, token) in tokens {
        alphabet.spell_token(token, &mut symbols);
        merged.clear();
        merge_symbols(level, pairs, &symbols, &mut heap, &mut merged);
        if let [left, right] = merged[..] {
            pairs.insert(left.id, right.id, result);
            merges.push(Merge { left: left.id, right: right.id, result });
        }
    }
    merges.sort_by_cached_key(|merge| (pairs.get_scalar(merge.left, merge.right).priority, merge.result));
    Ok(merges)
}
