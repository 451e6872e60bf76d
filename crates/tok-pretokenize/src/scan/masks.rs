//! Classifies a window of 64 bytes into bit masks.

use fearless_simd::Simd;

use super::family::Likes;
use crate::automaton::ClassTable;
use crate::bytes::{Bytes, below, fill, wide_chars};

/// The classes of a window. Every byte of a character has the character's class.
pub(super) struct Masks {
    /// How many bytes were classified. The window stops early at a character that it cuts through, and at a foreign one.
    pub(super) len: usize,
    /// Whether it stopped at a character that the family's rules don't cover.
    pub(super) at_foreign: bool,
    pub(super) upper: u64,
    pub(super) lower: u64,
    pub(super) caseless: u64,
    pub(super) digit: u64,
    /// Only where the rules set them apart.
    pub(super) ideograph: u64,
    pub(super) whitespace: u64,
    pub(super) space: u64,
    pub(super) newline: u64,
    pub(super) apostrophe: u64,
    pub(super) slash: u64,
    /// The bytes of a character after its first.
    pub(super) continuation: u64,
    /// The bytes beyond ASCII.
    pub(super) wide: u64,
}

impl Masks {
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, text: &[u8], codes: &ClassTable, likes: Likes) -> Self {
        let (mut masks, others) = Self::of_ascii(simd, text);
        if others != 0 {
            masks.continuation = Bytes::load(simd, text).within(0x80, 0xBF);
            masks.classify_rest(simd, text, others & !masks.continuation, codes, likes);
        }
        masks
    }

    /// The masks of printable ASCII and its whitespace, and the bytes that are neither.
    #[inline(always)]
    pub(super) fn of_ascii<S: Simd>(simd: S, text: &[u8]) -> (Self, u64) {
        let bytes = Bytes::load(simd, text);
        let (space, newline) = (bytes.equal(b' '), bytes.equal(b'\n') | bytes.equal(b'\r'));
        let masks = Self {
            len: text.len().min(64),
            at_foreign: false,
            upper: bytes.within(b'A', b'Z'),
            lower: bytes.within(b'a', b'z'),
            caseless: 0,
            digit: bytes.within(b'0', b'9'),
            whitespace: space | newline | bytes.equal(b'\t'),
            space,
            newline,
            apostrophe: bytes.equal(b'\''),
            slash: bytes.equal(b'/'),
            ideograph: 0,
            continuation: 0,
            wide: 0,
        };
        let others = !(bytes.within(b'!', b'~') | masks.whitespace) & below(masks.len);
        (masks, others)
    }

    /// `firsts` has the first byte of each character that isn't printable ASCII.
    #[inline(always)]
    fn classify_rest<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        firsts: u64,
        codes: &ClassTable,
        likes: Likes,
    ) {
        // Each character's code goes at its first byte, and the masks are then read off all at once.
        let mut found = [0; 64];
        let leads = wide_chars(simd, text, |at, _, c| found[at] = codes.of(c));
        let found = Bytes::load(simd, &found);
        let (upper, lower, caseless) =
            (found.equal(likes.upper), found.equal(likes.lower), found.equal(likes.caseless));
        let ideograph = likes.ideograph.map_or(0, |code| found.equal(code));
        let foreign = firsts & !(upper | lower | caseless | ideograph | found.equal(likes.symbol));
        if text.get(64).is_some_and(|byte| byte & 0xC0 == 0x80) {
            self.len = 63 - leads.leading_zeros() as usize;
        }
        (self.len, self.at_foreign) = (self.len.min(foreign.trailing_zeros() as usize), foreign != 0);
        let whole = |firsts: u64| firsts | fill(firsts << 1, self.continuation);
        (self.upper, self.lower) = (self.upper | whole(upper), self.lower | whole(lower));
        (self.caseless, self.ideograph, self.wide) =
            (whole(caseless), whole(ideograph), leads | self.continuation);
    }
}
