//! Merges a short piece in fixed arrays: a vector minimum finds the best pair, and a bit mask its neighbours.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::alphabet::ByteIds;
use super::pairs::{NEVER, Outcome, Pairs, Question};
use crate::Token;

/// The most symbols that fit: one bit each, and one for the end.
pub(super) const MAX: usize = 63;
const NO_PAIR: u32 = NEVER << 6;

#[inline(always)]
pub(super) fn merge_bytes<S: Simd>(
    simd: S,
    pairs: &Pairs,
    ids: &ByteIds,
    bytes: &[u8],
    tokens: &mut Vec<Token>,
) {
    let (symbol, pair) =
        (|at: usize| ids.of(bytes[at]), |at: usize| pairs.of_bytes(bytes[at], bytes[at + 1]));
    match bytes.len() {
        ..16 => Word::<16>::new(bytes.len(), symbol, pair).merge(simd, pairs, tokens),
        16..32 => Word::<32>::new(bytes.len(), symbol, pair).merge(simd, pairs, tokens),
        _ => Word::<64>::new(bytes.len(), symbol, pair).merge(simd, pairs, tokens),
    }
}

#[inline(always)]
pub(super) fn merge_symbols<S: Simd>(simd: S, pairs: &Pairs, symbols: &[u32], tokens: &mut Vec<Token>) {
    let symbol = |at: usize| symbols[at];
    let pair = {
        #[inline(always)]
        |at: usize| pairs.get(simd, symbols[at], symbols[at + 1])
    };
    match symbols.len() {
        ..16 => Word::<16>::new(symbols.len(), symbol, pair).merge(simd, pairs, tokens),
        _ => Word::<64>::new(symbols.len(), symbol, pair).merge(simd, pairs, tokens),
    }
}

/// The pairs on either side of a new token.
#[derive(Clone, Copy, Debug, Default)]
struct Join {
    questions: [Question; 2],
    places: [u8; 2],
    exist: [bool; 2],
}

/// Fewer than `N` symbols. A token lives at the position of its first symbol.
#[derive(Debug)]
struct Word<const N: usize> {
    ids: [u32; N],
    /// For the pair that starts at each position, its priority above the position: the least is the next to merge.
    keys: [u32; N],
    results: [u32; N],
    len: usize,
    /// A bit where each token starts, and one at the end.
    starts: u64,
}

impl<const N: usize> Word<N> {
    #[inline(always)]
    fn new(len: usize, symbol: impl Fn(usize) -> u32, pair: impl Fn(usize) -> Outcome) -> Self {
        let mut word =
            Self { ids: [0; N], keys: [NO_PAIR; N], results: [0; N], len, starts: u64::MAX >> (63 - len) };
        for at in 1..len {
            word.ids[(at - 1) % N] = symbol(at - 1);
            word.set_pair(at - 1, pair(at - 1), true);
        }
        if let Some(last) = len.checked_sub(1) {
            word.ids[last % N] = symbol(last);
        }
        word
    }

    #[inline(always)]
    fn set_pair(&mut self, at: usize, outcome: Outcome, exists: bool) {
        self.keys[at % N] = select_unpredictable(exists, outcome.priority << 6 | at as u32, NO_PAIR);
        self.results[at % N] = outcome.id;
    }

    #[inline(always)]
    fn merge<S: Simd>(mut self, simd: S, pairs: &Pairs, tokens: &mut Vec<Token>) {
        while let key @ ..NO_PAIR = self.best(simd) {
            let join = self.join(pairs, key);
            self.settle(simd, pairs, &join);
        }
        self.emit(0, tokens);
    }

    /// The key of the next pair to merge, or one from `NO_PAIR` up.
    #[inline(always)]
    fn best<S: Simd>(&self, simd: S) -> u32 {
        let mut least = u32x8::splat(simd, NO_PAIR);
        for keys in self.keys.chunks_exact(8) {
            least = least.min(u32x8::from_slice(simd, keys));
        }
        least.reduce_min()
    }

    /// Makes the merge that `key` stands for, with no branch, and asks about the two pairs that result.
    #[inline(always)]
    fn join(&mut self, pairs: &Pairs, key: u32) -> Join {
        let at = key as usize % N;
        let later = self.starts & u64::MAX << at << 1;
        let (right, next) =
            (later.trailing_zeros() as usize, (later & (later - 1)).trailing_zeros() as usize);
        // The first token has nothing before it. Its would-be pair goes to the last position, which is spare.
        let earlier = self.starts & !(u64::MAX << at);
        let before = (63 + 64 - earlier.leading_zeros() as usize) % 64 % N;
        self.starts ^= 1 << right;

        let id = self.results[at];
        self.ids[at] = id;
        self.keys[right % N] = NO_PAIR;
        Join {
            questions: [pairs.ask(self.ids[before], id), pairs.ask(id, self.ids[next % N])],
            places: [before as u8, at as u8],
            exist: [earlier != 0, next < self.len],
        }
    }

    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, pairs: &Pairs, join: &Join) {
        for side in 0..2 {
            self.set_pair(
                join.places[side].into(),
                pairs.answer(simd, join.questions[side]),
                join.exist[side],
            );
        }
    }

    #[inline(always)]
    fn emit(&self, base: usize, tokens: &mut Vec<Token>) {
        let (mut start, mut starts) = (0, self.starts);
        while start < self.len {
            starts &= starts - 1;
            let end = starts.trailing_zeros() as usize;
            tokens.push(Token { id: self.ids[start % N], start: base + start, end: base + end });
            start = end;
        }
    }
}

/// Words that are merged in step, one merge each in turn. No lookup then waits for the one before it.
#[derive(Debug, Default)]
pub(super) struct Crowd {
    words: Vec<Word<32>>,
    /// The words that aren't done, each with the key of its next merge.
    live: Vec<(usize, u32)>,
    joins: Vec<Join>,
}

impl Crowd {
    /// The most symbols that a word of a crowd can have.
    pub(super) const MAX: usize = 31;

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.words.clear();
    }

    #[inline(always)]
    pub(super) fn add_bytes(&mut self, pairs: &Pairs, ids: &ByteIds, bytes: &[u8]) {
        self.words.push(Word::new(
            bytes.len(),
            |at| ids.of(bytes[at]),
            |at| pairs.of_bytes(bytes[at], bytes[at + 1]),
        ));
    }

    #[inline(always)]
    pub(super) fn add_symbols<S: Simd>(&mut self, simd: S, pairs: &Pairs, units: &[Token]) {
        let pair = {
            #[inline(always)]
            |at: usize| pairs.get(simd, units[at].id, units[at + 1].id)
        };
        self.words.push(Word::new(units.len(), |at| units[at].id, pair));
    }

    #[inline(always)]
    pub(super) fn merge<S: Simd>(&mut self, simd: S, pairs: &Pairs) {
        let Self { words, live, joins } = self;
        live.clear();
        live.extend((0..words.len()).map(|word| (word, 0)));
        joins.resize(words.len(), Join::default());
        while !live.is_empty() {
            let mut count = 0;
            for at in 0..live.len() {
                let (word, key) = (live[at].0, words[live[at].0].best(simd));
                live[count] = (word, key);
                count += usize::from(key < NO_PAIR);
            }
            live.truncate(count);
            for (&(word, key), join) in live.iter().zip(&mut *joins) {
                *join = words[word].join(pairs, key);
            }
            pairs.fetch(joins[..count].iter().flat_map(|join| &join.questions));
            for (&(word, _), join) in live.iter().zip(&*joins) {
                words[word].settle(simd, pairs, join);
            }
        }
    }

    /// Appends the tokens of one of the words, with `base` added to their positions.
    #[inline]
    pub(super) fn emit(&self, word: usize, base: usize, tokens: &mut Vec<Token>) {
        self.words[word].emit(base, tokens);
    }
}
