//! WordPiece: take the longest token that fits, again and again. `unable` becomes `un`, `##able`.

use crate::{Error, Model, Scratch, Token, Vocab};

/// BERT's greedy longest-match model.
#[derive(Debug)]
pub struct WordPiece {
    vocab: Vocab,
    prefix: String,
    unknown: Option<u32>,
    max_chars: usize,
    lengths: Lengths,
}

/// For a hash of a token's first bytes, the lengths that such tokens have, as bits. Bit 31 means 31 or more.
/// It spares the lookups that cannot succeed, and is much quicker to build than a trie.
#[derive(Debug)]
struct Lengths {
    by_start: Vec<u32>,
    longest: usize,
}

/// How many bytes of a token its entry in [`Lengths`] is keyed by. A shorter token is keyed by all of its bytes.
const START: usize = 4;

impl Lengths {
    fn new(vocab: &Vocab, prefix: &[u8]) -> Self {
        let mut lengths = Self { by_start: vec![0; (vocab.len() * 2 + 2).next_power_of_two()], longest: 0 };
        for (_, token) in vocab.iter() {
            for (continues, text) in [(false, Some(token)), (true, token.strip_prefix(prefix))] {
                let Some(text) = text.filter(|text| !text.is_empty()) else { continue };
                let slot = lengths.slot(first_bytes(text), text.len().min(START), continues);
                lengths.by_start[slot] |= 1 << text.len().min(31);
                lengths.longest = lengths.longest.max(text.len());
            }
        }
        lengths
    }

    #[inline]
    fn slot(&self, first_bytes: u32, len: usize, continues: bool) -> usize {
        let key = u64::from(first_bytes) & ((1 << (8 * len)) - 1) | u64::from(continues) << 32;
        (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize & (self.by_start.len() - 1)
    }

    /// The lengths at which `text` may start with a token, longest first.
    #[inline]
    fn candidates(&self, text: &[u8], continues: bool) -> impl Iterator<Item = usize> {
        let first = first_bytes(text);
        let of_start = |len: usize| self.by_start[self.slot(first, len, continues)];
        let mut bits =
            (1..START).fold(of_start(START) >> START << START, |bits, len| bits | of_start(len) & 1 << len);
        let longest = if bits >> 31 == 1 { self.longest.min(text.len()) } else { 0 };
        bits &= u32::MAX >> (31 - text.len().min(30));
        let short = std::iter::from_fn(move || {
            let len = bits.checked_ilog2()?;
            bits ^= 1 << len;
            Some(len as usize)
        });
        (31..longest + 1).rev().chain(short)
    }
}

#[inline]
fn first_bytes(text: &[u8]) -> u32 {
    let short = || text.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u32::from(byte));
    text.first_chunk().map_or_else(short, |&bytes| u32::from_le_bytes(bytes))
}

impl WordPiece {
    /// Tokens that continue a word start with `prefix`. A word that cannot be spelled, or has more than
    /// `max_chars` characters, becomes `unknown`, or an error if there is none.
    pub fn new(vocab: Vocab, prefix: &str, unknown: Option<u32>, max_chars: usize) -> Self {
        vocab.prepare();
        let lengths = Lengths::new(&vocab, prefix.as_bytes());
        Self { vocab, prefix: prefix.to_owned(), unknown, max_chars, lengths }
    }

    /// `longest` gives the id and length of the longest token at a position.
    #[inline]
    fn greedy(
        &self,
        word: &str,
        tokens: &mut Vec<Token>,
        mut longest: impl FnMut(usize) -> Option<(u32, usize)>,
    ) -> Result<(), Error> {
        let too_long = word.len() > self.max_chars && word.chars().count() > self.max_chars;
        let (first, mut start) = (tokens.len(), 0);
        while start < word.len() {
            let Some((id, len)) = (!too_long).then(|| longest(start)).flatten() else {
                tokens.truncate(first);
                let id = self.unknown.ok_or_else(|| Error::no_token(word.as_bytes()))?;
                tokens.push(Token { id, start: 0, end: word.len() });
                break;
            };
            tokens.push(Token { id, start, end: start + len });
            start += len;
        }
        Ok(())
    }
}

impl Model for WordPiece {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(&self, word: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        let (lengths, prefix) = (&self.lengths, self.prefix.as_bytes());
        // A copy of the word with room in front. The prefix is written over what has been used up.
        let copy = &mut scratch.text;
        copy.clear();
        copy.extend_from_slice(prefix);
        copy.extend_from_slice(word.as_bytes());
        self.greedy(word, tokens, |start| {
            copy[start..][..prefix.len()].copy_from_slice(prefix);
            let from = if start == 0 { prefix.len() } else { start };
            let candidates = lengths.candidates(&word.as_bytes()[start..], start > 0);
            let mut candidates = candidates.filter(|len| word.is_char_boundary(start + len));
            candidates.find_map(|len| Some((self.vocab.id(&copy[from..start + prefix.len() + len])?, len)))
        })
    }

    fn tokenize_plain(&self, word: &str, _: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        self.greedy(word, tokens, |start| {
            let (prefix, rest) = (if start == 0 { "" } else { &self.prefix }, &word[start..]);
            (1..=rest.len().min(self.vocab.longest()))
                .rev()
                .find_map(|len| Some((self.vocab.id(format!("{prefix}{}", rest.get(..len)?))?, len)))
        })
    }
}
