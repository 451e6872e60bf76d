//! Looks for a [`Pattern`] in a text that may still grow.
//!
//! It backtracks, as Python does. Where it needs a character that hasn't come, it stops, and goes on from that very step
//! in the next call. So the result is the one for the whole text, however that arrives. It never takes a fork twice at
//! one place, which keeps the time linear.

use std::ops::Range;

use super::pattern::{Edge, Pattern, Step};

const UNSET: usize = usize::MAX;

#[derive(Clone, Debug)]
pub struct Match {
    pub bytes: Range<usize>,
    slots: Vec<usize>,
}

pub enum Outcome {
    Found(Match),
    /// No match starts before this place, and the rest isn't known yet.
    Waiting(usize),
    None,
}

#[derive(Default)]
pub struct Search {
    /// No match starts from `origin` up to `start`.
    origin: usize,
    start: usize,
    /// The step and the place at which the attempt from `start` waits.
    paused: Option<(usize, usize)>,
    found: Option<Match>,
    stack: Vec<Frame>,
    slots: Vec<usize>,
    taken: Taken,
}

/// What to do when a step fails.
#[derive(Clone, Copy)]
enum Frame {
    Retry { step: usize, at: usize },
    Restore { slot: usize, to: usize },
    Look { is_negative: bool, after: usize, at: usize, trail: usize },
}

enum Attempt {
    Matched(usize),
    Failed,
    Paused,
}

/// A bit for each fork at each place from `base`. One that stays set after an attempt is known to fail.
#[derive(Default)]
struct Taken {
    base: usize,
    bits: Vec<u64>,
    /// Those that this attempt has set.
    trail: Vec<usize>,
}

impl Taken {
    fn begin(&mut self, start: usize, forks: usize) {
        self.trail.clear();
        if start.checked_sub(self.base).is_none_or(|places| places * forks >= 64 * self.bits.len()) {
            self.base = start;
            self.bits.clear();
        }
    }

    /// Whether the fork is new at this place.
    fn take(&mut self, fork: usize, forks: usize, at: usize) -> bool {
        // Only a look-behind gets there, and it has no loops.
        let Some(place) = at.checked_sub(self.base) else { return true };
        let bit = place * forks + fork;
        if bit / 64 >= self.bits.len() {
            self.bits.resize(bit / 64 + 1, 0);
        }
        let is_new = self.bits[bit / 64] & 1 << (bit % 64) == 0;
        if is_new {
            self.bits[bit / 64] |= 1 << (bit % 64);
            self.trail.push(bit);
        }
        is_new
    }

    /// Clears what was set since the trail had this length, because it didn't fail.
    fn undo(&mut self, length: usize) {
        self.trail.drain(length..).for_each(|bit| self.bits[bit / 64] &= !(1 << (bit % 64)));
    }
}

impl Search {
    /// The first match that starts at `from` or later. Each call must have the same pattern, and a text that starts with
    /// that of the call before.
    pub fn next(&mut self, pattern: &Pattern, text: &str, from: usize, is_whole: bool) -> Outcome {
        if !(self.origin..=self.start).contains(&from) {
            self.taken.undo(0);
            (self.origin, self.start, self.paused, self.found) = (from, from, None, None);
        }
        if let Some(found) = &self.found {
            return Outcome::Found(found.clone());
        }
        loop {
            if self.paused.is_none() {
                let Some(rest) = text.as_bytes().get(self.start..) else {
                    return if is_whole { Outcome::None } else { Outcome::Waiting(text.len()) };
                };
                if self.start > 0 {
                    self.start +=
                        rest.iter().position(|&byte| pattern.starts[usize::from(byte)]).unwrap_or(rest.len());
                }
                if self.start == text.len() && !is_whole {
                    return Outcome::Waiting(self.start);
                }
            }
            match self.attempt(pattern, text, is_whole) {
                Attempt::Paused => return Outcome::Waiting(self.start),
                Attempt::Failed => self.start += 1,
                Attempt::Matched(end) => {
                    let found = Match { bytes: self.start..end, slots: self.slots.clone() };
                    return Outcome::Found(self.found.insert(found).clone());
                }
            }
        }
    }

    fn attempt(&mut self, pattern: &Pattern, text: &str, is_whole: bool) -> Attempt {
        let (mut step, mut at) = self.paused.take().unwrap_or_else(|| {
            self.stack.clear();
            self.slots.clear();
            self.slots.resize(2 * pattern.groups, UNSET);
            self.taken.begin(self.start, pattern.forks);
            (0, self.start)
        });
        loop {
            let current = &pattern.steps[step];
            let rest = &text[at..];
            let needs_more = match current {
                Step::Edge(Edge::Start | Edge::LineStart) => false,
                Step::Edge(Edge::NearEnd) => rest.is_empty() || rest == "\n",
                Step::Char(_) | Step::Class(_) | Step::Edge(_) => rest.is_empty(),
                _ => false,
            };
            if needs_more && !is_whole {
                self.paused = Some((step, at));
                return Attempt::Paused;
            }
            let past = |c: char| (step + 1, at + c.len_utf8());
            let next = match *current {
                Step::Char(wanted) => rest.starts_with(wanted).then(|| past(wanted)),
                Step::Class(ref ranges) => rest.chars().next().filter(|&c| contains(ranges, c)).map(past),
                Step::Fork { first, second, number } => {
                    self.taken.take(number, pattern.forks, at).then(|| {
                        self.stack.push(Frame::Retry { step: second, at });
                        (first, at)
                    })
                }
                Step::Jump(to) => Some((to, at)),
                Step::Save(slot) => {
                    self.stack
                        .push(Frame::Restore { slot, to: std::mem::replace(&mut self.slots[slot], at) });
                    Some((step + 1, at))
                }
                Step::Look { is_negative, after } => {
                    self.stack.push(Frame::Look { is_negative, after, at, trail: self.taken.trail.len() });
                    Some((step + 1, at))
                }
                Step::LookEnd => self.end_look(),
                Step::Back(0) => Some((step + 1, at)),
                Step::Back(count) => {
                    text[..at].char_indices().nth_back(count - 1).map(|(at, _)| (step + 1, at))
                }
                Step::Edge(edge) => is_edge(edge, &text[..at], rest).then_some((step + 1, at)),
                Step::Match => {
                    self.taken.undo(0);
                    return Attempt::Matched(at);
                }
            };
            let Some(next) = next.or_else(|| self.backtrack()) else {
                self.taken.trail.clear();
                return Attempt::Failed;
            };
            (step, at) = next;
        }
    }

    /// The body of the innermost look-around has matched. Its other choices are dropped, and its groups stay.
    fn end_look(&mut self) -> Option<(usize, usize)> {
        let mut restores = Vec::new();
        loop {
            match self.stack.pop()? {
                Frame::Retry { .. } => {}
                restore @ Frame::Restore { .. } => restores.push(restore),
                Frame::Look { is_negative, after, at, trail } => {
                    self.taken.undo(trail);
                    self.stack.extend(restores.into_iter().rev());
                    return (!is_negative).then_some((after, at));
                }
            }
        }
    }

    fn backtrack(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.stack.pop()? {
                Frame::Retry { step, at } | Frame::Look { is_negative: true, after: step, at, .. } => {
                    return Some((step, at));
                }
                Frame::Restore { slot, to } => self.slots[slot] = to,
                Frame::Look { .. } => {}
            }
        }
    }
}

fn contains(ranges: &[(char, char)], c: char) -> bool {
    ranges.get(ranges.partition_point(|&(_, high)| high < c)).is_some_and(|&(low, _)| low <= c)
}

fn is_edge(edge: Edge, before: &str, after: &str) -> bool {
    let is_word_edge = || {
        before.ends_with(regex_syntax::is_word_character)
            != after.starts_with(regex_syntax::is_word_character)
    };
    match edge {
        Edge::Start => before.is_empty(),
        Edge::End => after.is_empty(),
        Edge::NearEnd => after.is_empty() || after == "\n",
        Edge::LineStart => before.is_empty() || before.ends_with('\n'),
        Edge::LineEnd => after.is_empty() || after.starts_with('\n'),
        Edge::Word => is_word_edge(),
        Edge::NotWord => !is_word_edge(),
    }
}

/// Searches in a whole text.
impl Pattern {
    pub fn at(&self, text: &str, start: usize) -> Option<Match> {
        let mut search = Search { start, ..Search::default() };
        let Attempt::Matched(end) = search.attempt(self, text, true) else { return None };
        Some(Match { bytes: start..end, slots: search.slots })
    }

    /// Each match from a place on, none of which overlap.
    pub fn all<'a>(&'a self, text: &'a str, mut from: usize) -> impl Iterator<Item = Match> + 'a {
        let mut search = Search::default();
        std::iter::from_fn(move || {
            let Outcome::Found(found) = search.next(self, text, from, true) else { return None };
            from = found.bytes.end.max(found.bytes.start + 1);
            Some(found)
        })
    }

    pub fn last_end(&self, text: &str) -> Option<usize> {
        self.all(text, 0).last().map(|found| found.bytes.end)
    }

    /// The named groups that took part in a match.
    pub fn captures<'a>(&'a self, found: &Match, text: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.names.iter().filter_map(move |(name, group)| {
            let slots = found.slots.get(2 * (group - 1)..2 * group)?;
            Some((name.as_str(), text.get(slots[0]..slots[1])?))
        })
    }

    pub fn capture<'a>(&'a self, name: &str, found: &Match, text: &'a str) -> Option<&'a str> {
        self.captures(found, text).find(|(known, _)| *known == name).map(|(_, text)| text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_text_gives_the_match_that_fancy_regex_finds_in_the_whole() {
        let patterns = [
            r"a+b",
            r"(?:ab|a)(?:ba)*?b",
            r"\s*(?:<a>)?(?=.*?</a>)",
            r"a(?!(?:(?!b).)*é)",
            r"(?<=a|bb)é{1,2}",
            r"(?<!a)b\b",
            r"(?:a*)*b",
            r"\Aa|b(?=a)",
            r"(?i)A[^ab]",
            r"(?m)^b+$",
        ];
        let pieces = ["a", "b", "é", " ", "\n", "<a>", "</a>"];
        for source in patterns {
            let ours = Pattern::new(source).unwrap();
            let theirs = fancy_regex::Regex::new(&format!("(?s){source}")).unwrap();
            for number in 0..7_usize.pow(4) {
                let text: String = (0..4).map(|digit| pieces[number / 7_usize.pow(digit) % 7]).collect();
                let expected = theirs.find(&text).unwrap().map(|found| found.range());
                let mut search = Search::default();
                let mut starts =
                    text.char_indices().map(|(end, _)| (&text[..end], false)).chain([(&*text, true)]);
                let streamed =
                    starts.find_map(|(text, is_whole)| match search.next(&ours, text, 0, is_whole) {
                        Outcome::Found(found) => Some(found.bytes),
                        _ => None,
                    });
                assert_eq!(streamed, expected, "{source} in {text:?}");
                assert_eq!(
                    ours.all(&text, 0).next().map(|found| found.bytes),
                    expected,
                    "{source} in {text:?}"
                );
            }
        }
    }
}
