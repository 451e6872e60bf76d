//! Several pieces at a time, which is quicker than one by one because their waits for memory overlap.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Bpe;
use super::crowd::Crowd;
use crate::Token;

/// So few pieces are merged sooner one by one.
const FEW: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    crowd: Option<Box<Crowd>>,
    /// The symbols of the pieces that aren't spelled in bytes alone.
    units: Vec<Token>,
    wholes: Vec<Option<u32>>,
    seats: Vec<Seat>,
}

/// How a piece gets its tokens.
#[derive(Clone, Debug)]
enum Seat {
    Whole(u32),
    Bytes,
    Units(Range<usize>),
    /// Outside the crowd.
    Alone,
}

impl Bpe {
    /// Tokenizes each of several ranges of `text`, or only [merges](Self::merge) them if they `are_parts` of pieces.
    /// The tokens' positions count from the start of `text`, and `ends` gets the length of `tokens` after each range.
    #[doc(hidden)]
    pub fn tokenize_many(
        &self,
        text: &str,
        mut pieces: &[Range<usize>],
        are_parts: bool,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
        ends: &mut Vec<usize>,
    ) {
        while !pieces.is_empty() {
            // Even groups, so that the last is not left with a few.
            let (group, rest) = pieces.split_at(pieces.len().div_ceil(pieces.len().div_ceil(Crowd::SEATS)));
            self.seat(text, group, are_parts, scratch);
            self.gather(text, group, scratch, tokens, ends);
            pieces = rest;
        }
    }

    /// Gives each piece a seat, and merges those in the crowd.
    fn seat(&self, text: &str, pieces: &[Range<usize>], are_parts: bool, scratch: &mut crate::Scratch) {
        let super::Scratch { many: Scratch { crowd, units, wholes, seats }, units: spelled, .. } =
            &mut scratch.bpe;
        wholes.clear();
        if self.whole_piece_first && !are_parts {
            self.vocab.ids(pieces.iter().map(|piece| &text.as_bytes()[piece.clone()]), wholes);
        }
        wholes.resize(pieces.len(), None);
        seats.clear();
        if pieces.len() <= FEW {
            return seats.extend(wholes.iter().map(|whole| whole.map_or(Seat::Alone, Seat::Whole)));
        }
        let crowd = crowd.get_or_insert_default();
        crowd.clear();
        units.clear();
        for (range, whole) in pieces.iter().zip(&*wholes) {
            let bytes = &text.as_bytes()[range.clone()];
            seats.push(match (whole, self.alphabet.byte_ids()) {
                (&Some(id), _) => Seat::Whole(id),
                (_, Some(ids)) if bytes.len() <= Crowd::MAX && ids.cover(bytes) => {
                    crowd.add_bytes(&self.pairs, ids, bytes);
                    Seat::Bytes
                }
                (_, Some(_)) => Seat::Alone,
                (_, None) => {
                    self.alphabet.spell(&self.vocab, &text[range.clone()], &mut scratch.text, spelled);
                    if spelled.len() <= Crowd::MAX {
                        crowd.add_symbols(&self.pairs, spelled);
                        units.extend_from_slice(spelled);
                        Seat::Units(units.len() - spelled.len()..units.len())
                    } else {
                        Seat::Alone
                    }
                }
            });
        }
        dispatch!(self.level, simd => crowd.merge(simd, &self.pairs));
    }

    fn gather(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
        ends: &mut Vec<usize>,
    ) {
        let mut word = 0;
        for (at, range) in pieces.iter().enumerate() {
            let super::Scratch { many: Scratch { crowd, units, seats, .. }, merged, .. } = &mut scratch.bpe;
            let mut unplaced = tokens.len();
            match (&seats[at], crowd) {
                (&Seat::Whole(id), _) => tokens.push(Token { id, start: 0, end: range.len() }),
                (Seat::Bytes, Some(crowd)) => {
                    crowd.emit(word, range.start, tokens);
                    (word, unplaced) = (word + 1, tokens.len());
                }
                (Seat::Units(own), Some(crowd)) => {
                    merged.clear();
                    crowd.emit(word, 0, merged);
                    word += 1;
                    self.alphabet.finish(
                        &self.vocab,
                        &text[range.clone()],
                        &units[own.clone()],
                        merged,
                        tokens,
                    );
                }
                _ => self.merge(&text[range.clone()], scratch, tokens),
            }
            for token in &mut tokens[unplaced..] {
                (token.start, token.end) = (token.start + range.start, token.end + range.start);
            }
            ends.push(tokens.len());
        }
    }
}
