//! Several pieces at a time, which is quicker than one by one because their waits for memory overlap.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Bpe;
use super::lockstep::{LANES, MAX_SYMBOLS};
use super::scratch::{Given, Group, Method, Scratch};
use super::whole_chars::WholeChars;
use crate::{Token, TokenLists};

impl Bpe {
    /// Adds a list for each of several ranges of `text`.
    pub(super) fn tokenize_many(
        &self,
        text: &str,
        mut pieces: &[Range<usize>],
        given: Given,
        scratch: &mut crate::Scratch,
        lists: &mut TokenLists,
    ) {
        while !pieces.is_empty() {
            // Even groups, so that the last is not left with a few.
            let groups = pieces.len().div_ceil(LANES);
            let (group, rest) = pieces.split_at(pieces.len().div_ceil(groups));
            self.merge_group(text, group, given, scratch);
            // It has no vectors, but counts bits.
            dispatch!(self.level, _ => self.gather(text, group, scratch, &mut lists.tokens, &mut lists.ends));
            pieces = rest;
        }
    }

    /// Chooses how each piece gets its tokens, and merges those that can go in lockstep.
    fn merge_group(&self, text: &str, pieces: &[Range<usize>], given: Given, scratch: &mut crate::Scratch) {
        let Scratch { many: Group { lockstep, units, methods }, units: spelled, .. } = &mut scratch.bpe;
        methods.clear();
        let lockstep = lockstep.get_or_insert_default();
        lockstep.clear();
        units.clear();
        let looks_up_wholes = self.looks_up_wholes();
        for range in pieces {
            let bytes = &text.as_bytes()[range.clone()];
            let whole = if looks_up_wholes { self.whole_piece(bytes) } else { None };
            methods.push(match (whole, self.alphabet.byte_ids()) {
                (Some(id), _) if given == Given::Pieces => Method::Whole(id),
                (Some(id), _) => Method::AloneIfWhole(id),
                (_, Some(ids)) if bytes.len() <= MAX_SYMBOLS && ids.cover(bytes) => {
                    match self.whole_chars_for(text, range) {
                        Some(chars) => lockstep.add_chars(&self.pairs, ids, chars, &text[range.clone()]),
                        None => lockstep.add_bytes(&self.pairs, ids, bytes),
                    }
                    Method::Bytes
                }
                (_, Some(_)) => Method::Alone,
                (_, None) => {
                    self.alphabet.spell(&self.vocab, &text[range.clone()], &mut scratch.text, spelled);
                    if spelled.len() <= MAX_SYMBOLS {
                        lockstep.add_symbols(&self.pairs, spelled.iter().map(|unit| unit.id));
                        units.extend_from_slice(spelled);
                        Method::Units(units.len() - spelled.len()..units.len())
                    } else {
                        Method::Alone
                    }
                }
            });
        }
        lockstep.merge(self.level, &self.pairs);
    }

    /// The table of whole characters, for a piece that seems to be mostly beyond ASCII.
    #[inline]
    fn whole_chars_for(&self, text: &str, piece: &Range<usize>) -> Option<&WholeChars> {
        let piece = text.get(piece.clone())?;
        let (middle, last) = (piece.as_bytes().get(piece.len() / 2)?, piece.as_bytes().last()?);
        if middle.is_ascii() || last.is_ascii() || !self.has_derived_merges() {
            return None;
        }
        self.whole_chars.for_piece(piece, || self.find_whole_chars())
    }

    #[inline(always)]
    fn gather(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
        ends: &mut Vec<usize>,
    ) {
        let mut lane = 0;
        for (at, range) in pieces.iter().enumerate() {
            let Scratch { many: Group { lockstep, units, methods, .. }, merged, .. } = &mut scratch.bpe;
            let unplaced = tokens.len();
            match (&methods[at], lockstep) {
                (&Method::Whole(id), _) => tokens.push(Token { id, start: 0, end: range.len() }),
                (Method::Bytes, Some(lockstep)) => {
                    lockstep.emit(lane, range.start, tokens);
                    ends.push(tokens.len());
                    lane += 1;
                    continue;
                }
                (Method::Units(own), Some(lockstep)) => {
                    merged.clear();
                    lockstep.emit(lane, 0, merged);
                    lane += 1;
                    self.alphabet.finish(
                        &self.vocab,
                        &text[range.clone()],
                        &units[own.clone()],
                        merged,
                        tokens,
                    );
                }
                (&Method::AloneIfWhole(id), _) => {
                    self.merge(&text[range.clone()], scratch, tokens);
                    if !matches!(tokens[unplaced..], [only] if only.id == id) {
                        tokens.truncate(unplaced);
                    }
                }
                _ => self.merge(&text[range.clone()], scratch, tokens),
            }
            for token in &mut tokens[unplaced..] {
                token.start += range.start;
                token.end += range.start;
            }
            ends.push(tokens.len());
        }
    }
}
