//! Several pieces at a time, which is quicker than one by one because their waits for memory overlap.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Bpe;
use super::alphabet::ByteIds;
use super::lockstep::{LANES, Lane, Lockstep, MAX_SYMBOLS};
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
        let lockstep = lockstep.get_or_insert_with(Lockstep::new);
        lockstep.clear();
        units.clear();
        let looks_up_wholes = self.looks_up_wholes();
        methods.extend(pieces.iter().map(|range| {
            let piece = &text[range.clone()];
            match if looks_up_wholes { self.whole_piece(piece.as_bytes()) } else { None } {
                Some(id) if given == Given::Pieces => Method::Whole(id),
                Some(id) => Method::AloneIfWhole(id),
                None if piece.len() <= MAX_SYMBOLS
                    && lockstep.add(|lane| self.spell_in_place(piece, lane)) =>
                {
                    Method::InPlace
                }
                None if self.alphabet.byte_ids().is_some() => Method::Alone,
                None => self.add_units(piece, lockstep, units, spelled, &mut scratch.text),
            }
        }));
        lockstep.merge(self.level, &self.pairs);
    }

    /// Puts each of a piece's symbols at the position of its first byte, and returns whether they all stand for their own text.
    #[inline(always)]
    fn spell_in_place(&self, piece: &str, lane: &mut Lane) -> bool {
        let Some(ids) = self.alphabet.byte_ids() else { return self.spell_chars(piece, lane) };
        let bytes = piece.as_bytes();
        if !ids.cover(bytes) {
            return false;
        }
        let is_mostly_wide =
            matches!((bytes.get(bytes.len() / 2), bytes.last()), (Some(0x80..), Some(0x80..)));
        match &self.whole_chars {
            Some(chars) if is_mostly_wide => self.spell_whole_chars(chars, ids, piece, lane),
            _ => lane.spell_bytes(&self.pairs, ids, bytes),
        }
        true
    }

    #[inline(never)]
    fn spell_chars(&self, piece: &str, lane: &mut Lane) -> bool {
        let Some(ids) = self.alphabet.plain_ids(piece) else { return false };
        let mut speller = lane.speller(&self.pairs.early, piece.len());
        piece.char_indices().all(|(at, c)| ids(c).map(|id| speller.push(at, id)).is_some())
    }

    /// Starts from a character's token where that is allowed, and else from its bytes.
    #[inline(never)]
    fn spell_whole_chars(&self, chars: &WholeChars, ids: &ByteIds, piece: &str, lane: &mut Lane) {
        let bytes = piece.as_bytes();
        let mut speller = lane.speller(&self.pairs.early, piece.len());
        chars.spell(
            piece,
            #[inline(always)]
            |start, len, whole| match whole {
                Some(id) => speller.push(start, id),
                None => (start..start + len).for_each(|at| speller.push(at, ids.of(bytes[at]))),
            },
        );
    }

    /// For a piece that has an affix, or text with no token of its own. Its symbols go on the end of `units`.
    #[inline(never)]
    fn add_units(
        &self,
        piece: &str,
        lockstep: &mut Lockstep,
        units: &mut Vec<Token>,
        spelled: &mut Vec<Token>,
        buffer: &mut Vec<u8>,
    ) -> Method {
        self.alphabet.spell(&self.vocab, piece, buffer, spelled);
        if spelled.len() > MAX_SYMBOLS {
            return Method::Alone;
        }
        lockstep.add_symbols(&self.pairs, spelled.iter().map(|unit| unit.id));
        units.extend_from_slice(spelled);
        Method::Units(units.len() - spelled.len()..units.len())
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
                (Method::InPlace, Some(lockstep)) => {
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
