//! From positions in bytes to positions in characters, in constant time.

const BLOCK: usize = 128;

/// An index of one text. It can be reused for the next.
#[derive(Default)]
pub(crate) struct CharIndex {
    len: usize,
    /// How many characters start before each block. It is empty for ASCII.
    before_block: Vec<usize>,
    /// For each position, how many start before it in its block.
    within: Vec<u8>,
}

impl CharIndex {
    pub(crate) fn read(&mut self, text: &str) {
        self.len = text.len();
        self.before_block.clear();
        self.within.clear();
        if text.is_ascii() {
            return;
        }
        let (blocks, rest) = text.as_bytes().as_chunks::<BLOCK>();
        let (mut last, mut chars) = ([0; BLOCK], 0);
        last[..rest.len()].copy_from_slice(rest);
        for block in blocks.iter().chain([&last]) {
            let (mut within, mut count) = ([0; BLOCK], 0);
            for (bytes, within) in block.as_chunks().0.iter().zip(within.as_chunks_mut().0) {
                // Multiplying by a 1 in each byte gives each byte the sum of those up to it.
                const ONES: u64 = u64::MAX / 0xFF;
                let bytes = u64::from_le_bytes(*bytes);
                let sums = ((!bytes >> 7 | bytes >> 6) & ONES).wrapping_mul(ONES);
                *within = ((sums << 8) + count * ONES).to_le_bytes();
                count += sums >> 56;
            }
            self.before_block.push(chars);
            self.within.extend_from_slice(&within);
            chars += count as usize;
        }
    }

    /// How many characters start before a byte.
    #[inline]
    pub(crate) fn before(&self, position: usize) -> usize {
        let at = position.min(self.len);
        self.within.get(at).map_or(at, |&within| self.before_block[at / BLOCK] + usize::from(within))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_counting() {
        let mut index = CharIndex::default();
        for text in (0..300).map(|len| "aé語🦀  b".chars().cycle().take(len).collect::<String>()) {
            index.read(&text);
            for (chars, at) in text.char_indices().map(|(at, _)| at).chain([text.len()]).enumerate() {
                assert_eq!(index.before(at), chars);
            }
        }
    }
}
