//! Finds the piece starts of a family's patterns in a window's masks.
//!
//! These patterns never look behind, so matching can restart at any piece start. Each window therefore begins at
//! one, or inside a word, and needs at most one bit from the last. It gives the starts that the bytes after it cannot change.

use super::family::{Family, Rules, Trailing};
use super::masks::Masks;
use crate::bytes::{below, fill};

/// What is certain of a window.
pub(super) struct Settled {
    /// The piece starts, but for the window's first byte.
    pub(super) starts: u64,
    /// There is no other start in this many bytes.
    len: usize,
    /// Whether the last piece ends the text.
    pub(super) reaches_end: bool,
}

impl Settled {
    /// Where the next window can begin, which is 0 if nowhere, and whether that is inside a word that has had a lower-case
    /// letter. A word goes on from any letter beyond ASCII as a new one would, but for its case and its contraction.
    #[inline(always)]
    pub(super) fn resume(&self, masks: &Masks) -> (usize, bool) {
        let start = (self.starts | 1).ilog2() as usize;
        let piece = below(self.len) & !below(start);
        let letters =
            (masks.lower | masks.caseless | masks.ideograph) & masks.wide & !masks.continuation & piece;
        if letters == 0 || masks.apostrophe & piece != 0 {
            return (start, false);
        }
        let last = letters.ilog2() as usize;
        (last, masks.lower & piece & below(last + 1) != 0)
    }
}

#[inline(always)]
pub(super) fn settle(rules: Rules, masks: &Masks, text: &[u8]) -> Settled {
    let is_last = masks.len == text.len();
    let final_run_start = |run: u64| 64 - (!run & below(masks.len)).leading_zeros() as usize;
    // A contraction looks up to three bytes ahead, and whitespace looks to the end of its run.
    let mut settled = if is_last { masks.len } else { masks.len.saturating_sub(3) };
    let ends_in_doubt = !is_last || rules.whole_final_space;
    if ends_in_doubt {
        settled = settled.min(final_run_start(masks.whitespace) + 1);
    }
    // `\s+(?!\S)` gives back the last character of a run, unless the text ends there. So it does before a number that
    // an earlier splitter has taken out.
    let last_byte = if is_last { 1 << (masks.len - 1) } else { 0 };
    let before_number = if rules.numbers_first { (masks.digit | masks.ideograph) >> 1 } else { 0 };
    let given_back = masks.whitespace & !(masks.whitespace >> 1 | last_byte | before_number);

    let letter = masks.upper | masks.lower | masks.caseless;
    let mut starts = match rules.family {
        Family::Gpt2 => gpt2_starts(rules, masks, letter) | given_back,
        Family::Cl100k => cl100k_starts(rules, masks, letter, given_back),
        Family::O200k => {
            if !is_last {
                settled = settled.min(final_run_start(masks.upper));
            }
            cl100k_starts(rules, masks, letter, given_back) | case_starts(masks, letter)
        }
    };

    // A contraction is a piece of its own, or for o200k the end of the word before it.
    let is_suffix = rules.family == Family::O200k;
    let mut apostrophes = masks.apostrophe & if is_suffix { letter << 1 } else { starts };
    while apostrophes != 0 && rules.contractions {
        let at = apostrophes.trailing_zeros() as usize;
        apostrophes &= apostrophes - 1;
        let end = at + contraction_len(rules, &text[at..]);
        if end > at {
            let next = below(end + 1) & !below(end);
            starts = starts & !(below(end) & !below(at + usize::from(!is_suffix))) | next;
            if is_suffix && next & (letter | masks.apostrophe) != 0 {
                // The masks took the contraction's letters for part of a word that goes on. Start afresh.
                settled = settled.min(end + 1);
                break;
            }
        }
    }
    let reaches_end =
        is_last && settled == masks.len && !(ends_in_doubt && masks.whitespace & last_byte != 0);
    Settled { starts: starts & below(settled) & !1, len: settled, reaches_end }
}

#[inline(always)]
fn run_starts(run: u64) -> u64 {
    run & !(run << 1)
}

/// The length of the `'s`, `'t`, `'re`, `'ve`, `'m`, `'ll` or `'d` at the apostrophe that `text` starts with, or 0.
#[inline]
fn contraction_len(rules: Rules, text: &[u8]) -> usize {
    let any_case = rules.family != Family::Gpt2;
    let byte = |at: usize| text.get(at).map_or(0, |&b| if any_case { b.to_ascii_lowercase() } else { b });
    match (byte(1), byte(2)) {
        (b's' | b't' | b'm' | b'd', _) => 2,
        (b'r' | b'v', b'e') | (b'l', b'l') => 3,
        _ => 0,
    }
}

#[inline(always)]
fn number_starts(rules: Rules, digit: u64) -> u64 {
    match rules.digits {
        Some(1) => digit,
        Some(_) => {
            let (mut starts, mut group, fourth) = (0, run_starts(digit), digit & digit << 1 & digit << 2);
            while group != 0 {
                starts |= group;
                group = group << 3 & fourth;
            }
            starts
        }
        None => run_starts(digit),
    }
}

#[inline(always)]
fn gpt2_starts(rules: Rules, masks: &Masks, letter: u64) -> u64 {
    let symbol = !(letter | masks.digit | masks.whitespace);
    let numbers = number_starts(rules, masks.digit);
    let runs = (run_starts(letter) | numbers | run_starts(symbol)) & !(masks.space << 1);
    runs | run_starts(masks.whitespace) | if rules.numbers_first { numbers } else { 0 }
}

#[inline(always)]
fn cl100k_starts(rules: Rules, masks: &Masks, letter: u64, given_back: u64) -> u64 {
    let symbol = !(letter | masks.digit | masks.ideograph | masks.whitespace);
    let after_symbol = masks.newline & symbol << 1;
    let taken = match rules.trailing {
        Trailing::Nothing => 0,
        Trailing::LineEnds => fill(after_symbol, masks.newline),
        // The sum keeps the compiler from choosing between vectors here, which it does a byte at a time.
        Trailing::LineEndsAndSlashes => fill(after_symbol, masks.newline + masks.slash),
    };
    let (symbol, whitespace) = (symbol & !taken, masks.whitespace & !taken);
    let blank = whitespace & !masks.newline;

    let symbols = run_starts(symbol) & !(masks.space << 1);
    // A blank, or a symbol that starts a piece, leads the word that follows it directly.
    let words = if rules.ascii_leads {
        let led = fill((symbols & !masks.wide) << 1, letter & !masks.wide);
        (run_starts(letter) & !(blank << 1) | letter & led << 1) & !led
    } else {
        let after_one_symbol = (symbols << 1).wrapping_add(masks.continuation) & !masks.continuation;
        run_starts(letter) & !(blank << 1 | after_one_symbol)
    };

    let after_last_newline = not_followed_by(blank & masks.newline << 1, blank, masks.newline);
    let spaces = run_starts(whitespace) | after_last_newline | given_back & blank;
    words | number_starts(rules, masks.digit) | run_starts(masks.ideograph) | symbols | spaces
}

/// Where o200k starts a new word inside a run of letters.
#[inline(always)]
fn case_starts(masks: &Masks, letter: u64) -> u64 {
    let lower_part = masks.lower | fill(masks.lower << 1, masks.caseless);
    // A caseless letter counts as upper case for as long as more of the word can follow, and else ends it.
    let final_capitals = not_followed_by(masks.upper & masks.caseless << 1, masks.upper, letter);
    masks.upper & lower_part << 1 | final_capitals
}

/// Those of `seeds`, each the first bit of one of `runs`, whose run doesn't end at a bit of `next`.
#[inline(always)]
fn not_followed_by(mut seeds: u64, runs: u64, next: u64) -> u64 {
    let mut refused = runs.wrapping_add(seeds) & !runs & next;
    while refused != 0 {
        let before = seeds & below(refused.trailing_zeros() as usize);
        seeds &= !(1 << before.ilog2());
        refused &= refused - 1;
    }
    seeds
}
