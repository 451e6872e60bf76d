//! Turns a pattern's matches into pieces.

use std::ops::Range;

/// What becomes of a delimiter. The examples split `a--b` at `-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Behavior {
    /// `a`, `b`
    Removed,
    /// `a`, `-`, `-`, `b`
    Isolated,
    /// `a-`, `-`, `b`
    MergedWithPrevious,
    /// `a`, `-`, `-b`
    MergedWithNext,
    /// `a`, `--`, `b`
    Contiguous,
}

/// Which stretches of a text are delimiters, and what becomes of them. A stretch is a match, or what lies between two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delimiters {
    pub(crate) behavior: Behavior,
    /// The delimiters are what lies between the matches.
    pub(crate) invert: bool,
}

impl Delimiters {
    pub(crate) fn drops(self, is_match: bool) -> bool {
        self.behavior == Behavior::Removed && is_match != self.invert
    }

    /// Whether two neighbouring stretches, each given by whether it is a match, go into one piece.
    pub(crate) fn joins(self, before: bool, after: bool) -> bool {
        let (before, after) = (before != self.invert, after != self.invert);
        match self.behavior {
            Behavior::Removed | Behavior::Isolated => false,
            Behavior::MergedWithPrevious => !before && after,
            Behavior::MergedWithNext => before && !after,
            Behavior::Contiguous => before == after,
        }
    }
}

/// Takes matches in order and appends the pieces that result.
pub(crate) struct Collector<'a> {
    delimiters: Delimiters,
    out: &'a mut Vec<Range<usize>>,
    /// The piece that may still grow, and whether its last stretch was a match.
    open: Option<(Range<usize>, bool)>,
    end: usize,
}

impl<'a> Collector<'a> {
    pub(crate) fn new(delimiters: Delimiters, out: &'a mut Vec<Range<usize>>) -> Self {
        Self { delimiters, out, open: None, end: 0 }
    }

    pub(crate) fn matched(&mut self, range: Range<usize>) {
        self.gap(range.start);
        self.stretch(range, true);
    }

    pub(crate) fn finish(mut self, len: usize) {
        self.gap(len);
        self.close();
    }

    fn gap(&mut self, to: usize) {
        if self.end < to {
            self.stretch(self.end..to, false);
        }
    }

    fn stretch(&mut self, range: Range<usize>, is_match: bool) {
        self.end = range.end;
        if let Some((piece, after_match)) = &mut self.open
            && self.delimiters.joins(*after_match, is_match)
        {
            (piece.end, *after_match) = (range.end, is_match);
            return;
        }
        self.close();
        if !self.delimiters.drops(is_match) {
            self.open = Some((range, is_match));
        }
    }

    fn close(&mut self) {
        self.out.extend(self.open.take().map(|(piece, _)| piece).filter(|piece| !piece.is_empty()));
    }
}
