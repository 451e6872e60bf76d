//! Works out, from the tokens' texts, the merges that can happen.
//!
//! A file may list both `t`+`he` and `th`+`e` for `the`. BPE only ever uses one of them: the last merge when it encodes
//! `the` alone. That holds inside any longer piece too, since the merges within a token's text happen in the same order
//! wherever it stands. Loading drops the other.

use fearless_simd::Level;

use super::alphabet::Alphabet;
use super::buckets::NEVER;
use super::lockstep::{LANES, Lockstep, MAX_SYMBOLS};
use super::merge::merge_symbols;
use super::pairs::Pairs;
use super::{Merge, Scratch};
use crate::{Error, Vocab};

/// For a file that has only tokens, and lets any two merge whose join is one. It fills `pairs` and returns the merges,
/// best first. `known` is an earlier result for the same tokens.
pub(super) fn merges(
    vocab: &Vocab,
    alphabet: &Alphabet,
    can_be_made: impl Fn(u32) -> bool,
    known: Option<Vec<Merge>>,
    pairs: &mut Pairs,
) -> Result<Vec<Merge>, Error> {
    let Some(merges) = known else {
        return Ok(last_merges(vocab, alphabet, can_be_made, pairs, |_, _| ()).0);
    };
    let len = |id: u32| alphabet.symbol_len(vocab, id);
    for &merge in &merges {
        let parts = len(merge.left).zip(len(merge.right)).filter(|&(left, right)| left > 0 && right > 0);
        let whole = vocab.token(merge.result).map(<[u8]>::len);
        if parts.is_none_or(|(left, right)| whole != Some(left + right)) {
            return Err(Error::Invalid(format!("the stored {merge:?} doesn't fit the vocabulary")));
        }
        pairs.insert(merge);
    }
    Ok(merges)
}

/// Those of a list that can happen, and their table. A list that was made from ranks has every way to divide each
/// token, which is over twice as many. There is no answer unless a token always stands for its own text.
pub(super) fn possible(vocab: &Vocab, alphabet: &Alphabet, listed: &[Merge]) -> Option<(Vec<Merge>, Pairs)> {
    let joins = |merge: &Merge| vocab.is_join(merge.left, merge.right, merge.result);
    if !alphabet.is_literal(vocab, listed) || !listed.iter().all(joins) {
        return None;
    }
    // Each token's places in the list, as a chain from the last.
    let mut last = vec![NEVER; vocab.len()];
    let mut earlier = Vec::with_capacity(listed.len());
    for (place, merge) in (0..).zip(listed) {
        earlier.push(last[merge.result as usize]);
        last[merge.result as usize] = place;
    }
    // Only one of a token's merges stays, so those that are listed together can share a priority. That keeps more early.
    let runs = listed.chunk_by(|a, b| a.result == b.result);
    let priorities: Vec<u32> =
        runs.zip(0..).flat_map(|(run, priority)| std::iter::repeat_n(priority, run.len())).collect();
    let is_by_id = listed.is_sorted_by_key(|merge| merge.result);
    let mut pairs = Pairs::by_result(vocab.len(), last.iter().copied().filter(|_| !is_by_id));
    let keep_listed = |pairs: &mut Pairs, merges: &mut Vec<Merge>| {
        // Reading each chain's start first lets the waits for memory overlap.
        let starts = merges.iter().map(|merge| last[merge.result as usize] as usize);
        std::hint::black_box(starts.fold(0, |all, place| all | listed[place].left | earlier[place]));
        merges.retain(|&merge| {
            let mut place = last[merge.result as usize];
            while place != NEVER && listed[place as usize] != merge {
                place = earlier[place as usize];
            }
            if !is_by_id {
                pairs.set_priority(merge.result, priorities.get(place as usize).copied().unwrap_or(NEVER));
            }
            place != NEVER
        });
    };
    let (merges, has_duplicates) =
        last_merges(vocab, alphabet, |id| last[id as usize] != NEVER, &mut pairs, keep_listed);
    (!has_duplicates).then_some((merges, pairs))
}

/// Encodes each token's text, and adds the last merges that `select` leaves to `pairs`. Returns those merges, best
/// first, and whether a text was found to have two ids, of which the first then counts.
fn last_merges(
    vocab: &Vocab,
    alphabet: &Alphabet,
    can_be_made: impl Fn(u32) -> bool,
    pairs: &mut Pairs,
    mut select: impl FnMut(&mut Pairs, &mut Vec<Merge>),
) -> (Vec<Merge>, bool) {
    // Encoding a token needs only the merges of shorter ones.
    let mut by_length = vec![Vec::new(); vocab.longest() + 1];
    vocab.iter().filter(|&(id, _)| can_be_made(id)).for_each(|(id, token)| by_length[token.len()].push(id));
    let Scratch { mut symbols, mut merged, mut heap, .. } = Scratch::default();
    let level = Level::new();
    let mut lockstep = Lockstep::new();
    let mut found = Vec::new();
    let mut merges = Vec::with_capacity(vocab.len());
    let mut has_duplicates = false;
    let text = |id: u32| vocab.token(id).unwrap_or_default();
    for group in by_length.iter().flat_map(|ids| ids.chunks(LANES)) {
        // The texts are far apart, and read together their waits overlap.
        std::hint::black_box(group.iter().fold(0, |all, &id| all | text(id).first().unwrap_or(&0)));
        let is_short = text(group[0]).len() <= MAX_SYMBOLS;
        if is_short {
            lockstep.clear();
            for &id in group {
                alphabet.spell_token(text(id), &mut symbols);
                lockstep.add_symbols(pairs, symbols.iter().copied());
            }
            lockstep.merge(level, pairs);
        }
        for (lane, &result) in group.iter().enumerate() {
            merged.clear();
            if is_short {
                lockstep.emit(lane, 0, &mut merged);
            } else {
                alphabet.spell_token(text(result), &mut symbols);
                merge_symbols(level, pairs, &symbols, &mut heap, &mut merged);
            }
            match merged[..] {
                [whole] => has_duplicates |= whole.id != result,
                [left, right] => found.push(Merge { left: left.id, right: right.id, result }),
                _ => {}
            }
        }
        select(pairs, &mut found);
        for merge in found.drain(..) {
            if pairs.get_scalar(merge.left, merge.right).priority == NEVER {
                pairs.insert(merge);
                merges.push(merge);
            } else {
                has_duplicates = true;
            }
        }
    }
    merges.sort_by_key(|merge| (pairs.outcome(merge.result).priority, merge.result));
    (merges, has_duplicates)
}
