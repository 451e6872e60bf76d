//! Patterns that count further than an automaton can, such as one with `\s{512}`.
//!
//! Such a repeat makes a difference only where the text has a long run of its characters. So the pattern is compiled
//! without it, and only the stretch around a long run goes to the backtracking engine.
//!
//! ```text
//! if x:·····(600 spaces)·····return y
//!     ↑ backtracking                ↑     the automaton takes what is before and after
//! ```

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use regex_syntax::hir::ClassUnicode;

use crate::Ranges;
use crate::automaton::{Automaton, Crossings, Node, class_has};
use crate::behavior::Delimiters;
use crate::pattern::Pattern;

/// The highest count that is compiled.
const MAX_COUNT: usize = 32;
/// The automaton takes about this many bytes at a time.
const BLOCK: usize = 4096;

pub(crate) struct LongRepeats {
    /// It splits as the pattern does, on a text with no long run.
    automaton: Automaton,
    runs: LongRuns,
    /// Unless a cut can depend on more than the matches beside it.
    crossings: Option<Crossings>,
}

/// A long run is `chars` or more characters of `class`.
struct LongRuns {
    class: ClassUnicode,
    chars: usize,
}

impl LongRepeats {
    /// There is none for a pattern that has no long repeat, or is too large even without.
    pub(crate) fn new(node: &Node, delimiters: Delimiters) -> Option<Self> {
        let mut runs = LongRuns { class: ClassUnicode::empty(), chars: usize::MAX };
        let mut short = node.clone();
        runs.take_out_of(&mut short);
        if runs.chars == usize::MAX {
            return None;
        }
        let ends_piece = !delimiters.joins(true, true) && !delimiters.joins(true, false);
        let crossings = Crossings::of(node).filter(|_| ends_piece);
        Some(Self { automaton: Automaton::new(&[(short, delimiters)]).ok()?, runs, crossings })
    }

    /// Whether the text on the two sides of these characters can always be split apart. That is so if no match reads
    /// from one to the other, and the first is a match on its own: one then ends there, whatever comes before.
    pub(crate) fn always_cuts(&self, pattern: &Pattern, before: char, after: char) -> bool {
        let is_match = || {
            pattern
                .compile()
                .is_ok_and(|regex| matches!(regex.is_match(&*before.encode_utf8(&mut [0; 4])), Ok(true)))
        };
        // The automaton is only the quickest way to say no.
        self.automaton.always_cuts(before, after)
            && self.crossings.as_ref().is_some_and(|crossings| !crossings.has(before, after))
            && is_match()
    }

    /// The next stretch of `text` from `from` on that can be split on its own, and whether it has a long run.
    pub(crate) fn next_stretch(&self, pattern: &Pattern, text: &str, from: usize) -> (Range<usize>, bool) {
        let is_cut = |&at: &usize| {
            let sides = text
                .split_at_checked(at)
                .and_then(|(left, right)| left.chars().next_back().zip(right.chars().next()));
            sides.is_some_and(|(before, after)| self.always_cuts(pattern, before, after))
        };
        // A short rest is not worth a stretch of its own.
        let end = (from + BLOCK..text.len().saturating_sub(BLOCK / 2)).find(is_cut).unwrap_or(text.len());
        let Some(run) = self.runs.find(&text[from..end]).map(|at| from + at) else {
            return (from..end, false);
        };
        match (from + 1..=run).rfind(is_cut) {
            Some(cut) => (from..cut, false),
            None => (from..(run + 1..end).find(is_cut).unwrap_or(end), true),
        }
    }

    /// Replaces `ranges` with the pieces of a stretch that has no long run.
    pub(crate) fn split(&self, level: Level, text: &str, stretch: Range<usize>, ranges: &mut Ranges) {
        ranges.clear();
        if !self.automaton.drops {
            ranges.starts.push(stretch.start);
        }
        dispatch!(level, simd => self.automaton.split(simd, text, stretch, ranges));
    }
}

impl std::fmt::Debug for LongRepeats {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (states, chars) = (self.automaton.states(), self.runs.chars);
        write!(
            f,
            "an automaton of {states} states, and a backtracking regex engine around runs of {chars} or more"
        )
    }
}

impl LongRuns {
    /// Makes each long repeat of one character what it is on a text with no long run: never a match, or endless.
    fn take_out_of(&mut self, node: &mut Node) {
        match node {
            Node::Char(_) | Node::Behind { .. } => {}
            Node::Concat(nodes) | Node::Alt(nodes) => {
                nodes.iter_mut().for_each(|node| self.take_out_of(node))
            }
            Node::Atomic(node) | Node::Ahead { node, .. } => self.take_out_of(node),
            Node::Repeat { node: repeated, min, max, .. } => match (repeated.clone().into_class(), *max) {
                (Some(class), _) if *min > MAX_COUNT => {
                    self.add(&class, *min);
                    *node = Node::Char(ClassUnicode::empty());
                }
                (Some(class), Some(most)) if most > MAX_COUNT => {
                    self.add(&class, most);
                    *max = None;
                }
                _ => self.take_out_of(repeated),
            },
        }
    }

    fn add(&mut self, class: &ClassUnicode, chars: usize) {
        self.class.union(class);
        self.chars = self.chars.min(chars);
    }

    /// Where the first long run in `text` starts. Such a run has at least `chars` bytes, so only one byte in so many is tried.
    fn find(&self, text: &str) -> Option<usize> {
        let is_in_class = |c: char| class_has(&self.class, c);
        (0..text.len()).step_by(self.chars).find_map(|at| {
            let (left, right) = (0..=at).rev().find_map(|at| text.split_at_checked(at))?;
            let ahead = right.chars().take(self.chars).take_while(|&c| is_in_class(c)).count();
            let start = if ahead > 0 { left.trim_end_matches(is_in_class).len() } else { return None };
            (left[start..].chars().count() + ahead >= self.chars).then_some(start)
        })
    }
}
