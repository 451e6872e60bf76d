//! What a model gives.

/// A token, and the bytes of the piece that it stands for. It may hold only part of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its id in the vocabulary.
    pub id: u32,
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

/// The tokens of several ranges of one text, with their positions in that text.
#[derive(Clone, Debug, Default)]
pub struct TokenLists {
    /// All the lists, one after another.
    pub tokens: Vec<Token>,
    /// The length of `tokens` after each list.
    pub ends: Vec<usize>,
}

impl TokenLists {
    /// Drops all the lists.
    #[inline]
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.ends.clear();
    }

    /// One of the lists, or no tokens if there are fewer.
    #[inline]
    pub fn get(&self, at: usize) -> &[Token] {
        let start = self.ends.get(at.wrapping_sub(1)).copied().unwrap_or(0);
        self.ends.get(at).and_then(|&end| self.tokens.get(start..end)).unwrap_or_default()
    }

    /// Each list in turn.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[Token]> {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| self.tokens.get(std::mem::replace(&mut start, end)..end).unwrap_or_default())
    }

    /// Adds the list that `tokenize` appends for a range that starts at `base`, or an empty one if it returns `false`.
    #[inline]
    pub fn push(&mut self, base: usize, tokenize: impl FnOnce(&mut Vec<Token>) -> bool) {
        let first = self.tokens.len();
        if !tokenize(&mut self.tokens) {
            self.tokens.truncate(first);
        }
        for token in self.tokens.iter_mut().skip(first) {
            token.start += base;
            token.end += base;
        }
        self.ends.push(self.tokens.len());
    }
}

/// Tells whether a character can end a word. See [`Model::word_ends`](crate::Model::word_ends).
pub type WordEnds = Box<dyn Fn(char) -> bool + Send + Sync>;

/// The largest id. Tables pack an id into 21 bits.
pub(crate) const MAX_ID: u32 = 1_999_999;
