//! Multi-word expressions, joined into one token each.

use super::Word;
use super::trie::Trie;

/// Sequences of tokens to join, as in NLTK's `MWETokenizer`. The leftmost wins, and then the longest.
///
/// ```
/// use tok_pretokenize::words::{Expressions, WordTokenizer};
///
/// let tokenizer = WordTokenizer::wordpunct().merging(Expressions::new([["New", "York"]]));
/// let word = &tokenizer.tokenize("in New York")?[1];
/// assert_eq!((&*word.text, &word.range), ("New_York", &(3..11)));
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expressions {
    phrases: Trie,
    separator: String,
}

impl Expressions {
    /// Each expression is given as its tokens, which are matched exactly and joined by `_`.
    pub fn new(expressions: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>) -> Self {
        let mut phrases = Trie::new();
        expressions.into_iter().for_each(|expression| phrases.insert(expression));
        Self { phrases, separator: "_".to_owned() }
    }

    /// Joins with `separator` instead.
    pub(super) fn separator(self, separator: &str) -> Self {
        Self { separator: separator.to_owned(), ..self }
    }

    /// Whether an expression might have this token.
    pub(super) fn may_have(&self, token: &str) -> bool {
        self.phrases.may_have(token)
    }

    pub(super) fn merge_from(&self, words: &mut Vec<Word<'_>>, first: usize) {
        let (mut read, mut write) = (first, first);
        while read < words.len() {
            let mut len = 1;
            self.phrases.prefixes(words[read..].iter().map(|word| &*word.text), |found| len = found);
            if len > 1 {
                let parts: Vec<&str> = words[read..read + len].iter().map(|word| &*word.text).collect();
                let range = words[read].range.start..words[read + len - 1].range.end;
                words[read] = Word { text: parts.join(&self.separator).into(), range };
            }
            words.swap(write, read);
            (read, write) = (read + len, write + 1);
        }
        words.truncate(write);
    }
}
