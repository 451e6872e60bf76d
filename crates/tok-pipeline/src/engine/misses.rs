//! Byte-level BPE's cache misses, put off to the end of their block and merged together.
//!
//! Merging one word is a chain of lookups, each waiting on memory for the one before. Several words' chains
//! overlap, which more than pays for moving the block's later tokens to make room.

use std::ops::Range;

use tok_models::{Bpe, Token};

use super::Output;
use super::run::Run;
use super::words::Block;
use crate::Error;
use crate::cache::{Keys, Kind};

/// Whether a piece is better cut into parts first: it is long, or has characters of three bytes or more.
#[inline]
pub(super) fn wants_cuts(piece: &[u8]) -> bool {
    piece.len() > 48 || piece.len() > 8 && piece.iter().fold(0, |most, &byte| most.max(byte)) >= 0xE0
}

#[derive(Default)]
pub(super) struct Misses {
    /// Each word's place in its block, and how many tokens there were before it.
    pub(super) words: Vec<(usize, usize)>,
    /// The token that each is as a whole, if it is one.
    whole: Vec<Option<u32>>,
    to_merge: Vec<Range<usize>>,
    merged: Vec<Token>,
    /// The block's tokens from the first miss on.
    later: Output,
}

impl Output {
    fn extend_from<const SPANS: bool>(&mut self, other: &Self, range: Range<usize>) {
        self.ids.extend_from_slice(&other.ids[range.clone()]);
        if SPANS {
            self.spans.extend_from_slice(&other.spans[range.clone()]);
            self.words.extend_from_slice(&other.words[range]);
        }
    }
}

impl<const SPANS: bool> Run<'_, '_, SPANS> {
    /// Puts the tokens of `misses` in their places. `alone` encodes a word the usual way.
    pub(super) fn merge_misses(
        &mut self,
        bpe: &Bpe,
        block: &Block<'_>,
        keys: &Keys,
        misses: &mut Misses,
        alone: &mut impl FnMut(&mut Self, Range<usize>) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        let Misses { words, whole, to_merge, merged, later } = misses;
        let Some(&(_, base)) = words.first() else { return Ok(()) };
        later.truncate(0);
        later.extend_from::<SPANS>(self.out, base..self.out.ids.len());
        self.out.truncate(base);

        let range = |&(at, _): &(usize, usize)| block.starts[at]..block.ends[at];
        whole.clear();
        match block.kind {
            Kind::Word => bpe.whole_pieces(block.text, words.iter().map(range), whole),
            Kind::Part => whole.resize(words.len(), None),
        }
        to_merge.clear();
        to_merge
            .extend(words.iter().zip(&*whole).filter(|(_, id)| id.is_none()).map(|(word, _)| range(word)));
        merged.clear();
        bpe.merge_many(block.text, to_merge, &mut self.scratch.model, merged);

        let (mut copied, mut merged) = (0, &merged[..]);
        for (word, whole) in words.iter().zip(&*whole) {
            self.out.extend_from::<SPANS>(later, copied..word.1 - base);
            copied = word.1 - base;
            let (Range { start, end }, first, uncacheable) =
                (range(word), self.out.ids.len(), self.uncacheable);
            match *whole {
                Some(id) => self.out.emit::<SPANS>(
                    self.engine,
                    block.text,
                    &[Token { id, start, end }],
                    &mut self.uncacheable,
                ),
                None => {
                    let count = merged.iter().position(|token| token.start >= end).unwrap_or(merged.len());
                    self.out.emit::<SPANS>(self.engine, block.text, &merged[..count], &mut self.uncacheable);
                    merged = &merged[count..];
                }
            }
            if self.uncacheable != uncacheable {
                // A special token came out, which untrusted text must not get.
                self.out.truncate(first);
                alone(self, start..end)?;
                continue;
            }
            if SPANS && let Some(starts_word) = self.out.words.get_mut(first) {
                *starts_word = u32::from(block.kind == Kind::Word);
            }
            self.remember(keys.get(word.0), &block.text.as_bytes()[start..end], block.kind, start, first);
        }
        self.out.extend_from::<SPANS>(later, copied..later.ids.len());
        Ok(())
    }
}
