//! Whether a word can be encoded on its own, and so be cached.

use std::ops::Range;

use tok_models::WordEnds;
use tok_normalize::{Normalizer, share_grapheme};

use super::plain_chars::is_plain_letter;

/// The whitespace at which raw text is divided into words.
pub(super) const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

/// What a word must satisfy for the stages behind the cache to give it the tokens that it has within its text.
pub(super) enum Isolation {
    /// Nothing: no stage sees across a word's ends.
    Always,
    /// A stage rewrites by grapheme, and so the word must not share one with the space beside it. In `a \u{301}b` the
    /// accent belongs to the space, and a charsmap may replace the two together.
    ///
    /// `before` is the normalizers that come earlier, if any. They keep ASCII as ASCII, and letters and digits present.
    OwnGraphemes { before: Option<Normalizer> },
    /// The model gets the whole text as one piece, with `marker` for each space, and so the word must end in a
    /// character that no token joins to a marker. Gemma has the token `>▁</`, so `<a>` is not alone in `<a> </b>`.
    WordEnd { marker: char, ends_word: WordEnds },
}

impl Isolation {
    #[inline]
    pub(super) fn holds(&self, word: &str) -> bool {
        match self {
            Self::Always => true,
            Self::WordEnd { ends_word, .. } => {
                word.chars().next_back().is_some_and(|last| last != ' ' && ends_word(last))
            }
            Self::OwnGraphemes { before: Some(before) } if !word.is_ascii() => {
                before.normalize(word).is_ok_and(|word| has_own_graphemes(&word))
            }
            Self::OwnGraphemes { .. } => has_own_graphemes(word),
        }
    }

    /// For a word for which it doesn't hold, a stretch of `text` around it that can be encoded on its own.
    pub(super) fn stretch(&self, text: &str, word: Range<usize>) -> Range<usize> {
        let bytes = text.as_bytes();
        let ends_here = |&at: &usize| match self {
            Self::WordEnd { .. } => bytes[at] == b' ' && self.holds(&text[..at]),
            _ => BLANKS.contains(&bytes[at].into()) && bytes[at - 1].is_ascii_alphanumeric(),
        };
        let end = (word.end..text.len()).find(ends_here).unwrap_or(text.len());
        // The space before the word gives no token, so it can be encoded a second time.
        let with_space = matches!(self, Self::OwnGraphemes { .. }) && word.start > 0;
        word.start - usize::from(with_space)..end
    }
}

/// Whether neither end of `word` would share a grapheme with a space.
#[inline]
fn has_own_graphemes(word: &str) -> bool {
    let is_simple = |c: char| c < '\u{300}' || is_plain_letter(c);
    word.chars().next().is_none_or(|first| is_simple(first) || !share_grapheme(' ', first))
        && word.chars().next_back().is_none_or(|last| is_simple(last) || !share_grapheme(last, ' '))
}
