//! Merges a very long piece a window at a time, in linear time and constant working memory.
//!
//! Say that one window ends in the token `low` and the next starts with `er`. If `lower`, encoded alone, gives `low` and
//! `er` again, then no merge crosses that seam in the whole piece either: the first merge to cross it would also do so
//! with nothing else around. If it gives anything else, we start again with wider windows.

use super::heap::{self, Scratch};
use super::pairs::Pairs;
use crate::Token;

const FIRST_WIDTH: usize = 512;

pub(super) fn merge(pairs: &Pairs, symbols: &[u32], scratch: &mut Scratch, tokens: &mut Vec<Token>) {
    let first = tokens.len();
    let mut width = FIRST_WIDTH;
    while width < symbols.len() {
        if merge_in_windows(pairs, symbols, width, scratch, tokens) {
            return;
        }
        tokens.truncate(first);
        width *= 8;
    }
    heap::merge(pairs, symbols, || false, scratch, tokens);
}

/// The symbols of the two tokens that meet where one window ends.
#[derive(Clone, Copy, PartialEq)]
struct Seam<'a> {
    symbols: &'a [u32],
    left_len: usize,
}

/// Gives up, with `false`, at a seam that doesn't hold.
fn merge_in_windows(
    pairs: &Pairs,
    symbols: &[u32],
    width: usize,
    scratch: &mut Scratch,
    tokens: &mut Vec<Token>,
) -> bool {
    let mut window_tokens: Vec<Token> = Vec::new();
    let mut seam_tokens = Vec::new();
    let mut last_window: &[u32] = &[];
    let mut last_seam = Seam { symbols: &[], left_len: 0 };
    let mut at = 0;
    while at < symbols.len() {
        let window = &symbols[at..symbols.len().min(at + width)];
        // Padding and rules repeat one window over and over.
        if window != last_window {
            window_tokens.clear();
            heap::merge(pairs, window, || false, scratch, &mut window_tokens);
            last_window = window;
        }
        if let Some(left) = tokens.last().filter(|_| at > 0) {
            let seam =
                Seam { symbols: &symbols[left.start..at + window_tokens[0].end], left_len: at - left.start };
            if seam != last_seam {
                seam_tokens.clear();
                heap::merge(pairs, seam.symbols, || false, scratch, &mut seam_tokens);
                if seam_tokens[0].end != seam.left_len {
                    return false;
                }
                last_seam = seam;
            }
        }
        // Tokens near the window's end may change with what follows, so the next window does them again.
        let is_last = at + window.len() == symbols.len();
        let safe_end = if is_last { window.len() } else { width - width / 4 };
        let kept = &window_tokens[..window_tokens.partition_point(|token| token.end <= safe_end).max(1)];
        tokens.extend(kept.iter().map(|token| Token {
            id: token.id,
            start: at + token.start,
            end: at + token.end,
        }));
        at += kept[kept.len() - 1].end;
    }
    true
}
