//! A pattern as a graph of states, and the choices that a backtracking engine ends up making in it.
//!
//! A backtracking engine tries a branch to learn whether it leads to a match. Here that is known beforehand, from the
//! [`Prospects`] of the text that follows, so the right branch is taken at once.

use regex_syntax::hir::ClassUnicode;

use super::syntax::Node;
use crate::error::Obstacle;

const MAX_STATES: usize = 1500;

#[derive(Clone, Copy, Debug)]
enum State {
    /// Takes one character of a set.
    Char {
        set: usize,
        next: usize,
    },
    Either {
        first: usize,
        second: usize,
    },
    Ahead {
        inner: usize,
        negated: bool,
        next: usize,
    },
    Behind {
        set: usize,
        negated: bool,
        next: usize,
    },
    EnterAtomic {
        next: usize,
    },
    LeaveAtomic {
        next: usize,
    },
    /// The end of the pattern, or of a look-ahead.
    Match,
}

/// For each state, how far the engine gets from it at one place in a text.
///
/// Outside atomic groups, 0 is failure and 1 is a match. Inside, each group whose end is reached adds 1. An engine
/// never backtracks into a group that it has left, so a branch is kept as soon as its prospect is above 0, even if the
/// pattern then fails: `(?>a|ab)c` doesn't match `abc`.
pub(super) type Prospects = Vec<u8>;

const UNKNOWN: u8 = u8::MAX;

/// Where following the engine's choices from a state leads.
pub(super) enum Step {
    /// It takes the next character, and goes on from this state.
    Takes(usize),
    Matches,
    Fails,
}

#[derive(Debug)]
pub(super) struct Nfa {
    states: Vec<State>,
    pub(super) start: usize,
}

impl Nfa {
    /// The states refer to `sets` by position. The pattern's own are added to it.
    pub(super) fn new<'a>(node: &'a Node, sets: &mut Vec<&'a ClassUnicode>) -> Result<Self, Obstacle> {
        let mut nfa = Self { states: vec![State::Match], start: 0 };
        nfa.start = nfa.add(node, 0, sets)?;
        Ok(nfa)
    }

    pub(super) fn len(&self) -> usize {
        self.states.len()
    }

    fn push(&mut self, state: State) -> Result<usize, Obstacle> {
        self.states.push(state);
        if self.len() > MAX_STATES { Err(Obstacle::TooLarge) } else { Ok(self.len() - 1) }
    }

    /// Adds the states of `node`, which go on to `next`, and returns the first.
    fn add<'a>(
        &mut self,
        node: &'a Node,
        next: usize,
        sets: &mut Vec<&'a ClassUnicode>,
    ) -> Result<usize, Obstacle> {
        let mut position = |class: &'a ClassUnicode| {
            sets.iter().position(|&set| set == class).unwrap_or_else(|| {
                sets.push(class);
                sets.len() - 1
            })
        };
        match *node {
            Node::Char(ref class) => self.push(State::Char { set: position(class), next }),
            Node::Behind { ref class, negated } => {
                self.push(State::Behind { set: position(class), negated, next })
            }
            Node::Ahead { ref node, negated } => {
                let inner = self.add(node, 0, sets)?;
                self.push(State::Ahead { inner, negated, next })
            }
            Node::Concat(ref nodes) => {
                nodes.iter().rev().try_fold(next, |next, node| self.add(node, next, sets))
            }
            Node::Alt(ref nodes) => {
                let mut rest = None;
                for node in nodes.iter().rev() {
                    let first = self.add(node, next, sets)?;
                    rest = Some(rest.map_or(Ok(first), |second| self.push(State::Either { first, second }))?);
                }
                Ok(rest.unwrap_or(next))
            }
            Node::Atomic(ref node) => {
                let leave = self.push(State::LeaveAtomic { next })?;
                let next = self.add(node, leave, sets)?;
                self.push(State::EnterAtomic { next })
            }
            Node::Repeat { ref node, min, max, greedy } => {
                let choice = |more| match greedy {
                    true => State::Either { first: more, second: next },
                    false => State::Either { first: next, second: more },
                };
                let (mut first, mut required) = (next, min);
                if let Some(max) = max {
                    for _ in min..max {
                        let more = self.add(node, first, sets)?;
                        first = self.push(choice(more))?;
                    }
                } else {
                    let again = self.push(State::Match)?;
                    let more = self.add(node, again, sets)?;
                    self.states[again] = choice(more);
                    (first, required) = if min > 0 { (more, min - 1) } else { (again, 0) };
                }
                (0..required).try_fold(first, |next, _| self.add(node, next, sets))
            }
        }
    }

    /// The sets that the pattern looks behind for.
    pub(super) fn sets_behind(&self) -> impl Iterator<Item = usize> {
        self.states
            .iter()
            .filter_map(|state| if let State::Behind { set, .. } = *state { Some(set) } else { None })
    }

    /// The prospects that no character before them can change: those of the states that take a character. `after`
    /// is all the prospects behind that character, and `takes` says which sets hold it.
    pub(super) fn before_char(&self, after: &[u8], takes: impl Fn(usize) -> bool) -> Prospects {
        let prospect = |state: &State| match *state {
            State::Char { set, next } if takes(set) => after[next],
            State::Char { .. } => 0,
            _ => UNKNOWN,
        };
        self.states.iter().map(prospect).collect()
    }

    /// Fills in what [`before_char`](Self::before_char) left open. `behind` says which sets hold the character before.
    pub(super) fn complete(&self, mut prospects: Prospects, behind: &impl Fn(usize) -> bool) -> Prospects {
        for state in 0..self.len() {
            self.prospect(state, &mut prospects, behind);
        }
        prospects
    }

    /// This ends, because every loop takes a character, and the prospects of taking one are known.
    fn prospect(&self, state: usize, known: &mut [u8], behind: &impl Fn(usize) -> bool) -> u8 {
        if known[state] == UNKNOWN {
            let mut of = |state| self.prospect(state, known, behind);
            known[state] = match self.states[state] {
                State::Match => 1,
                State::Either { first, second } => {
                    Some(of(first)).filter(|&far| far > 0).unwrap_or_else(|| of(second))
                }
                State::Ahead { inner, negated, next } if (of(inner) > 0) != negated => of(next),
                State::Behind { set, negated, next } if behind(set) != negated => of(next),
                State::EnterAtomic { next } => of(next).saturating_sub(1),
                State::LeaveAtomic { next } => of(next) + 1,
                _ => 0,
            };
        }
        known[state]
    }

    /// What the engine does next, from `state`.
    pub(super) fn step(&self, mut state: usize, prospects: &[u8]) -> Step {
        while prospects[state] > 0 {
            state = match self.states[state] {
                State::Match => return Step::Matches,
                State::Char { next, .. } => return Step::Takes(next),
                State::Either { first, .. } if prospects[first] > 0 => first,
                State::Either { second: next, .. }
                | State::Ahead { next, .. }
                | State::Behind { next, .. }
                | State::EnterAtomic { next }
                | State::LeaveAtomic { next } => next,
            };
        }
        Step::Fails
    }
}
