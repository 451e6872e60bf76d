//! The sink for BPE behind a splitter whose pieces may hold several words, such as `the quick fox`.
//!
//! Few such pieces come twice, so looking them up only fills the cache. Here each is divided into its parts first, and
//! those are the cache's words. A piece with one part is a word too, and for it the model may do something else than for
//! a part: with `ignore_merges` it takes a piece that is a token for that token. There, a text that is a token, and doesn't
//! merge into that token, is never cached.

use std::ops::Range;

use tok_pretokenize::{Ranges, Splitter};

use super::model::AnyModel;
use super::parts::ByParts;
use super::strategy::Guarded;
use super::walk::{Place, Sink};
use crate::Error;
use crate::cache::{Block, Cache, unpack_span};
use crate::output::Output;

/// A block has at most this many bytes, unless it is one piece. Such a piece is not divided, and so goes in its turn.
const BLOCK_BYTES: usize = 6 << 10;

/// Working memory for one block.
#[derive(Default)]
pub(super) struct DividedScratch {
    /// Where the model says that parts start.
    found: Vec<usize>,
    starts: Vec<usize>,
    ends: Vec<usize>,
}

/// It needs no stage between the splitter and the model, and a BPE model. For that, whether a part starts between two
/// characters depends on those two alone, so neighbouring pieces can be divided in one call.
pub(super) struct DividedPieces<'a, const SPANS: bool> {
    pub(super) splitter: &'a Splitter,
    pub(super) ranges: &'a mut Ranges,
    pub(super) cache: &'a mut Cache,
    pub(super) model: Guarded<'a, ByParts<'a, SPANS>>,
    pub(super) scratch: &'a mut DividedScratch,
}

impl<const SPANS: bool> Sink<SPANS> for DividedPieces<'_, SPANS> {
    fn take(&mut self, text: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        let mut at = 0;
        while at < text.len() {
            at = self.splitter.split_block(text, at, self.ranges)?;
            let mut done = 0;
            while let Some(&start) = self.ranges.starts().get(done) {
                let len =
                    self.ranges.ends()[done..].partition_point(|&end| end - start <= BLOCK_BYTES).max(1);
                self.divide(text, done..done + len);
                self.encode_block(text, done..done + len, place, out)?;
                done += len;
            }
        }
        Ok(())
    }
}

impl<const SPANS: bool> DividedPieces<'_, SPANS> {
    /// Makes a block of the parts of some of the pieces.
    fn divide(&mut self, text: &str, pieces: Range<usize>) {
        let DividedScratch { found, starts, ends } = self.scratch;
        let (mut piece_starts, mut piece_ends) =
            (&self.ranges.starts()[pieces.clone()], &self.ranges.ends()[pieces]);
        starts.clear();
        ends.clear();
        while let [start, later @ ..] = piece_starts {
            // The pieces up to the next character that the splitter dropped.
            let len = 1 + later.iter().zip(piece_ends).take_while(|(start, end)| start == end).count();
            let (first, end) = (starts.len(), piece_ends[len - 1]);
            found.clear();
            if end - start <= BLOCK_BYTES {
                self.model.strategy.model.part_starts(&text[*start..end], *start, true, found);
            }
            union(&piece_starts[..len], found, starts);
            ends.extend_from_slice(&starts[first + 1..]);
            ends.push(end);
            (piece_starts, piece_ends) = (&piece_starts[len..], &piece_ends[len..]);
        }
    }

    fn encode_block(
        &mut self,
        text: &str,
        pieces: Range<usize>,
        place: &mut Place<'_>,
        out: &mut Output,
    ) -> Result<(), Error> {
        let (piece_starts, piece_ends) = (&self.ranges.starts()[pieces.clone()], &self.ranges.ends()[pieces]);
        let (DividedScratch { starts, ends, .. }, first_token) = (&*self.scratch, out.ids.len());
        let (block, by_parts) = (Block { text, starts, ends }, &mut self.model.strategy);
        let AnyModel::Bpe(bpe) = by_parts.model else { unreachable!("the plan has a BPE") };
        let may_cache = |word: &str, values: &[u32]| {
            let is_token = |id| values.len() == 1 + usize::from(SPANS) && values[0] == id;
            // Below, a piece's first token is told by its span, which is empty if it is only an end-of-word suffix.
            bpe.whole_piece(word.as_bytes()).is_none_or(is_token)
                && !(SPANS && unpack_span(values[1], 0).0.is_empty())
        };
        by_parts.parts.look_up::<SPANS>(
            self.cache,
            block,
            by_parts.model,
            by_parts.guard,
            by_parts.scratch,
            may_cache,
        );

        let mut at = self.cache.copy::<SPANS>(block, 0, out);
        while at < starts.len() {
            // The whole piece of a missing part goes to the model, so its earlier parts are taken back.
            let piece = piece_ends.partition_point(|&end| end <= starts[at]);
            let [first, next] = [piece_starts[piece], piece_ends[piece]]
                .map(|at| starts.partition_point(|&start| start < at));
            let copied: usize = (first..at).filter_map(|part| self.cache.values(part, <[u32]>::len)).sum();
            let kept = out.ids.len() - copied / (1 + usize::from(SPANS));
            out.truncate(kept);
            self.model.take(&text[starts[first]..ends[next - 1]], place, out)?;
            out.shift::<SPANS>(kept, starts[first]);
            at = self.cache.copy::<SPANS>(block, next, out);
        }

        if SPANS {
            // A token starts a piece if it is the first past the end of the piece before.
            let (mut piece_ends, mut end) = (piece_ends.iter().copied(), 0);
            for (span, starts_word) in out.spans[first_token..].iter().zip(&mut out.words[first_token..]) {
                if span.start >= end && !span.is_empty() {
                    *starts_word = 1;
                    end = piece_ends.find(|&end| end > span.start).unwrap_or(usize::MAX);
                }
            }
        }
        Ok(())
    }
}

/// Appends the numbers of two ascending lists in order, each once. No branch depends on which list has the next.
fn union(a: &[usize], b: &[usize], out: &mut Vec<usize>) {
    let (mut in_a, mut in_b) = (0, 0);
    while let (Some(&x), Some(&y)) = (a.get(in_a), b.get(in_b)) {
        out.push(x.min(y));
        (in_a, in_b) = (in_a + usize::from(x <= y), in_b + usize::from(y <= x));
    }
    out.extend_from_slice(&a[in_a..]);
    out.extend_from_slice(&b[in_b..]);
}
