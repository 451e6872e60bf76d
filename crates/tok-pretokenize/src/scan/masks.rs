//! Classifies a window of 64 bytes into bit masks.

use fearless_simd::Simd;

use super::family::Likes;
use crate::automaton::ClassTable;
use crate::bytes::{Bytes, below, decode, fill};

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
    pub(super) whitespace: u64,
    pub(super) space: u64,
    pub(super) newline: u64,
    pub(super) apostrophe: u64,
    pub(super) slash: u64,
    /// The bytes of a character after its first.
    pub(super) continuation: u64,
}

impl Masks {
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, text: &[u8], codes: &ClassTable, likes: Likes) -> Self {
        let bytes = Bytes::load(simd, text);
        let (space, newline) = (bytes.equal(b' '), bytes.equal(b'\n') | bytes.equal(b'\r'));
        let mut masks = Self {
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
            continuation: 0,
        };
        let unprintable = !(bytes.within(b'!', b'~') | masks.whitespace) & below(masks.len);
        if unprintable != 0 {
            masks.continuation = bytes.within(0x80, 0xBF);
            masks.classify_rest(simd, text, unprintable & !masks.continuation, codes, likes);
        }
        masks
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
        let (leads, mut found) = (Bytes::load(simd, text).within(0xC0, 0xFF), [0; 64]);
        let mut rest = leads;
        while rest != 0 {
            let at = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            found[at] = codes.of(decode(&text[at..]).0);
        }
        let found = Bytes::load(simd, &found);
        let (upper, lower, caseless) =
            (found.equal(likes.upper), found.equal(likes.lower), found.equal(likes.caseless));
        let foreign = firsts & !(upper | lower | caseless | found.equal(likes.symbol));
        if text.get(64).is_some_and(|byte| byte & 0xC0 == 0x80) {
            self.len = 63 - leads.leading_zeros() as usize;
        }
        (self.len, self.at_foreign) = (self.len.min(foreign.trailing_zeros() as usize), foreign != 0);
        self.upper |= upper | fill(upper << 1, self.continuation);
        self.lower |= lower | fill(lower << 1, self.continuation);
        self.caseless = caseless | fill(caseless << 1, self.continuation);
    }
}
