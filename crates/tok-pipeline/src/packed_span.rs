//! A token's span as one number, for the caches.

use std::ops::Range;

/// A token's place in its word, and whether it starts a piece, as one value.
///
/// ```text
/// bit 16            bits 15..8    bits 7..0
/// starts a piece    end           start
/// ```
#[inline]
pub(crate) fn pack_span(span: Range<usize>, starts_piece: u32) -> u32 {
    span.start as u32 | (span.end as u32) << 8 | starts_piece << 16
}

/// The reverse of [`pack_span`], for a word that starts at `base`.
#[inline(always)]
pub(crate) fn unpack_span(packed: u32, base: usize) -> (Range<usize>, u32) {
    let start = (packed & 0xFF) as usize;
    let end = (packed >> 8 & 0xFF) as usize;
    (base + start..base + end, packed >> 16 & 1)
}
