//! Merges many short words in step, one merge each in turn. No lookup then waits for the one before it, and no
//! branch depends on whether a pair merges.

use fearless_simd::prelude::*;

use super::alphabet::ByteIds;
use super::pairs::{Pairs, Question};
use super::short::{NO_PAIR, Word};
use crate::Token;

const WIDTH: usize = 32;

#[derive(Debug)]
pub(super) struct Crowd {
    words: [Word<WIDTH>; Self::SEATS],
    len: usize,
    /// The pairs that may merge and are still to be looked up, each with its word and its position there.
    questions: [(Question, u8, u8); Self::SEATS * WIDTH],
    asked: usize,
}

impl Default for Crowd {
    fn default() -> Self {
        let questions = [Default::default(); Self::SEATS * WIDTH];
        Self { words: [Word::EMPTY; Self::SEATS], len: 0, questions, asked: 0 }
    }
}

impl Crowd {
    /// The most words in a crowd.
    pub(super) const SEATS: usize = 64;
    /// The most symbols that a word of a crowd can have.
    pub(super) const MAX: usize = WIDTH - 1;

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        (self.len, self.asked) = (0, 0);
    }

    #[inline(always)]
    pub(super) fn add_bytes(&mut self, pairs: &Pairs, ids: &ByteIds, bytes: &[u8]) {
        self.words[self.len].spell_bytes(pairs, ids, bytes);
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn add_symbols(&mut self, pairs: &Pairs, units: &[Token]) {
        self.words[self.len].spell(units.iter().map(|unit| unit.id));
        for (at, pair) in units.windows(2).enumerate() {
            let (question, may_merge) = pairs.ask(pair[0].id, pair[1].id);
            self.questions[self.asked] = (question, self.len as u8, at as u8);
            self.asked += usize::from(may_merge);
        }
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn merge<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        let (words, questions, mut asked) = (&mut self.words, &mut self.questions, self.asked);
        // The words that aren't done, each with the key of its next merge.
        let mut live: [(u8, u32); Self::SEATS] = std::array::from_fn(|word| (word as u8, 0));
        let mut count = self.len;
        while count > 0 {
            for &(question, word, at) in &questions[..asked] {
                words[usize::from(word) % Self::SEATS].set_pair(at.into(), pairs.answer(simd, question));
            }
            for at in 0..std::mem::take(&mut count) {
                let word = live[at % Self::SEATS].0;
                let key = words[usize::from(word) % Self::SEATS].best(simd);
                live[count % Self::SEATS] = (word, key);
                count += usize::from(key < NO_PAIR);
            }
            asked = 0;
            for &(word, key) in &live[..count] {
                for pair in words[usize::from(word) % Self::SEATS].join(key) {
                    let (question, may_merge) = pairs.ask(pair.left, pair.right);
                    questions[asked % (Self::SEATS * WIDTH)] = (question, word, pair.at as u8);
                    asked += usize::from(may_merge & pair.exists);
                }
            }
        }
    }

    /// Appends the tokens of one of the words, with `base` added to their positions.
    #[inline]
    pub(super) fn emit(&self, word: usize, base: usize, tokens: &mut Vec<Token>) {
        self.words[word].emit(base, tokens);
    }
}
