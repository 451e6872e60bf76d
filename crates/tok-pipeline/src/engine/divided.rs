//! The sink for BPE behind a splitter whose pieces may hold several words, such as `the quick fox` or `a[i]=b`.
//!
//! Few such pieces come twice, so looking them up only fills the cache. Here each is divided into its parts first, and
//! those are the cache's words. A piece with one part is a word too, and for it the model may do something else than for
//! a part: with `ignore_merges` it takes a piece that is a token for that token. So a text that is a token, and doesn't
//! merge into that token, is never cached.

use tok_pretokenize::{Ranges, Splitter};

use super::parts::ByParts;
use super::strategy::Guarded;
use super::walk::{Place, Sink};
use crate::Error;
use crate::cache::{Block, Cache, unpack_span};
use crate::output::Output;

/// A block ends at about this many parts. A piece of more bytes than this is not divided, and so goes in its turn.
const ENOUGH: usize = 1024;

/// Working memory for one block.
#[derive(Default)]
pub(super) struct DividedScratch {
    starts: Vec<usize>,
    ends: Vec<usize>,
    /// The index of each piece's first part, and then the number of parts.
    firsts: Vec<usize>,
}

/// It needs a BPE model, and no stage between the splitter and the model.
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
            while done < self.ranges.ends().len() {
                self.divide(text, done);
                self.encode_block(text, place, out)?;
                done += self.scratch.firsts.len() - 1;
            }
        }
        Ok(())
    }
}

impl<const SPANS: bool> DividedPieces<'_, SPANS> {
    /// Makes a block of the parts of some pieces, from piece number `from` on.
    fn divide(&mut self, text: &str, from: usize) {
        let DividedScratch { starts, ends, firsts } = self.scratch;
        starts.clear();
        ends.clear();
        firsts.clear();
        for (&start, &end) in self.ranges.starts()[from..].iter().zip(&self.ranges.ends()[from..]) {
            let first = starts.len();
            firsts.push(first);
            if (2..=ENOUGH).contains(&(end - start)) {
                self.model.strategy.model.part_starts(&text[start..end], start, true, starts);
            }
            if starts.len() > first {
                ends.extend_from_slice(&starts[first + 1..]);
            } else {
                starts.push(start);
            }
            ends.push(end);
            if starts.len() >= ENOUGH {
                break;
            }
        }
        firsts.push(starts.len());
    }

    fn encode_block(&mut self, text: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        let (DividedScratch { starts, ends, firsts }, first_token) = (&*self.scratch, out.ids.len());
        let (block, by_parts) = (Block { text, starts, ends }, &mut self.model.strategy);
        let vocab = by_parts.model.get().vocab();
        let may_cache = |word: &str, values: &[u32]| {
            let is_token = |id| values.len() == 1 + usize::from(SPANS) && values[0] == id;
            // Below, a piece's first token is told by its span, which is empty if it is only an end-of-word suffix.
            vocab.id(word).is_none_or(is_token) && !(SPANS && unpack_span(values[1], 0).0.is_empty())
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
            let piece = firsts.partition_point(|&first| first <= at) - 1;
            let (first, next) = (firsts[piece], firsts[piece + 1]);
            let copied: usize = (first..at).filter_map(|part| self.cache.values(part, <[u32]>::len)).sum();
            let kept = out.ids.len() - copied / (1 + usize::from(SPANS));
            out.truncate(kept);
            self.model.take(&text[starts[first]..ends[next - 1]], place, out)?;
            out.shift::<SPANS>(kept, starts[first]);
            at = self.cache.copy::<SPANS>(block, next, out);
        }

        if SPANS {
            // A token starts a piece if it is the first past the end of the piece before.
            let (mut piece_ends, mut end) = (firsts[1..].iter().map(|&next| ends[next - 1]), 0);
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
