//! Between tokens and the values that the cache holds for them: ids, each followed by its packed span if spans are wanted.

use tok_models::Token;

use super::guard::SpecialGuard;
use crate::cache::{Block, Cache};
use crate::output::{Output, whole_chars};
use crate::packed_span::{pack_span, unpack_span};

/// Appends the values of some tokens of `text`, with spans that count from `base`. Returns whether they may be cached:
/// there must be some, since an empty list stands for a failure, and none may be special.
#[inline]
pub(super) fn push_values<const SPANS: bool>(
    guard: &SpecialGuard,
    text: &str,
    tokens: &[Token],
    base: usize,
    values: &mut Vec<u32>,
) -> bool {
    let mut has_special = false;
    if SPANS {
        for token in tokens {
            has_special |= guard.is_special(token.id);
            let span = whole_chars(text, token);
            values.extend([token.id, pack_span(span.start - base..span.end - base, 0)]);
        }
    } else {
        values.extend(tokens.iter().map(|token| token.id).inspect(|&id| has_special |= guard.is_special(id)));
    }
    !tokens.is_empty() && !has_special
}

/// Gives the cache the values of a block's word, from its tokens in the block's text, if they may be cached.
#[inline(always)]
pub(super) fn fill<const SPANS: bool>(
    cache: &mut Cache,
    block: Block<'_>,
    at: usize,
    guard: &SpecialGuard,
    tokens: &[Token],
    values: &mut Vec<u32>,
) {
    if SPANS {
        values.clear();
        if push_values::<SPANS>(guard, block.text, tokens, block.starts[at], values) {
            cache.fill(block, at, values);
        }
    } else if !tokens.is_empty() && !guard.has_special(tokens) {
        cache.fill_from(block, at, tokens, |token| token.id);
    }
}

/// The values of the tokens of `out` from `first` on, which are those of the word at `base`.
#[inline]
pub(super) fn values_of<'a, const SPANS: bool>(
    out: &'a Output,
    first: usize,
    base: usize,
    buffer: &'a mut Vec<u32>,
) -> &'a [u32] {
    if !SPANS {
        return &out.ids[first..];
    }
    buffer.clear();
    let tokens = out.ids[first..].iter().zip(&out.spans[first..]).zip(&out.starts_piece[first..]);
    for ((&id, span), &starts_piece) in tokens {
        buffer.extend([id, pack_span(span.start - base..span.end - base, starts_piece)]);
    }
    buffer
}

/// Moves the spans in `values` on by `by` bytes.
#[inline]
pub(super) fn shift_spans(values: &mut [u32], by: usize) {
    for [_, packed] in values.as_chunks_mut().0 {
        *packed = pack_span(unpack_span(*packed, by).0, 0);
    }
}

/// Makes the values of a piece those of its word, which lacks the piece's marker of `marker_len` bytes. In `▁cat` the
/// spans 0..3 and 3..6 become 0..1 and 0..3: a marker counts as the character after it.
#[inline]
pub(super) fn piece_to_word(values: &mut [u32], word: &str, marker_len: usize) {
    let first_len = word.chars().next().filter(|_| marker_len > 0).map_or(0, char::len_utf8);
    for (at, [_, packed]) in values.as_chunks_mut().0.iter_mut().enumerate() {
        let (span, _) = unpack_span(*packed, 0);
        let start = span.start.saturating_sub(marker_len);
        let end = span.end.saturating_sub(marker_len).max(first_len);
        *packed = pack_span(start..end, u32::from(at == 0));
    }
}
