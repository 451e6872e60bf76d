//! Several pieces at a time, which is quicker than one by one because their waits for memory overlap.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::Bpe;
use super::short::Crowd;
use crate::Token;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    crowd: Crowd,
    /// The symbols of the pieces that aren't spelled in bytes alone.
    units: Vec<Token>,
    seats: Vec<Seat>,
}

/// How a piece is merged.
#[derive(Clone, Debug)]
enum Seat {
    Bytes,
    Units(Range<usize>),
    /// It is too long for the crowd.
    Alone,
}

impl Bpe {
    /// Appends [`whole_piece`](Self::whole_piece) of each of several ranges of `text`.
    ///
    /// # Panics
    /// If a range is not a slice of `text`.
    pub fn whole_pieces(
        &self,
        text: &str,
        pieces: impl Iterator<Item = Range<usize>>,
        ids: &mut Vec<Option<u32>>,
    ) {
        match self.whole_piece_first {
            true => self.vocab.ids(pieces.map(|piece| &text.as_bytes()[piece]), ids),
            false => ids.extend(pieces.map(|_| None)),
        }
    }

    /// [`merge`](Self::merge) on each of several ranges of `text`. The tokens' positions count from the start of
    /// `text`, and `ends` gets the length of `tokens` after each piece.
    ///
    /// # Panics
    /// If a range is not a slice of `text`.
    pub fn merge_many(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
        ends: &mut Vec<usize>,
    ) {
        dispatch!(self.level, simd => self.merge_crowd(simd, text, pieces, scratch));
        let mut word = 0;
        for (at, range) in pieces.iter().enumerate() {
            let super::Scratch { many: Scratch { crowd, units, seats }, merged, .. } = &mut scratch.bpe;
            let (seat, first) = (seats[at].clone(), tokens.len());
            match &seat {
                Seat::Bytes => crowd.emit(word, range.start, tokens),
                Seat::Units(own) => {
                    merged.clear();
                    crowd.emit(word, 0, merged);
                    self.alphabet.finish(
                        &self.vocab,
                        &text[range.clone()],
                        &units[own.clone()],
                        merged,
                        tokens,
                    );
                }
                Seat::Alone => self.merge(&text[range.clone()], scratch, tokens),
            }
            if !matches!(seat, Seat::Bytes) {
                tokens[first..].iter_mut().for_each(|token| {
                    (token.start, token.end) = (token.start + range.start, token.end + range.start)
                });
            }
            word += usize::from(!matches!(seat, Seat::Alone));
            ends.push(tokens.len());
        }
    }

    #[inline(always)]
    fn merge_crowd<S: Simd>(
        &self,
        simd: S,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut crate::Scratch,
    ) {
        let super::Scratch { many: Scratch { crowd, units, seats }, units: spelled, .. } = &mut scratch.bpe;
        crowd.clear();
        units.clear();
        seats.clear();
        for range in pieces {
            let bytes = &text.as_bytes()[range.clone()];
            seats.push(match self.alphabet.byte_ids() {
                Some(ids) if bytes.len() <= Crowd::MAX && ids.cover(bytes) => {
                    crowd.add_bytes(&self.pairs, ids, bytes);
                    Seat::Bytes
                }
                Some(_) => Seat::Alone,
                None => {
                    self.alphabet.spell(&self.vocab, &text[range.clone()], &mut scratch.text, spelled);
                    if spelled.len() <= Crowd::MAX {
                        crowd.add_symbols(simd, &self.pairs, spelled);
                        units.extend_from_slice(spelled);
                        Seat::Units(units.len() - spelled.len()..units.len())
                    } else {
                        Seat::Alone
                    }
                }
            });
        }
        crowd.merge(simd, &self.pairs);
    }
}
