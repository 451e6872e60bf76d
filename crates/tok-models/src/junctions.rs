//! The pairs of characters that a token may join. Between any other two, a piece can be divided into parts that are
//! tokenized on their own, and parts come again far more often than whole pieces do.

use ahash::AHashSet;
use bytemuck::pod_read_unaligned;

use crate::{PieceKind, Vocab, WordEnds};

/// A piece up to this long is worth caching as a part of its own, where other pieces have it with punctuation around it.
pub(crate) const SHORT_PART: usize = 15;

/// A piece without its first three bytes, since a marker or a quotation mark may lead any word.
#[inline]
pub(crate) fn after_lead(piece: &str) -> &[u8] {
    piece.as_bytes().get(3..).unwrap_or_default()
}

/// A set of pairs that may hold more than were noted, which only makes parts longer.
///
/// A place is known by the two bytes around it. Between characters of three bytes, such as ideographs, those say too
/// little, and there it is known by the two whole characters.
#[derive(Debug)]
pub(crate) struct Junctions {
    /// By two bytes as a little-endian number: 1 if a character starts between them, and no token joins them.
    apart: Box<[u8; 1 << 16]>,
    /// A Bloom filter of the pairs of three-byte characters that some token joins.
    wide_pairs: Box<[u64; 1 << 13]>,
}

impl Junctions {
    pub(crate) fn new() -> Self {
        let mut junctions = Self { apart: bytemuck::zeroed_box(), wide_pairs: bytemuck::zeroed_box() };
        junctions.apart[..0x80 << 8].fill(1);
        junctions.apart[0xC0 << 8..].fill(1);
        junctions
    }

    /// Notes that a token joins the end of `left` to the start of `right`. Either may hold only part of a character.
    #[inline]
    pub(crate) fn note(&mut self, left: &[u8], right: &[u8]) {
        match (left, right) {
            (&[.., a @ 0xE0..0xF0, b, c], &[d @ 0xE0..0xF0, e, f, ..]) => {
                let (word, bits) = filter_bits(u64::from_le_bytes([a, b, c, d, e, f, 0, 0]));
                self.wide_pairs[word] |= bits;
            }
            (&[.., last], &[first, ..]) => self.apart[usize::from(u16::from_le_bytes([last, first]))] = 0,
            _ => self.note_everything(),
        }
    }

    pub(crate) fn note_chars(&mut self, before: char, after: char) {
        self.note(before.encode_utf8(&mut [0; 4]).as_bytes(), after.encode_utf8(&mut [0; 4]).as_bytes());
    }

    pub(crate) fn note_everything(&mut self) {
        self.apart.fill(0);
    }

    /// Appends the places inside `piece` that nothing joins, plus `base`.
    #[inline(always)]
    pub(crate) fn unjoined(&self, piece: &str, base: usize, places: &mut Vec<usize>) {
        let bytes = piece.as_bytes();
        let is_apart =
            |pair: &[u8]| u64::from(self.apart[usize::from(u16::from_le(pod_read_unaligned(pair)))]);
        // A bit for each of the next 64 places spares a branch for each.
        let mut first = 1;
        while first < bytes.len() {
            let stretch = &bytes[first - 1..bytes.len().min(first + 64)];
            let mut apart = stretch.windows(2).rev().fold(0, |later, pair| 2 * later + is_apart(pair));
            // No pair of wide characters meets before the fourth byte, so a marker in front doesn't count.
            if !bytes.get(first.max(3)..first - 1 + stretch.len()).is_none_or(<[u8]>::is_ascii) {
                for bit in set_bits(apart) {
                    apart ^= u64::from(self.joins_wide_pair(bytes, first + bit)) << bit;
                }
            }
            places.extend(set_bits(apart).map(|bit| base + first + bit));
            first += 64;
        }
    }

    /// Whether `at` is between two characters of three bytes that a token may join.
    #[inline(always)]
    fn joins_wide_pair(&self, text: &[u8], at: usize) -> bool {
        let Some(six) = text.get(at.wrapping_sub(3)..).and_then(<[u8]>::first_chunk::<6>) else {
            return false;
        };
        let (low, high) =
            (u32::from_le(pod_read_unaligned(&six[..4])), u16::from_le(pod_read_unaligned(&six[4..])));
        let pair = u64::from(high) << 32 | u64::from(low);
        let are_both_wide = pair & 0xF000_00F0 == 0xE000_00E0;
        let (word, bits) = filter_bits(pair);
        are_both_wide & (self.wide_pairs[word] & bits == bits)
    }
}

/// The numbers of the set bits, lowest first.
#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let lowest = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        lowest
    })
}

/// The word in the filter of a pair's six bytes, and its two bits there.
#[inline(always)]
fn filter_bits(pair: u64) -> (usize, u64) {
    let hash = pair.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 51) as usize, 1 << (hash >> 45 & 63) | 1 << (hash >> 39 & 63))
}

/// The id of `marker`, and the characters that some token has before one, such as `>` in Gemma's `>▁</`.
pub(crate) fn before_marker(vocab: &Vocab, marker: char) -> Option<(u32, AHashSet<char>)> {
    let marker = marker.to_string();
    let finder = memchr::memmem::Finder::new(&marker);
    let (mut chars, mut marker_id) = (AHashSet::new(), None);
    for (id, token) in vocab.iter() {
        marker_id = marker_id.or((token == marker.as_bytes()).then_some(id));
        for at in finder.find_iter(token.get(1..).unwrap_or_default()) {
            chars.extend(String::from_utf8_lossy(&token[..=at]).chars().next_back());
        }
    }
    Some((marker_id?, chars))
}

/// [`Model::word_ends`](crate::Model::word_ends) for SentencePiece's models. The marker must be an ordinary piece, or
/// it could fuse with an unknown character before it.
pub(crate) fn sentencepiece_word_ends(vocab: &Vocab, kinds: &[PieceKind], marker: char) -> Option<WordEnds> {
    let (id, joined) = before_marker(vocab, marker)?;
    (kinds[id as usize] == PieceKind::Normal).then(|| quick_on_ascii(move |last| !joined.contains(&last)))
}

/// `ends_word`, with its answers for ASCII worked out ahead.
pub(crate) fn quick_on_ascii(ends_word: impl Fn(char) -> bool + Send + Sync + 'static) -> WordEnds {
    let ascii: [bool; 128] = std::array::from_fn(|byte| ends_word(char::from(byte as u8)));
    Box::new(move |last| ascii.get(last as usize).copied().unwrap_or_else(|| ends_word(last)))
}
