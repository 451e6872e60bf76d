//! BPE's cache misses, put off to the end of their block and merged together.
//!
//! Merging one word is a chain of lookups, each waiting on memory for the one before. Several words' chains
//! overlap, which more than pays for moving the block's later tokens to make room.

use std::ops::Range;

use tok_models::{Bpe, Token};
use tok_normalize::Normalizer;

use super::Output;
use super::run::Run;
use super::words::Block;
use crate::Error;
use crate::cache::{Keys, Kind};

/// Whether a piece is better cut into parts first: it is long, or has characters of three bytes or more.
/// Text that no splitter has cut (`unsplit`) has punctuation and line ends inside its words, and is cut sooner.
#[inline]
pub(super) fn wants_cuts(piece: &[u8], unsplit: bool) -> bool {
    piece.len() > if unsplit { 18 } else { 48 }
        || piece.len() > 8 && piece.iter().fold(0, |most, &byte| most.max(byte)) >= 0xE0
}

/// The way from a word to the model, where it is at most one rewrite. Offsets are not carried back through that.
#[derive(Clone, Copy)]
pub(super) struct Direct<'a> {
    pub(super) bpe: &'a Bpe,
    pub(super) rewrite: Option<&'a Normalizer>,
}

#[derive(Default)]
pub(super) struct Misses {
    /// Each word's place in its block, and how many tokens there were before it.
    pub(super) words: Vec<(usize, usize)>,
    /// The words as the model gets them, if they are rewritten, and the range of each.
    rewritten: String,
    pieces: Vec<Range<usize>>,
    /// The token that each is as a whole, if it is one.
    whole: Vec<Option<u32>>,
    to_merge: Vec<Range<usize>>,
    merged: Vec<Token>,
    merged_ends: Vec<usize>,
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
        Direct { bpe, rewrite }: Direct<'_>,
        block: &Block<'_>,
        keys: &Keys,
        misses: &mut Misses,
        alone: &mut impl FnMut(&mut Self, Range<usize>) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        let Misses { words, rewritten, pieces, whole, to_merge, merged, merged_ends, later } = misses;
        let Some(&(_, base)) = words.first() else { return Ok(()) };
        later.truncate(0);
        later.extend_from::<SPANS>(self.out, base..self.out.ids.len());
        self.out.truncate(base);

        let range = |&(at, _): &(usize, usize)| block.starts[at]..block.ends[at];
        pieces.clear();
        pieces.extend(words.iter().map(range));
        let mut text = block.text;
        if let Some(rewrite) = rewrite {
            rewritten.clear();
            for piece in &mut *pieces {
                let (start, word) = (rewritten.len(), &text[piece.clone()]);
                if !rewrite.normalize_into(word, rewritten)? {
                    rewritten.push_str(word);
                }
                *piece = start..rewritten.len();
            }
            text = rewritten;
        }

        whole.clear();
        match block.kind {
            Kind::Word => bpe.whole_pieces(text, pieces.iter().cloned(), whole),
            Kind::Part => whole.resize(words.len(), None),
        }
        to_merge.clear();
        to_merge.extend(
            pieces.iter().zip(&*whole).filter(|(_, id)| id.is_none()).map(|(piece, _)| piece.clone()),
        );
        merged.clear();
        merged_ends.clear();
        merged_ends.push(0);
        bpe.merge_many(text, to_merge, &mut self.scratch.model, merged, merged_ends);

        let (mut copied, mut merges) = (0, merged_ends.windows(2));
        for (word, whole) in words.iter().zip(&*whole) {
            self.out.extend_from::<SPANS>(later, copied..word.1 - base);
            copied = word.1 - base;
            let (Range { start, end }, first, uncacheable) =
                (range(word), self.out.ids.len(), self.uncacheable);
            let tokens = match *whole {
                Some(id) => &[Token { id, start, end }],
                None => merges.next().map_or(&[][..], |ends| &merged[ends[0]..ends[1]]),
            };
            self.out.emit::<SPANS>(self.engine, text, tokens, &mut self.uncacheable);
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
