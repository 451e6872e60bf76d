//! Finds the piece starts of the known patterns in a window's masks.
//!
//! The patterns never look behind, so matching can restart at any piece start. Each window therefore begins at
//! one and needs no state from the last. It keeps the starts that the bytes after it cannot change, and the next
//! window begins at the last of those. Where it can settle none, the scalar matcher takes over for a while.

use fearless_simd::Simd;

use super::masks::{Masks, below, fill};
use super::{Family, Rules, Spans, scalar};

#[inline(always)]
pub(super) fn scan<S: Simd>(simd: S, rules: Rules, text: &str, mut at: usize, spans: &mut Spans) -> usize {
    (spans.starts.len, spans.ends.len) = (0, 0);
    let bounds = &mut spans.starts;
    bounds.push(at);
    while at < text.len() && !bounds.is_full() {
        let rest = &text.as_bytes()[at..];
        let masks = Masks::new(simd, rest, rules.family != Family::O200k);
        let (starts, reaches_end) = settled_starts(rules, &masks, rest);
        bounds.push_bits(at, starts);
        if reaches_end {
            at = text.len();
            bounds.push(at);
        } else if starts != 0 {
            at += 63 - starts.leading_zeros() as usize;
        } else {
            // Rare characters come in company, so go past the one that stopped this window, and a little more.
            let until = text.len().min(at + masks.len + 8);
            while at < until {
                at += scalar::piece_len(rules, &text[at..]);
                bounds.push(at);
            }
        }
    }
    at
}

/// The piece starts after the window's first that are certain, and whether the last piece ends the text.
#[inline(always)]
fn settled_starts(rules: Rules, masks: &Masks, text: &[u8]) -> (u64, bool) {
    let is_last = masks.len == text.len();
    let final_run_start = |run: u64| 64 - (!run & below(masks.len)).leading_zeros() as usize;
    // A contraction looks up to three bytes ahead, and whitespace looks to the end of its run.
    let mut settled = if is_last { masks.len } else { masks.len.saturating_sub(3) };
    settled = settled.min(final_run_start(masks.whitespace) + 1);

    let letter = masks.upper | masks.lower | masks.caseless;
    let mut starts = match rules.family {
        Family::Gpt2 => gpt2_starts(masks, letter),
        Family::Cl100k => cl100k_starts(masks, letter, rules.digits, masks.newline),
        Family::O200k => {
            if !is_last {
                settled = settled.min(final_run_start(masks.upper));
            }
            cl100k_starts(masks, letter, rules.digits, masks.newline | masks.slash)
                | case_starts(masks, letter)
        }
    };

    // A contraction is a piece of its own, or for o200k the end of the word before it.
    let is_suffix = rules.family == Family::O200k;
    let mut apostrophes = masks.apostrophe & if is_suffix { letter << 1 } else { starts };
    while apostrophes != 0 && rules.contractions {
        let at = apostrophes.trailing_zeros() as usize;
        apostrophes &= apostrophes - 1;
        let end = at + scalar::contraction_len(rules, &text[at..]);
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
    let reaches_end = is_last && settled == masks.len && masks.whitespace >> (masks.len - 1) & 1 == 0;
    (starts & below(settled) & !1, reaches_end)
}

#[inline(always)]
fn run_starts(run: u64) -> u64 {
    run & !(run << 1)
}

#[inline(always)]
fn gpt2_starts(masks: &Masks, letter: u64) -> u64 {
    let symbol = !(letter | masks.digit | masks.whitespace);
    let runs = run_starts(letter) | run_starts(masks.digit) | run_starts(symbol);
    // `\s+(?!\S)` gives back the last character of a run.
    let given_back = masks.whitespace & !(masks.whitespace >> 1);
    runs & !(masks.space << 1) | run_starts(masks.whitespace) | given_back
}

/// `trailing` is the set of bytes that a run of symbols takes with it, from a line end on.
#[inline(always)]
fn cl100k_starts(masks: &Masks, letter: u64, digits: usize, trailing: u64) -> u64 {
    let symbol = !(letter | masks.digit | masks.whitespace);
    let taken = fill(masks.newline & symbol << 1, trailing);
    let (symbol, whitespace) = (symbol & !taken, masks.whitespace & !taken);
    let blank = whitespace & !masks.newline;

    let symbols = run_starts(symbol) & !(masks.space << 1);
    // A blank, or a symbol that starts a piece, leads the word that follows it directly.
    let after_one_symbol = (symbols << 1).wrapping_add(masks.continuation) & !masks.continuation;
    let words = run_starts(letter) & !(blank << 1 | after_one_symbol);

    let mut numbers = masks.digit;
    if digits == 3 {
        let (mut group, fourth) =
            (run_starts(masks.digit), masks.digit & masks.digit << 1 & masks.digit << 2);
        numbers = 0;
        while group != 0 {
            numbers |= group;
            group = group << 3 & fourth;
        }
    }

    let after_last_newline = not_followed_by(blank & masks.newline << 1, blank, masks.newline);
    let given_back = blank & !(masks.whitespace >> 1);
    words | numbers | symbols | run_starts(whitespace) | after_last_newline | given_back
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
