//! A list of prefix, suffix or infix rules, indexed by the character at which each can match.

use std::ops::Range;
use std::sync::Arc;

use super::shape::{Shape, shapes};
use crate::Error;
use crate::words::chars::is_re_space;
use crate::words::python::{Module, Regex, translate};

/// How far from a chunk's end a suffix that has no shape is sought, so that peeling takes linear time.
const SUFFIX_REACH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Prefix,
    Suffix,
    Infix,
}

#[derive(Clone, Debug)]
pub(super) struct Affixes {
    side: Side,
    /// Of two rules that match at one place, the first wins.
    rules: Vec<Rule>,
    /// For each [`bucket`], the rules whose first character, or a suffix's last, may be in it.
    candidates: Vec<Vec<usize>>,
    /// Whether no rule can match in a chunk of ASCII letters.
    pub(super) spare_letters: bool,
    /// Whether no rule can match in a chunk of ASCII whitespace.
    pub(super) spare_spaces: bool,
}

#[derive(Clone, Debug)]
struct Rule {
    name: Arc<str>,
    matcher: Matcher,
}

#[derive(Clone, Debug)]
enum Matcher {
    Shape(Shape),
    Regex(Regex),
}

/// Small alphabets get a bucket for each character, and the rest one for each block of 256.
#[inline]
fn bucket(c: char) -> usize {
    let code = c as usize;
    if code < 0x500 { code } else { 0x500 + (code >> 8).min(0x100) }
}

impl Affixes {
    pub(super) fn new(side: Side) -> Self {
        let candidates = vec![Vec::new(); bucket(char::MAX) + 1];
        Self { side, rules: Vec::new(), candidates, spare_letters: true, spare_spaces: true }
    }

    /// Adds a pattern in Python's syntax.
    pub(super) fn add_pattern(&mut self, pattern: &str) -> Result<(), Error> {
        if let Some(shapes) = shapes(&translate(pattern, Module::Re)?.text) {
            self.add_shapes(pattern, shapes);
            return Ok(());
        }
        let (before, after) = if self.side == Side::Suffix { ("", "$") } else { (r"\G", "(?:)") };
        let regex = Regex::new(pattern, Module::Re, before, after)?;
        self.candidates.iter_mut().for_each(|candidates| candidates.push(self.rules.len()));
        self.rules.push(Rule { name: pattern.into(), matcher: Matcher::Regex(regex) });
        (self.spare_letters, self.spare_spaces) = (false, false);
        Ok(())
    }

    pub(super) fn add_shapes(&mut self, name: &str, shapes: Vec<Shape>) {
        let name: Arc<str> = name.into();
        for shape in shapes {
            let index = self.rules.len();
            let edge = if self.side == Side::Suffix { shape.body.last() } else { shape.body.first() };
            for &(low, high) in edge.map_or(&[('\0', char::MAX)][..], |set| &set.ranges) {
                for candidates in &mut self.candidates[bucket(low)..=bucket(high)] {
                    if candidates.last() != Some(&index) {
                        candidates.push(index);
                    }
                }
            }
            self.spare_letters &= shape.spares(|c| c.is_ascii_alphabetic());
            self.spare_spaces &= shape.spares(is_re_space);
            self.rules.push(Rule { name: name.clone(), matcher: Matcher::Shape(shape) });
        }
    }

    #[inline]
    fn may_match(&self, c: char) -> bool {
        !self.candidates[bucket(c)].is_empty()
    }

    #[inline]
    fn candidates(&self, c: char) -> impl Iterator<Item = &Rule> {
        self.candidates[bucket(c)].iter().map(|&index| &self.rules[index])
    }

    /// The end and the name of the first rule to match at `at`, where the text has `c`.
    #[inline]
    fn starting(&self, text: &str, at: usize, c: char) -> Result<Option<(usize, &str)>, Error> {
        for rule in self.candidates(c) {
            let end = match &rule.matcher {
                Matcher::Shape(shape) => shape.starting(text, at),
                Matcher::Regex(regex) => regex.find(text, at)?.map(|found| found.end),
            };
            if let Some(end) = end {
                return Ok(Some((end, &rule.name)));
            }
        }
        Ok(None)
    }

    /// The length of the prefix of `text`, and its rule.
    #[inline]
    pub(super) fn prefix(&self, text: &str) -> Result<Option<(usize, &str)>, Error> {
        let Some(c) = text.chars().next().filter(|&c| self.may_match(c)) else { return Ok(None) };
        Ok(self.starting(text, 0, c)?.filter(|&(len, _)| len > 0))
    }

    /// The length of the longest suffix of `text`, and its rule.
    #[inline]
    pub(super) fn suffix(&self, text: &str) -> Result<Option<(usize, &str)>, Error> {
        let mut longest = (0, "");
        let Some(last) = text.chars().next_back() else { return Ok(None) };
        for rule in self.candidates(last) {
            let len = match &rule.matcher {
                Matcher::Shape(shape) => shape.ending(text).unwrap_or(0),
                Matcher::Regex(regex) => ending(regex, text)?,
            };
            if len > longest.0 {
                longest = (len, &rule.name);
            }
        }
        Ok((longest.0 > 0).then_some(longest))
    }

    /// The first infix at `from` or later, and its rule.
    #[inline]
    pub(super) fn infix(&self, text: &str, from: usize) -> Result<Option<(Range<usize>, &str)>, Error> {
        for (distance, c) in text[from..].char_indices().filter(|&(_, c)| self.may_match(c)) {
            if let Some((end, name)) = self.starting(text, from + distance, c)? {
                return Ok(Some((from + distance..end, name)));
            }
        }
        Ok(None)
    }
}

/// The length of the match that ends `text`. The reach grows for as long as matches fill half of it.
fn ending(regex: &Regex, text: &str) -> Result<usize, Error> {
    let mut reach = SUFFIX_REACH;
    loop {
        let from = text.char_indices().rev().nth(reach).map_or(0, |(at, _)| at);
        let len = regex.find(text, from)?.map_or(0, |found| found.len());
        if from == 0 || len < reach / 2 {
            return Ok(len);
        }
        reach *= 2;
    }
}
