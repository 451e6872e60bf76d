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

/// Takes matches in order and appends the pieces that result.
pub(crate) struct Pieces<'a> {
    behavior: Behavior,
    invert: bool,
    out: &'a mut Vec<Range<usize>>,
    /// The piece that may still grow, and whether its last stretch was a delimiter.
    open: Option<(Range<usize>, bool)>,
    end: usize,
}

impl<'a> Pieces<'a> {
    pub(crate) fn new(behavior: Behavior, invert: bool, out: &'a mut Vec<Range<usize>>) -> Self {
        Self { behavior, invert, out, open: None, end: 0 }
    }

    pub(crate) fn matched(&mut self, range: Range<usize>) {
        self.gap(range.start);
        self.stretch(range, !self.invert);
    }

    pub(crate) fn finish(mut self, len: usize) {
        self.gap(len);
        self.close();
    }

    fn gap(&mut self, to: usize) {
        if self.end < to {
            self.stretch(self.end..to, self.invert);
        }
    }

    fn stretch(&mut self, range: Range<usize>, delimiter: bool) {
        self.end = range.end;
        if let Some((piece, after_delimiter)) = &mut self.open {
            let joins = match self.behavior {
                Behavior::Removed | Behavior::Isolated => false,
                Behavior::MergedWithPrevious => delimiter && !*after_delimiter,
                Behavior::MergedWithNext => !delimiter && *after_delimiter,
                Behavior::Contiguous => delimiter == *after_delimiter,
            };
            if joins {
                (piece.end, *after_delimiter) = (range.end, delimiter);
                return;
            }
        }
        self.close();
        if !(delimiter && self.behavior == Behavior::Removed) {
            self.open = Some((range, delimiter));
        }
    }

    fn close(&mut self) {
        self.out.extend(self.open.take().map(|(piece, _)| piece).filter(|piece| !piece.is_empty()));
    }
}
