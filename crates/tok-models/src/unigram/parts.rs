//! Tokenizing a text a part at a time, so that a part's tokens can be cached.
//!
//! No token crosses a part's borders, so every path goes through them. But the sum that a part starts from changes
//! how its additions round. Its tokens hold after any text only if each choice won by more than rounding can undo.

use super::{Flavor, RESTART, Scratch, UNMATCHED, Unigram, viterbi};
use crate::junctions::Junctions;
use crate::trie::Trie;
use crate::{Error, Token};

/// The longest piece that is cut. It bounds the sums, and so their rounding.
const MAX_CUT: usize = 1 << 10;

pub(super) fn junctions(trie: &Trie) -> Junctions {
    let mut junctions = Junctions::new();
    trie.for_each_pair(|before, after| junctions.note_chars(before, after));
    // A run of characters that no token has is one unknown token.
    let strangers = ('\0'..='\x7F').filter(|&c| trie.code(c) == 0);
    for before in strangers.clone() {
        strangers.clone().for_each(|after| junctions.note_chars(before, after));
    }
    junctions
}

#[doc(hidden)]
impl Unigram {
    /// Whether ties depend on the text before a piece, as they do in SentencePiece.
    pub fn has_running_sum(&self) -> bool {
        matches!(self.flavor, Flavor::SentencePiece { .. })
    }

    /// Appends `base` plus each place inside `piece` that no token crosses.
    /// If [`tokenize_part`](Self::tokenize_part) succeeds on
    /// each part between them, it gives the tokens of the whole.
    pub fn cuts(&self, piece: &str, base: usize, cuts: &mut Vec<usize>) {
        if piece.len() <= MAX_CUT
            && let Some(junctions) = self.junctions.for_piece(piece, || junctions(&self.trie))
        {
            junctions.cuts(
                piece,
                base,
                |before, after| self.trie.code(before) | self.trie.code(after) == 0,
                cuts,
            );
        }
    }

    /// Appends the tokens of a part between [`cuts`](Self::cuts), unless they might depend on the other parts.
    pub fn tokenize_part(&self, part: &str, scratch: &mut crate::Scratch, tokens: &mut Vec<Token>) -> bool {
        let (Flavor::Json { scores, unknown, .. }, Scratch { wide, path, .. }) =
            (&self.flavor, &mut scratch.unigram)
        else {
            return false;
        };
        let (_, margin) = viterbi::best_path(&self.trie, scores, part, 0.0, wide, path);
        // Two paths are compared, here and in the piece. Each has at most `MAX_CUT` additions, off by at most half an
        // epsilon of the largest sum. Should sums overflow, this does too.
        let rounding = 2.0 * MAX_CUT as f64 * (MAX_CUT as f64 * scores.largest) * f64::EPSILON;
        // The cuts keep only those unknown characters together that no token has.
        let may_fuse = |token: &Token| match token.id {
            UNMATCHED => part[token.start..token.end].chars().any(|c| self.trie.code(c) != 0),
            id => Some(id) == *unknown,
        };
        let first = tokens.len();
        let holds =
            margin > rounding && !path.iter().any(may_fuse) && self.finish(part, path, tokens).is_ok();
        tokens.truncate(if holds { tokens.len() } else { first });
        holds
    }

    /// Tokenizes a word of a longer text, at whose borders no token crosses. `sum` is the running sum of the
    /// text so far, and is brought up to date. Returns whether the tokens would be the same after any text.
    pub fn tokenize_after(
        &self,
        word: &str,
        sum: &mut f32,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<bool, Error> {
        let Scratch { wide, narrow, path } = &mut scratch.unigram;
        let stable = match &self.flavor {
            Flavor::Json { scores, .. } => {
                viterbi::best_path(&self.trie, scores, word, 0.0, wide, path);
                true
            }
            Flavor::SentencePiece { scores, .. } => {
                let far_from_restart = self.stays_below_restart(*sum, word.len());
                let (total, margin) = viterbi::best_path(&self.trie, scores, word, *sum, narrow, path);
                *sum = total;
                // Below 2¹⁷ each addition is off by at most 2⁻⁸. Two paths are compared, here and after any other text.
                let rounding = word.chars().count() as f32 / 64.0;
                far_from_restart && margin > rounding && path.iter().all(|token| token.id != UNMATCHED)
            }
        };
        self.finish(word, path, tokens)?;
        Ok(stable)
    }

    /// The running sum after a word of `len` bytes for which [`tokenize_after`](Self::tokenize_after) gave `ids`
    /// and `true`. It is `None` where the sum may restart inside the word, which must then be tokenized again.
    #[inline]
    pub fn sum_after(&self, sum: f32, ids: impl Iterator<Item = u32>, len: usize) -> Option<f32> {
        let Flavor::SentencePiece { scores, .. } = &self.flavor else { return Some(sum) };
        self.stays_below_restart(sum, len).then(|| ids.fold(sum, |sum, id| sum + scores.of(id)))
    }

    #[inline]
    fn stays_below_restart(&self, sum: f32, len: usize) -> bool {
        matches!(&self.flavor, Flavor::SentencePiece { scores, .. } if sum.abs() + len as f32 * scores.largest < RESTART)
    }
}
