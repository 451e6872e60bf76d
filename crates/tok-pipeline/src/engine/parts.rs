//! The cache of parts, which a piece is divided into where no token crosses.
//!
//! `self.name` or a run of ideographs seldom comes twice, but `self`, `.` and `name` do. Parts go the way that words do:
//! divide, look up, tokenize the misses, copy.

use super::part_caches::{Divided, PartScratch};
use super::pieces::ToModel;
use super::values::fill;
use super::walk::{Place, Sink};
use crate::Error;
use crate::cache::{Block, Cache};
use crate::output::Output;

/// The most bytes that are divided together, and the most parts that are looked up together.
const BLOCK_BYTES: usize = 6 << 10;
const BLOCK_PARTS: usize = 2048;

impl<const SPANS: bool> ToModel<'_, SPANS> {
    /// Looks a block of parts up, and tokenizes the missing ones. Some stay missing: those that are too long, have a
    /// special token, or depend on their neighbours.
    pub(super) fn look_up_parts(&mut self, parts: Block<'_>) -> &Cache {
        let cache = self.parts.caches.get::<SPANS>();
        let PartScratch { missing, ranges, lists, values, .. } = &mut self.parts.scratch;
        cache.look_up(parts, |_| false, missing);
        if missing.is_empty() {
            return cache;
        }
        ranges.clear();
        ranges.extend(missing.iter().map(|&at| parts.range(at)));
        lists.clear();
        self.model.tokenize_parts(parts.text, ranges, &mut self.scratch.model, lists);
        for (&at, tokens) in missing.iter().zip(lists.iter()) {
            fill::<SPANS>(cache, parts, at, self.guard, tokens, values);
        }
        cache
    }

    /// Appends the tokens of the parts that have just been looked up. Returns `false` at one that can't be had alone.
    #[inline]
    fn copy_parts(&mut self, parts: Block<'_>, out: &mut Output) -> bool {
        let mut at = 0;
        loop {
            at = self.parts.caches.get::<SPANS>().copy::<SPANS>(parts, at, out);
            if at == parts.len() {
                return true;
            }
            // It may only be too long for the cache.
            let lists = &mut self.parts.scratch.lists;
            lists.clear();
            self.model.tokenize_parts(parts.text, &[parts.range(at)], &mut self.scratch.model, lists);
            let tokens = lists.get(0);
            if tokens.is_empty() || self.guard.has_special(tokens) {
                return false;
            }
            out.extend::<SPANS>(parts.text, tokens);
            at += 1;
        }
    }

    /// Appends the tokens of one piece from its parts, or returns `false` if it must be tokenized whole.
    #[inline]
    pub(super) fn encode_in_parts(&mut self, piece: &str, out: &mut Output) -> bool {
        let mut divided = std::mem::take(&mut self.parts.scratch.divided);
        let first = out.ids.len();
        let mut from = 0;
        let mut is_going_well = true;
        while is_going_well && from < piece.len() {
            from = self.divide_from(piece, from, &mut divided);
            let parts = divided.of(piece);
            is_going_well = parts.len() > 0
                && (0..parts.len()).step_by(BLOCK_PARTS).all(|from| {
                    let block = parts.slice(from..parts.len().min(from + BLOCK_PARTS));
                    self.look_up_parts(block);
                    self.copy_parts(block, out)
                });
        }
        self.parts.scratch.divided = divided;
        if !is_going_well {
            out.truncate(first);
        }
        is_going_well
    }

    /// Replaces `divided` with the next parts of `piece`, or with none if it is best taken whole. Returns where they end.
    #[inline]
    fn divide_from(&self, piece: &str, from: usize, divided: &mut Divided) -> usize {
        let is_long = piece.len() > BLOCK_BYTES && self.model.divides_by_neighbours();
        let mut reach = if is_long { BLOCK_BYTES } else { piece.len() };
        loop {
            let end =
                (from + reach..piece.len()).find(|&at| piece.is_char_boundary(at)).unwrap_or(piece.len());
            divided.clear();
            self.model.part_starts(&piece[from..end], from, self.unsplit, &mut divided.starts);
            match divided.starts[..] {
                [] if end == piece.len() && from == 0 => return end,
                [] if end == piece.len() => divided.starts.push(from),
                _ if end == piece.len() => {}
                // The last part may go on past `end`.
                [_, .., last] => {
                    divided.starts.pop();
                    divided.close(last);
                    return last;
                }
                _ => {
                    reach *= 2;
                    continue;
                }
            }
            divided.close(end);
            return end;
        }
    }

    /// Appends the tokens of many pieces from their parts. That is for a splitter whose pieces hold several words, such
    /// as `the quick fox`, which seldom come twice and would only fill the cache of words.
    ///
    /// The model must [divide by neighbours](tok_models::Model::divides_by_neighbours).
    pub(super) fn encode_run_on_pieces(
        &mut self,
        pieces: Block<'_>,
        divided: &mut Divided,
        place: &mut Place<'_>,
        out: &mut Output,
    ) -> Result<(), Error> {
        let mut done = 0;
        while done < pieces.len() {
            let limit = pieces.starts[done] + BLOCK_BYTES;
            let fitting = pieces.ends[done..].partition_point(|&end| end <= limit);
            if fitting == 0 {
                self.take_at(pieces, done, place, out)?;
            } else {
                self.encode_together(pieces.slice(done..done + fitting), divided, place, out)?;
            }
            done += fitting.max(1);
        }
        Ok(())
    }

    fn encode_together(
        &mut self,
        pieces: Block<'_>,
        divided: &mut Divided,
        place: &mut Place<'_>,
        out: &mut Output,
    ) -> Result<(), Error> {
        self.divide_together(pieces, divided);
        let parts = divided.of(pieces.text);
        let first = out.ids.len();
        self.look_up_parts(parts);
        if self.copy_parts(parts, out) {
            mark_piece_starts::<SPANS>(pieces, first, out);
            return Ok(());
        }
        out.truncate(first);
        (0..pieces.len()).try_for_each(|at| self.take_at(pieces, at, place, out))
    }

    fn take_at(
        &mut self,
        pieces: Block<'_>,
        at: usize,
        place: &mut Place<'_>,
        out: &mut Output,
    ) -> Result<(), Error> {
        let first = out.ids.len();
        self.take(pieces.word(at), place, out)?;
        out.shift::<SPANS>(first, pieces.starts[at]);
        Ok(())
    }

    /// Asks the model once for each run of pieces with no dropped text between them.
    fn divide_together(&self, pieces: Block<'_>, divided: &mut Divided) {
        divided.clear();
        let mut first = 0;
        while first < pieces.len() {
            let neighbours = pieces.ends[first..].iter().zip(&pieces.starts[first + 1..]);
            let last = first + neighbours.take_while(|(end, next_start)| end == next_start).count();
            let run = pieces.starts[first]..pieces.ends[last];
            divided.inner.clear();
            self.model.part_starts(&pieces.text[run.clone()], run.start, true, &mut divided.inner);
            union(&pieces.starts[first..=last], &divided.inner, &mut divided.starts);
            divided.close(run.end);
            first = last + 1;
        }
    }
}

/// Among the tokens from `first` on, one starts a piece if it is the first past the end of the piece before.
fn mark_piece_starts<const SPANS: bool>(pieces: Block<'_>, first: usize, out: &mut Output) {
    if !SPANS {
        return;
    }
    let mut piece_ends = pieces.ends.iter().copied();
    let mut piece_end = 0;
    for (span, starts_piece) in out.spans[first..].iter().zip(&mut out.starts_piece[first..]) {
        if span.start >= piece_end {
            *starts_piece = 1;
            piece_end = piece_ends.find(|&end| end > span.start).unwrap_or(usize::MAX);
        }
    }
}

/// Appends the numbers of two ascending lists in order, each once. No branch depends on which list has the next.
fn union(a: &[usize], b: &[usize], out: &mut Vec<usize>) {
    let (mut in_a, mut in_b) = (0, 0);
    while let (Some(&from_a), Some(&from_b)) = (a.get(in_a), b.get(in_b)) {
        out.push(from_a.min(from_b));
        in_a += usize::from(from_a <= from_b);
        in_b += usize::from(from_b <= from_a);
    }
    out.extend_from_slice(&a[in_a..]);
    out.extend_from_slice(&b[in_b..]);
}
