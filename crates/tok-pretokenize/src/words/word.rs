//! A token of a word tokenizer.

use std::borrow::Cow;
use std::ops::Range;

/// A token and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Word<'a> {
    /// The token. It differs from the text in `range` only where a rule rewrote it.
    pub text: Cow<'a, str>,
    /// Its bytes in the original text.
    pub range: Range<usize>,
}

impl<'a> Word<'a> {
    /// The token that is `range` of `text`.
    ///
    /// # Panics
    ///
    /// If `range` is not a slice of `text`.
    #[inline]
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { text: Cow::Borrowed(&text[range.clone()]), range }
    }
}
