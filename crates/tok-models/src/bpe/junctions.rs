//! Finds the borders between characters that no merge can cross.
//!
//! The first merge across a border joins a token that ends there to one that starts there. So each merge is
//! noted by the characters on either side of its joint, and a border whose two characters were never noted is safe.

use super::Bpe;
use super::alphabet::Alphabet;
use crate::Vocab;

#[derive(Debug)]
pub(super) struct Junctions {
    /// A Bloom filter of pairs of whole characters. A false positive only costs a cut.
    chars: Vec<u64>,
    /// Pairs of bytes, for the joints where a side holds only part of a character.
    bytes: Vec<u64>,
    /// Characters without a token take no part in merging.
    unknown_is_inert: bool,
}

impl Junctions {
    pub(super) fn new(Bpe { vocab, merges, alphabet, whole_piece_first, .. }: &Bpe) -> Self {
        let unknown_is_inert = alphabet.falls_back_inertly(merges);
        let mut junctions = Self { chars: vec![0; 1 << 14], bytes: vec![0; 1 << 10], unknown_is_inert };
        let (mut left_char, mut right_char) = ([0; 4], [0; 4]);
        for merge in merges {
            let left = symbol_text(vocab, alphabet, merge.left, &mut left_char);
            let right = symbol_text(vocab, alphabet, merge.right, &mut right_char);
            if vocab.token(merge.result).is_none_or(|whole| whole.strip_prefix(left) != Some(right)) {
                // This token isn't the text that it was made from, so tokens say nothing about borders.
                junctions.bytes.fill(u64::MAX);
            }
            junctions.note(left, right);
        }
        // Some tokens are matched whole without being made by merges, and no cut may fall inside those.
        let mut whole = vec![*whole_piece_first; vocab.len()];
        merges.iter().for_each(|merge| whole[merge.result as usize] = false);
        if let Alphabet::SentencePiece(alphabet) = alphabet {
            alphabet.user_defined.iter().for_each(|&id| whole[id as usize] = true);
        }
        for (_, token) in vocab.iter().filter(|&(id, _)| whole[id as usize]) {
            (1..token.len()).for_each(|at| junctions.note(&token[..at], &token[at..]));
        }
        junctions
    }

    fn note(&mut self, left: &[u8], right: &[u8]) {
        let (Some(&last), Some(&first)) = (left.last(), right.first()) else {
            return self.bytes.fill(u64::MAX);
        };
        if is_continuation(first) {
            return;
        }
        let before =
            left.iter().rposition(|&byte| !is_continuation(byte)).and_then(|at| first_char(&left[at..]));
        let (words, (word, bits)) = match (before, first_char(right)) {
            (Some(before), Some(after)) => (&mut self.chars, char_bits(before, after)),
            _ => (&mut self.bytes, byte_bit(last, first)),
        };
        words[word] |= bits;
    }

    pub(super) fn cuts(&self, piece: &str, alphabet: &Alphabet, cuts: &mut Vec<usize>) {
        if alphabet.has_affixes() || !self.unknown_is_inert && !alphabet.knows(piece) {
            return;
        }
        let mut chars = piece.char_indices();
        let Some((_, mut before)) = chars.next() else { return };
        // Every border is written, and the count moves on only past the safe ones, which spares a branch.
        let mut count = cuts.len();
        cuts.resize(count + piece.len(), 0);
        for (at, after) in chars {
            let (word, bits) = char_bits(before, after);
            let (byte_word, bit) = byte_bit(piece.as_bytes()[at - 1], piece.as_bytes()[at]);
            cuts[count] = at;
            count += usize::from((self.chars[word] & bits != bits) & (self.bytes[byte_word] & bit == 0));
            before = after;
        }
        cuts.truncate(count);
    }
}

fn symbol_text<'a>(vocab: &'a Vocab, alphabet: &Alphabet, symbol: u32, buffer: &'a mut [u8; 4]) -> &'a [u8] {
    match alphabet.inner_char(vocab, symbol) {
        Some(c) => c.encode_utf8(buffer).as_bytes(),
        None => vocab.token(symbol).unwrap_or_default(),
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

fn first_char(text: &[u8]) -> Option<char> {
    match *text.first()? {
        byte @ ..0x80 => Some(byte.into()),
        lead => std::str::from_utf8(text.get(..lead.leading_ones() as usize)?).ok()?.chars().next(),
    }
}

#[inline]
fn char_bits(before: char, after: char) -> (usize, u64) {
    let hash = (u64::from(before) << 21 | u64::from(after)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 50) as usize, 1 << (hash >> 44 & 63) | 1 << (hash >> 38 & 63))
}

#[inline]
fn byte_bit(last: u8, first: u8) -> (usize, u64) {
    (usize::from(last) << 2 | usize::from(first >> 6), 1 << (first & 63))
}
