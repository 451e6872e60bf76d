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
    chars: Box<[u64; 1 << 14]>,
    /// By pair of bytes: those of ASCII, and the joints where a side holds only part of a character.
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
        let (word, bits) = char_bits(before, after);
        self.chars[word] |= bits;
    }

    #[inline]
    pub(crate) fn note_bytes(&mut self, last: u8, first: u8) {
        self.bytes[usize::from(last)][usize::from(first)] = true;
    }

    pub(crate) fn note_everything(&mut self) {
        self.bytes.fill([true; 256]);
    }

    /// Appends the places inside `piece` that nothing joins, plus `base`. `joins` adds to the pairs beyond ASCII.
    #[inline]
    pub(crate) fn unjoined(
        &self,
        piece: &str,
        base: usize,
        joins: impl Fn(char, char) -> bool,
        places: &mut Vec<usize>,
    ) {
        let (bytes, mut chars) = (piece.as_bytes(), piece.chars());
        let Some(mut before) = chars.next() else { return };
        let joined = |last: u8, first: u8| self.bytes[usize::from(last)][usize::from(first)];
        // Every place is written, and the count moves on only past the safe ones, which spares a branch.
        let (first, mut count, mut at) = (places.len(), 0, before.len_utf8());
        places.resize(first + piece.len().next_multiple_of(32), 0);
        let room = &mut places[first..];
        loop {
            if before.is_ascii() {
                let mut last = before as u8;
                while let Some(&next @ ..0x80) = bytes.get(at) {
                    room[count] = base + at;
                    (count, at, last) = (count + usize::from(!joined(last, next)), at + 1, next);
                }
                (before, chars) = (last.into(), piece[at..].chars());
            }
            let Some(after) = chars.next() else { break };
            let (word, bits) = char_bits(before, after);
            let apart =
                (self.chars[word] & bits != bits) & !joined(bytes[at - 1], bytes[at]) & !joins(before, after);
            room[count] = base + at;
            (count, at, before) = (count + usize::from(apart), piece.len() - chars.as_str().len(), after);
        }
        places.truncate(first + count);
    }
}

#[inline]
fn char_bits(before: char, after: char) -> (usize, u64) {
    let hash = (u64::from(before) << 21 | u64::from(after)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 50) as usize, 1 << (hash >> 44 & 63) | 1 << (hash >> 38 & 63))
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
