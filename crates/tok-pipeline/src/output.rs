//! Tokens as they are made.

use std::ops::Range;

use tok_models::Token;

use crate::packed_span::unpack_span;

/// The last two columns are filled only when offsets are wanted, which is the `SPANS` of the code that writes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub(crate) ids: Vec<u32>,
    pub(crate) spans: Vec<Range<usize>>,
    /// 1 for a token that starts a piece, and 0 for any other.
    pub(crate) starts_piece: Vec<u32>,
}

impl Output {
    pub(crate) fn truncate(&mut self, len: usize) {
        self.ids.truncate(len);
        self.spans.truncate(len);
        self.starts_piece.truncate(len);
    }

    /// Appends tokens of `text`.
    #[inline]
    pub(crate) fn extend<const SPANS: bool>(&mut self, text: &str, tokens: &[Token]) {
        self.ids.extend(tokens.iter().map(|token| token.id));
        if SPANS {
            self.spans.extend(tokens.iter().map(|token| whole_chars(text, token)));
            self.starts_piece.resize(self.ids.len(), 0);
        }
    }

    /// Appends the tokens that a cache's `values` stand for, of the word at `start`.
    #[inline]
    pub(crate) fn push_values<const SPANS: bool>(&mut self, values: &[u32], start: usize) {
        if !SPANS {
            return self.ids.extend_from_slice(values);
        }
        for &[id, packed] in values.as_chunks().0 {
            let (span, starts_piece) = unpack_span(packed, start);
            self.ids.push(id);
            self.spans.push(span);
            self.starts_piece.push(starts_piece);
        }
    }

    /// Moves the spans of the tokens from `first` on.
    #[inline]
    pub(crate) fn shift<const SPANS: bool>(&mut self, first: usize, by: usize) {
        if SPANS && by > 0 {
            self.spans[first..].iter_mut().for_each(|span| *span = span.start + by..span.end + by);
        }
    }
}

/// A token's span, widened to whole characters of `text`.
#[inline]
pub(crate) fn whole_chars(text: &str, token: &Token) -> Range<usize> {
    let start = (0..=token.start).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    start..(token.end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}
