//! A quick test that turns most strings away before they are hashed.

/// One bit for each mix of a string's length and outer bytes.
#[derive(Clone, Debug)]
pub(super) struct Sieve(Box<[u64; 1024]>);

impl Sieve {
    pub(super) fn new() -> Self {
        Self(Box::new([0; 1024]))
    }

    #[inline]
    fn slot(text: &str) -> (usize, u64) {
        let bytes = text.as_bytes();
        let [first, middle, last] = match bytes.len() {
            0 => [0; 3],
            len => [bytes[0], bytes[len / 2], bytes[len - 1]],
        };
        let mixed =
            u32::from_le_bytes([first, middle, last, bytes.len() as u8]).wrapping_mul(0x9E37_79B1) >> 16;
        (mixed as usize / 64, 1 << (mixed % 64))
    }

    pub(super) fn insert(&mut self, text: &str) {
        let (word, bit) = Self::slot(text);
        self.0[word] |= bit;
    }

    /// True for every string that was inserted, and for a few others.
    #[inline]
    pub(super) fn may_have(&self, text: &str) -> bool {
        let (word, bit) = Self::slot(text);
        self.0[word] & bit != 0
    }
}
