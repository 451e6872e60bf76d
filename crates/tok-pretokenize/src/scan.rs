//! Splits a block at a time with an automaton, and with bit arithmetic on 64 bytes at once where the automaton belongs
//! to a known family.

mod family;
mod masks;
mod window;

use std::fmt;

use fearless_simd::{Level, Simd, dispatch};

use self::family::{Family, Likes, Rules};
use self::masks::Masks;
use crate::Ranges;
use crate::automaton::Automaton;

/// The automaton takes about this many bytes at a time.
const BLOCK: usize = 4096;
/// How far past a foreign character it goes at first.
const FIRST_REACH: usize = 8;

pub(crate) struct Scanner {
    pub(crate) automaton: Automaton,
    family: Option<(Rules, Likes)>,
}

impl Scanner {
    pub(crate) fn new(automaton: Automaton) -> Self {
        Self { family: family::recognize(&automaton), automaton }
    }

    /// Replaces `ranges` with the next pieces of `text`, and returns where to go on from. Both `from` and the result
    /// are places where the automaton always cuts, so no state passes from block to block.
    #[inline]
    pub(crate) fn scan(&self, level: Level, text: &str, from: usize, ranges: &mut Ranges) -> usize {
        ranges.clear();
        if !self.automaton.drops {
            ranges.starts.push(from);
        }
        match self.family {
            Some((rules, likes)) => {
                dispatch!(level, simd => self.windows(simd, rules, likes, text, from, ranges))
            }
            None => self.automaton_to(level, text, from, from + BLOCK, ranges),
        }
    }

    /// Runs the automaton from `from` to the first cut after `goal`, and returns that.
    #[inline(never)]
    fn automaton_to(&self, level: Level, text: &str, from: usize, goal: usize, ranges: &mut Ranges) -> usize {
        // A short rest is not worth a call of its own.
        let is_nearly_all = text.len() <= goal + (goal - from) / 2;
        let end = if is_nearly_all { text.len() } else { self.automaton.next_cut(text, goal) };
        dispatch!(level, simd => self.automaton.split(simd, text, from..end, ranges));
        end
    }

    /// The rules are known to equal the automaton only on texts with no foreign character. A pattern such as
    /// `1(?=.*é)` lets one change cuts far before it. So the starts that windows give are final only up to a place
    /// where the automaton always cuts. Whenever the windows stop, we go back to the last such place.
    #[inline(always)]
    fn windows<S: Simd>(
        &self,
        simd: S,
        rules: Rules,
        likes: Likes,
        text: &str,
        from: usize,
        ranges: &mut Ranges,
    ) -> usize {
        let (mut at, mut certain, mut reach) = (from, from, FIRST_REACH);
        let mut after_lower = false;
        while at < text.len() {
            if text.as_bytes()[at].is_ascii() {
                // Each family gets a loop of its own, without the masks that it doesn't read.
                let of = |family| Rules { family, ascii_leads: false, ..rules };
                at = match rules.family {
                    Family::Gpt2 => ascii_windows(simd, of(Family::Gpt2), text, at, ranges),
                    Family::Cl100k => ascii_windows(simd, of(Family::Cl100k), text, at, ranges),
                    Family::O200k => ascii_windows(simd, of(Family::O200k), text, at, ranges),
                };
            }
            let rest = &text.as_bytes()[at..];
            let mut masks = Masks::new(simd, rest, &self.automaton.codes, likes);
            masks.lower |= u64::from(after_lower);
            let settled = window::settle(rules, &masks, rest);
            ranges.starts.push_bits(simd, at, settled.starts);
            if settled.reaches_end {
                ranges.starts.push(text.len());
                break;
            }
            let advance;
            (advance, after_lower) = settled.resume(&masks);
            if advance > 0 && !masks.at_foreign {
                let last = ranges.starts.last();
                if ranges.starts.is_full() && self.automaton.is_cut(text, last) {
                    return last;
                }
                at += advance;
                continue;
            }

            let (stopped, cut) = (at + masks.len, self.back_to_cut(text, certain, ranges));
            // Foreign characters and long pieces come in company, and the automaton is quickest on long stretches.
            reach = if stopped - certain < 128 { BLOCK.min(reach * 4) } else { FIRST_REACH };
            at = self.automaton_to(simd.level(), text, cut, stopped + reach, ranges);
            (certain, after_lower) = (at, false);
            if ranges.starts.is_full() {
                return at;
            }
        }
        text.len()
    }

    /// Drops the starts after the last place where the automaton always cuts, which is `certain` at the earliest.
    #[inline(never)]
    fn back_to_cut(&self, text: &str, certain: usize, ranges: &mut Ranges) -> usize {
        let starts = &mut ranges.starts;
        while starts.last() > certain && !self.automaton.is_cut(text, starts.last()) {
            starts.len -= 1;
        }
        starts.last()
    }
}

/// Takes windows from `at` on while they are whole and of plain ASCII, which makes most of the arithmetic fall away.
/// It returns where it stopped.
#[inline(always)]
fn ascii_windows<S: Simd>(simd: S, rules: Rules, text: &str, mut at: usize, ranges: &mut Ranges) -> usize {
    // The byte after the window shows that the text goes on.
    while !ranges.starts.is_full()
        && let Some(window) = text.as_bytes()[at..].first_chunk::<65>()
        && let (masks, 0) = Masks::of_ascii(simd, window)
        && let starts @ 1.. = window::settle(rules, &masks, window).starts
    {
        ranges.starts.push_bits(simd, at, starts);
        at += starts.ilog2() as usize;
    }
    at
}

impl fmt::Display for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an automaton of {} states", self.automaton.states())?;
        let Some((rules, _)) = self.family else { return Ok(()) };
        let name = match rules.family {
            Family::Gpt2 => "GPT-2",
            Family::Cl100k => "cl100k",
            Family::O200k => "o200k",
        };
        write!(f, ", with the SIMD scanner of the {name} family")
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
