//! Chooses the merger for a list of symbols, by its length.

use fearless_simd::{Level, dispatch};

use super::pairs::Pairs;
use super::{heap, short, windows};
use crate::Token;

/// Appends the merged tokens. Their positions count symbols.
pub(super) fn merge_symbols(
    level: Level,
    pairs: &Pairs,
    symbols: &[u32],
    heap: &mut heap::Scratch,
    tokens: &mut Vec<Token>,
) {
    if symbols.len() <= short::MAX {
        dispatch!(level, simd => short::merge_symbols(simd, pairs, symbols, tokens));
    } else {
        windows::merge(pairs, symbols, heap, tokens);
    }
}
