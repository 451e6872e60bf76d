//! Divides a piece into parts, at the places between characters that no merge can cross.
//!
//! The first merge across a place joins a token that ends there to one that starts there. So each merge is
//! noted by the characters on either side of its joint, and a place whose two characters were never noted is safe.

use fearless_simd::{Level, dispatch};

use super::Merge;
use super::alphabet::Alphabet;
use crate::Vocab;
use crate::junctions::Junctions;

#[derive(Debug)]
pub(super) struct Parts {
    junctions: Junctions,
    /// Characters without a token take no part in merging.
    unknown_is_inert: bool,
}

impl Parts {
    /// `are_joins` says that each merge is known to make the join of its two texts.
    pub(super) fn new(
        vocab: &Vocab,
        merges: &[Merge],
        are_joins: bool,
        alphabet: &Alphabet,
        whole_piece_first: bool,
    ) -> Self {
        let mut junctions = Junctions::new();
        let (mut left_char, mut right_char) = ([0; 4], [0; 4]);
        for merge in merges {
            let left = symbol_text(vocab, alphabet, merge.left, &mut left_char);
            let right = symbol_text(vocab, alphabet, merge.right, &mut right_char);
            if !are_joins
                && vocab.token(merge.result).is_none_or(|whole| whole.strip_prefix(left) != Some(right))
            {
                // This token isn't the text that it was made from, so tokens say nothing about where they start and end.
                junctions.note_everything();
                break;
            }
            junctions.note(left, right);
        }
        // Some tokens are matched whole without being made by merges, and no part may start inside those.
        let mut whole = vec![whole_piece_first; vocab.len()];
        merges.iter().for_each(|merge| whole[merge.result as usize] = false);
        if let Alphabet::SentencePiece(alphabet) = alphabet {
            alphabet.user_defined.iter().for_each(|&id| whole[id as usize] = true);
        }
        for (_, token) in vocab.iter().filter(|&(id, _)| whole[id as usize]) {
            (1..token.len()).for_each(|at| junctions.note(&token[..at], &token[at..]));
        }
        Self { junctions, unknown_is_inert: alphabet.falls_back_inertly(merges) }
    }

    /// Appends `base` plus the start of each part but the first.
    pub(super) fn later_starts(
        &self,
        level: Level,
        vocab: &Vocab,
        alphabet: &Alphabet,
        piece: &str,
        base: usize,
        starts: &mut Vec<usize>,
    ) {
        if alphabet.has_affixes() {
            return;
        }
        let first = starts.len();
        // It has no vectors, but shifts and counts bits.
        dispatch!(level, _ => self.junctions.unjoined(piece, base, starts));
        let is_known = |c: char| alphabet.knows(vocab, c);
        if !self.unknown_is_inert && !piece.chars().all(is_known) {
            // What stands in for an unknown character may merge or fuse. If nothing does, its neighbours may merge.
            let places = starts.split_off(first);
            starts.extend(places.into_iter().filter(|place| {
                let (before, after) = piece.split_at(place - base);
                before.ends_with(is_known) && after.starts_with(is_known)
            }));
        }
    }
}

fn symbol_text<'a>(vocab: &'a Vocab, alphabet: &Alphabet, symbol: u32, buffer: &'a mut [u8; 4]) -> &'a [u8] {
    match alphabet.inner_char(vocab, symbol) {
        Some(c) => c.encode_utf8(buffer).as_bytes(),
        None => vocab.token(symbol).unwrap_or_default(),
    }
}
