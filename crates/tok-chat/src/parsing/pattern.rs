//! A regular expression in Python's syntax, as steps for a [search](super::search) that can wait for more text.
//!
//! Response templates use look-around, and match text that is still arriving. No library's engine does both, so only
//! the parsing is a library's.

use fancy_regex::{Assertion, Expr, LookAround};
use regex_syntax::hir::{Class, HirKind, Literal};

const MAX_STEPS: usize = 50_000;

#[derive(Clone, Debug)]
pub enum Step {
    Char(char),
    /// Ranges of characters, in order.
    Class(Box<[(char, char)]>),
    /// Goes on at `first`, and if that fails at `second`. The forks are numbered from 0.
    Fork {
        first: usize,
        second: usize,
        number: usize,
    },
    Jump(usize),
    /// Notes the place as the start or the end of a group.
    Save(usize),
    /// The steps up to `LookEnd` must match here, or must not. Then it goes on at `after`, from the same place.
    Look {
        is_negative: bool,
        after: usize,
    },
    LookEnd,
    /// Goes back so many characters, at the start of a look-behind.
    Back(usize),
    Edge(Edge),
    Match,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
    /// Python's `$`: the end, or before a line break that is the last character.
    NearEnd,
    LineStart,
    LineEnd,
    Word,
    NotWord,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub steps: Vec<Step>,
    pub forks: usize,
    pub groups: usize,
    pub names: Vec<(String, usize)>,
    /// The bytes at which a match can start, other than at the text's start and end.
    pub starts: Box<[bool; 256]>,
}

impl Pattern {
    /// A dot matches line breaks too, as it does in transformers.
    pub fn new(source: &str) -> Result<Self, String> {
        let fault = |cause: String| format!("the pattern {source:?} {cause}");
        let tree = Expr::parse_tree(&format!("(?s){source}"))
            .map_err(|error| fault(format!("is invalid: {error}")))?;
        let each = |(name, groups): (&String, &Vec<usize>)| {
            Vec::from_iter(groups.iter().map(|&group| (name.clone(), group)))
        };
        let mut names = Vec::from_iter(tree.named_groups.iter().flat_map(each));
        names.sort_unstable();
        let mut pattern =
            Self { steps: Vec::new(), forks: 0, groups: 0, names, starts: Box::new([false; 256]) };
        pattern.add(&tree.expr).map_err(|what| fault(format!("has {what}, which isn't supported")))?;
        pattern.steps.push(Step::Match);
        pattern.find_starts();
        Ok(pattern)
    }

    fn add(&mut self, expr: &Expr) -> Result<(), &'static str> {
        if self.steps.len() > MAX_STEPS {
            return Err("too many steps");
        }
        match expr {
            Expr::Empty => {}
            Expr::Any { newline, .. } => {
                self.steps.push(class(if *newline { "(?s:.)" } else { "." }, false)?)
            }
            Expr::Delegate { inner, casei } => self.steps.push(class(inner, *casei)?),
            Expr::Literal { val, casei: false } => self.steps.extend(val.chars().map(Step::Char)),
            Expr::Literal { val, casei: true } => {
                for c in val.chars() {
                    self.steps.push(class(&regex_syntax::escape(&c.to_string()), true)?);
                }
            }
            Expr::Concat(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            Expr::Alt(choices) => self.add_choices(choices, Self::add)?,
            Expr::Group(inner) => {
                let slot = 2 * self.groups;
                self.groups += 1;
                self.steps.push(Step::Save(slot));
                self.add(inner)?;
                self.steps.push(Step::Save(slot + 1));
            }
            Expr::LookAround(inner, kind) => self.add_look(inner, *kind)?,
            Expr::Repeat { child, lo, hi, greedy } => self.add_repeat(child, *lo, *hi, *greedy)?,
            Expr::Assertion(assertion) => self.steps.push(edge(*assertion)?),
            _ => return Err("a back-reference, an atomic group or the like"),
        }
        Ok(())
    }

    fn add_choices(
        &mut self,
        choices: &[Expr],
        add: fn(&mut Self, &Expr) -> Result<(), &'static str>,
    ) -> Result<(), &'static str> {
        let Some((last, others)) = choices.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for choice in others {
            let fork = self.leave_room();
            add(self, choice)?;
            exits.push(self.leave_room());
            self.fill_fork(fork, true);
        }
        add(self, last)?;
        let end = self.steps.len();
        exits.into_iter().for_each(|exit| self.steps[exit] = Step::Jump(end));
        Ok(())
    }

    fn add_look(&mut self, inner: &Expr, kind: LookAround) -> Result<(), &'static str> {
        let look = self.leave_room();
        if matches!(kind, LookAround::LookAhead | LookAround::LookAheadNeg) {
            self.add(inner)?;
        } else {
            let choices =
                if let Expr::Alt(choices) = inner { &choices[..] } else { std::slice::from_ref(inner) };
            self.add_choices(choices, |this, choice| {
                this.steps.push(Step::Back(width(choice).ok_or("a look-behind with no fixed length")?));
                this.add(choice)
            })?;
        }
        self.steps.push(Step::LookEnd);
        let is_negative = matches!(kind, LookAround::LookAheadNeg | LookAround::LookBehindNeg);
        self.steps[look] = Step::Look { is_negative, after: self.steps.len() };
        Ok(())
    }

    fn add_repeat(
        &mut self,
        child: &Expr,
        least: usize,
        most: usize,
        is_greedy: bool,
    ) -> Result<(), &'static str> {
        let is_open = most == usize::MAX;
        let copies = if is_open { least.saturating_add(1) } else { most };
        if copies > MAX_STEPS {
            return Err("too many steps");
        }
        let (groups, mut forks) = (self.groups, Vec::new());
        for copy in 0..copies {
            if copy >= least {
                forks.push(self.leave_room());
            }
            // Each copy has the same groups.
            self.groups = groups;
            self.add(child)?;
        }
        self.steps.extend(forks.first().filter(|_| is_open).map(|&fork| Step::Jump(fork)));
        forks.into_iter().for_each(|fork| self.fill_fork(fork, is_greedy));
        Ok(())
    }

    fn leave_room(&mut self) -> usize {
        self.steps.push(Step::Match);
        self.steps.len() - 1
    }

    /// Makes the step at `place` a choice between the step after it and the one that is added next.
    fn fill_fork(&mut self, place: usize, enters_first: bool) {
        let (enter, skip) = (place + 1, self.steps.len());
        let (first, second) = if enters_first { (enter, skip) } else { (skip, enter) };
        self.steps[place] = Step::Fork { first, second, number: self.forks };
        self.forks += 1;
    }

    fn find_starts(&mut self) {
        let first_byte = |c: char| usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
        let (mut open, mut is_seen) = (vec![0], vec![false; self.steps.len()]);
        while let Some(at) = open.pop() {
            if std::mem::replace(&mut is_seen[at], true) {
                continue;
            }
            match &self.steps[at] {
                Step::Char(c) => self.starts[first_byte(*c)] = true,
                Step::Class(ranges) => {
                    ranges
                        .iter()
                        .for_each(|&(low, high)| self.starts[first_byte(low)..=first_byte(high)].fill(true));
                }
                Step::Fork { first, second, .. } => open.extend([*first, *second]),
                Step::Jump(to) | Step::Look { is_negative: true, after: to } => open.push(*to),
                Step::Edge(Edge::Start | Edge::End) => {}
                Step::Edge(Edge::NearEnd | Edge::LineEnd) => self.starts[usize::from(b'\n')] = true,
                Step::Save(_) | Step::Look { .. } | Step::Edge(_) => open.push(at + 1),
                Step::LookEnd | Step::Back(_) | Step::Match => self.starts.fill(true),
            }
        }
        // No character starts with one of these.
        self.starts[0x80..0xC0].fill(false);
    }
}

/// The step for a pattern of one character.
fn class(source: &str, ignores_case: bool) -> Result<Step, &'static str> {
    const FAULT: &str = "an unknown class of characters";
    let parsed = regex_syntax::ParserBuilder::new().case_insensitive(ignores_case).build().parse(source);
    match parsed.map_err(|_| FAULT)?.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Ok(Step::Class(class.iter().map(|it| (it.start(), it.end())).collect()))
        }
        HirKind::Literal(Literal(bytes)) => {
            str::from_utf8(bytes).ok().and_then(|it| it.parse().ok()).map(Step::Char).ok_or(FAULT)
        }
        _ => Err(FAULT),
    }
}

/// The parser reads some of Python's escapes as other dialects do.
fn edge(assertion: Assertion) -> Result<Step, &'static str> {
    Ok(match assertion {
        Assertion::StartText => Step::Edge(Edge::Start),
        Assertion::EndText => Step::Edge(Edge::NearEnd),
        Assertion::EndTextIgnoreTrailingNewlines { .. } => Step::Edge(Edge::End),
        Assertion::StartLine { .. } => Step::Edge(Edge::LineStart),
        Assertion::EndLine { .. } => Step::Edge(Edge::LineEnd),
        Assertion::WordBoundary => Step::Edge(Edge::Word),
        Assertion::NotWordBoundary => Step::Edge(Edge::NotWord),
        Assertion::LeftWordBoundary => Step::Char('<'),
        Assertion::RightWordBoundary => Step::Char('>'),
        _ => return Err("an unknown kind of boundary"),
    })
}

/// The number of characters in each of its matches, if they all have the same.
fn width(expr: &Expr) -> Option<usize> {
    match expr {
        Expr::Empty | Expr::Assertion(_) => Some(0),
        Expr::Any { .. } | Expr::Delegate { .. } => Some(1),
        Expr::Literal { val, .. } => Some(val.chars().count()),
        Expr::Concat(parts) => parts.iter().try_fold(0_usize, |sum, part| sum.checked_add(width(part)?)),
        Expr::Alt(choices) => choices.iter().map(width).reduce(|a, b| a.filter(|_| a == b))?,
        Expr::Group(inner) => width(inner),
        Expr::Repeat { child, lo, hi, .. } if lo == hi => width(child)?.checked_mul(*lo),
        _ => None,
    }
}
