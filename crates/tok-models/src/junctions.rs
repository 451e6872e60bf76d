//! The pairs of characters that a token may join. Between any other two, a piece can be divided into parts that are
//! tokenized on their own, and parts come again far more often than whole pieces do.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ahash::AHashSet;

use crate::{PieceKind, Vocab, WordEnds};

/// A piece up to this long is worth caching as a part of its own, where other pieces have it with punctuation around it.
pub(crate) const SHORT_PART: usize = 15;

/// Finding a model's junctions takes some milliseconds. A model that was stored so as to load at once does without
/// them until it has been given enough text to pay for that.
#[derive(Debug)]
pub(crate) struct Deferred<T> {
    value: OnceLock<T>,
    bytes: AtomicUsize,
}

impl<T> Deferred<T> {
    const WORTH_IT: usize = 32 << 10;

    pub(crate) fn later() -> Self {
        Self { value: OnceLock::new(), bytes: AtomicUsize::new(0) }
    }

    pub(crate) fn now(value: T) -> Self {
        Self { value: value.into(), ..Self::later() }
    }

    #[inline]
    pub(crate) fn for_piece(&self, piece: &str, make: impl FnOnce() -> T) -> Option<&T> {
        self.value.get().or_else(|| {
            let bytes = self.bytes.fetch_add(piece.len(), Ordering::Relaxed);
            // Only the call that passes the mark makes it, so no other waits, even after `fork`.
            (bytes < Self::WORTH_IT && bytes + piece.len() >= Self::WORTH_IT)
                .then(|| self.value.get_or_init(make))
        })
    }
}

/// A piece without its first three bytes, since a marker or a quotation mark may lead any word.
#[inline]
pub(crate) fn after_lead(piece: &str) -> &[u8] {
    piece.as_bytes().get(3..).unwrap_or_default()
}

/// A set of pairs that may hold more than were noted, which only makes parts longer.
#[derive(Debug)]
pub(crate) struct Junctions {
    /// A Bloom filter of the pairs of characters that are not both ASCII.
    chars: Box<[u64; 1 << 13]>,
    /// By the second of two bytes and then the first: those of ASCII, and the joints where a side holds only part of a character.
    bytes: Box<[[bool; 256]; 256]>,
}

impl Junctions {
    pub(crate) fn new() -> Self {
        Self { chars: bytemuck::zeroed_box(), bytes: bytemuck::zeroed_box() }
    }

    #[inline]
    pub(crate) fn note_chars(&mut self, before: char, after: char) {
        if before.is_ascii() && after.is_ascii() {
            return self.note_bytes(before as u8, after as u8);
        }
        let [before, after] = [before, after].map(|c| first_char(c.encode_utf8(&mut [0; 4]).as_bytes()).0);
        let (word, [a, b]) = char_bits(before, after);
        self.chars[word] |= 1 << a | 1 << b;
    }

    #[inline]
    pub(crate) fn note_bytes(&mut self, last: u8, first: u8) {
        self.bytes[usize::from(first)][usize::from(last)] = true;
    }

    pub(crate) fn note_everything(&mut self) {
        self.bytes.fill([true; 256]);
    }

    /// Appends the places inside `piece` that nothing joins, plus `base`. `joins` adds to the places beside a
    /// character beyond ASCII.
    #[inline(always)]
    pub(crate) fn unjoined(
        &self,
        piece: &str,
        base: usize,
        joins: impl Fn(usize) -> bool,
        places: &mut Vec<usize>,
    ) {
        let bytes = piece.as_bytes();
        let pairs = &*self.bytes;
        let filter = &*self.chars;
        let by_bytes = |last: u8, first: u8| {
            u64::from(pairs.as_flattened()[usize::from(u16::from_le_bytes([last, first]))])
        };
        let by_chars = |before: u32, after: u32, at: usize| {
            let (word, [a, b]) = char_bits(before, after);
            filter[word] >> a & filter[word] >> b & 1 | u64::from(joins(at))
        };
        let (mut before, mut at) = first_char(bytes);
        while at < bytes.len() {
            // A bit for each place in the next 64 bytes spares a branch for each.
            let first = at;
            let end = bytes.len().min(at + 64);
            let mut apart = 0u64;
            if bytes[at - 1..end].is_ascii() {
                let pairs = bytes[at - 1..end].windows(2).rev();
                apart = !pairs.fold(u64::MAX, |joined, pair| joined << 1 | by_bytes(pair[0], pair[1]));
                before = bytes[end - 1].into();
                at = end;
            }
            while at < end {
                let (after, len) = first_char(&bytes[at..]);
                let is_wide = before | after > 0x7F;
                let joined = by_bytes(bytes[at - 1], bytes[at])
                    | if is_wide { by_chars(before, after, at) } else { 0 };
                apart |= (joined ^ 1) << (at - first);
                before = after;
                at += len;
                // Ideographs come in runs, for which this is twice as quick.
                let mut run = if len == 3 { bytes.get(at..end).unwrap_or_default() } else { &[] };
                while let &[a @ 0xE0..0xF0, b, c, ref later @ ..] = run {
                    let after = u32::from_le_bytes([a, b, c, 0]);
                    let last_byte = (before >> 16) as u8;
                    let joined = by_bytes(last_byte, a) | by_chars(before, after, at);
                    apart |= (joined ^ 1) << (at - first);
                    before = after;
                    at += 3;
                    run = later;
                }
            }
            places.extend((0..apart.count_ones()).map(|_| {
                let place = base + first + apart.trailing_zeros() as usize;
                apart &= apart - 1;
                place
            }));
        }
    }
}

/// The bytes of the first character of a text as a number, which is quicker to get than its code point, and its length.
#[inline(always)]
fn first_char(text: &[u8]) -> (u32, usize) {
    match *text {
        [a @ 0xE0..0xF0, b, c, ..] => (u32::from_le_bytes([a, b, c, 0]), 3),
        [a @ ..0x80, ..] => (a.into(), 1),
        [a @ 0xF0..=0xFF, b, c, d, ..] => (u32::from_le_bytes([a, b, c, d]), 4),
        [a, b, ..] => (u32::from_le_bytes([a, b, 0, 0]), 2),
        _ => (0, 1),
    }
}

/// A pair's word in the filter, and its two bits there.
#[inline(always)]
fn char_bits(before: u32, after: u32) -> (usize, [u64; 2]) {
    let hash = (u64::from(before) << 24 ^ u64::from(after)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 51) as usize, [hash >> 45 & 63, hash >> 39 & 63])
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
