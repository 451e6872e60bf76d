//! Tokenizing a word or a part on its own, so that its tokens can be cached.
//!
//! No token crosses its two ends, so every path goes through them, and with exact sums the best path would be the same
//! after any text. But sums are rounded, by more the larger they are. Two spellings whose scores differ by 0.001 may
//! tie, or swap places, once 50,000 has been added to both. So tokens are reused only if each choice behind them won by
//! more than rounding can undo.

use super::tables::{Flavor, Unigram};
use super::viterbi::{self, RESTART, Scores, Scratch, UNMATCHED};
use crate::junctions::{Junctions, SHORT_PART, after_lead, sentencepiece_word_ends};
use crate::trie::Trie;
use crate::{Error, PieceKind, Token, WordEnds};

/// The longest piece that is divided into parts. It bounds the sums, and so their rounding.
const MAX_DIVIDED: usize = 1 << 10;

pub(super) fn junctions(trie: &Trie) -> Junctions {
    let mut junctions = Junctions::new();
    trie.for_each_pair(|before, after| junctions.note_chars(before, after));
    // A run of characters that no token has is one unknown token.
    let tokenless = ('\0'..='\x7F').filter(|&c| trie.code(c) == 0);
    for before in tokenless.clone() {
        tokenless.clone().for_each(|after| junctions.note_chars(before, after));
    }
    junctions
}

impl Unigram {
    /// Appends `base` plus the start of each part of `piece`, or nothing.
    #[inline]
    pub(super) fn divide(&self, piece: &str, base: usize, starts: &mut Vec<usize>) {
        // In other scripts the parts are mostly single characters, or as rare as the piece.
        let is_dividable = piece.len() <= MAX_DIVIDED && after_lead(piece).is_ascii();
        let Some(junctions) = self.junctions.as_ref().filter(|_| is_dividable) else { return };
        // Unknown characters fuse, and the junctions have only those of ASCII.
        let lead = piece.get(..3).unwrap_or(piece);
        if lead.chars().any(|c| self.trie.code(c) == 0) {
            return;
        }
        let first = starts.len();
        starts.push(base);
        junctions.unjoined(piece, base, starts);
        let is_worth_caching = (starts.len() > first + 1) | (piece.len() <= SHORT_PART);
        starts.truncate(if is_worth_caching { starts.len() } else { first });
    }

    /// Appends the tokens of a part, and returns whether they are the same among any other parts.
    pub(super) fn tokenize_part(
        &self,
        part: &str,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> bool {
        let (Flavor::Json { scores, unknown, .. }, Scratch { wide, path, .. }) =
            (&self.flavor, &mut scratch.unigram)
        else {
            return false;
        };
        let (_, margin) = viterbi::best_path(&self.trie, scores, part, 0.0, wide, path);
        // Two paths are compared, here and in the piece. Each has at most `MAX_DIVIDED` additions, off by at most half an
        // epsilon of the largest sum. Should sums overflow, this does too.
        let rounding = 2.0 * MAX_DIVIDED as f64 * (MAX_DIVIDED as f64 * scores.largest) * f64::EPSILON;
        // Parts keep only those unknown characters together that no token has.
        let may_fuse = |token: &Token| match token.id {
            UNMATCHED => part[token.start..token.end].chars().any(|c| self.trie.code(c) != 0),
            id => Some(id) == *unknown,
        };
        margin > rounding && !path.iter().any(may_fuse) && self.finish(part, path, tokens).is_ok()
    }
}

/// SentencePiece's Unigram, a word at a time.
///
/// SentencePiece adds up scores in `f32` over the whole text, so which of two nearly equal spellings wins depends on the
/// sum so far. The words of a text must therefore come in turn, and one whose tokens are known still adds its scores.
#[derive(Clone, Copy, Debug)]
pub struct RunningSum<'a> {
    pub(super) unigram: &'a Unigram,
    pub(super) scores: &'a Scores<f32>,
    pub(super) kinds: &'a [PieceKind],
}

impl RunningSum<'_> {
    /// As [`Model::word_ends`](crate::Model::word_ends), for words that go through [`tokenize_after`](Self::tokenize_after).
    pub fn word_ends(self, marker: char) -> Option<WordEnds> {
        sentencepiece_word_ends(&self.unigram.vocab, self.kinds, marker)
    }

    /// Tokenizes a word of a longer text, whose ends no token crosses. `sum` is the running sum of the
    /// text so far, and is brought up to date. Returns whether the tokens would be the same after any text.
    ///
    /// # Errors
    /// As for [`Model::tokenize`](crate::Model::tokenize).
    pub fn tokenize_after(
        self,
        word: &str,
        sum: &mut f32,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<bool, Error> {
        let Scratch { narrow, path, .. } = &mut scratch.unigram;
        let is_far_from_restart = self.stays_below_restart(*sum, word.len());
        let (total, margin) = viterbi::best_path(&self.unigram.trie, self.scores, word, *sum, narrow, path);
        *sum = total;
        self.unigram.finish(word, path, tokens)?;
        // Below 2¹⁷ each addition is off by at most 2⁻⁸. Two paths are compared, here and after any other text.
        let rounding = word.chars().count() as f32 / 64.0;
        Ok(is_far_from_restart && margin > rounding && path.iter().all(|token| token.id != UNMATCHED))
    }

    /// The running sum after a word of `len` bytes for which [`tokenize_after`](Self::tokenize_after) gave `ids`
    /// and `true`. It is `None` where the sum may restart inside the word, which must then be tokenized again.
    #[inline]
    pub fn sum_after(self, sum: f32, ids: impl Iterator<Item = u32>, len: usize) -> Option<f32> {
        self.stays_below_restart(sum, len).then(|| ids.fold(sum, |sum, id| sum + self.scores.of(id)))
    }

    #[inline]
    fn stays_below_restart(self, sum: f32, len: usize) -> bool {
        sum.abs() + len as f32 * self.scores.largest < RESTART
    }
}
