//! The trait through which users plug in their own splitters, and what any splitter reports about itself.

use std::fmt::Debug;
use std::ops::Range;

use crate::Error;

/// A user's own splitter. Wrap it with [`Splitter::custom`](crate::Splitter::custom).
pub trait Split: Debug + Send + Sync {
    /// Appends the pieces of `text` to `out`, in order and without overlap.
    /// The same text must always give the same pieces, because results are cached.
    ///
    /// # Errors
    /// [`Error::Custom`] carries your own.
    fn split(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error>;

    /// What holds between two neighbouring characters, in every text that has them. `None` stands for any character.
    ///
    /// A tokenizer's shortcuts rest on this, so a wrong answer gives wrong ids. [`Boundary::Unknown`] is always right.
    fn boundary(&self, before: Option<char>, after: Option<char>) -> Boundary {
        let _ = (before, after);
        Boundary::Unknown
    }
}

/// How the pieces of a text follow from those of its two sides, each split as a text of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// They are those of the first side, and then those of the second.
    Cut,
    /// The same, but the piece that ends the first side and the piece that starts the second are one.
    Joined,
    /// Neither is promised.
    Unknown,
}

impl Boundary {
    /// What holds in all of several cases.
    pub(crate) fn common(cases: impl Iterator<Item = Self>) -> Self {
        cases.reduce(|a, b| if a == b { a } else { Self::Unknown }).unwrap_or(Self::Unknown)
    }
}

/// Runs a user's splitter, and checks its ranges.
pub(crate) fn split(custom: &dyn Split, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
    let mut pieces = Vec::new();
    custom.split(text, &mut pieces)?;
    let mut end = 0;
    for piece in pieces {
        if piece.start < end || text.get(piece.clone()).is_none() {
            return Err(Error::Range { start: piece.start, end: piece.end, len: text.len() });
        }
        end = piece.end;
        out.extend(Some(piece).filter(|piece| !piece.is_empty()));
    }
    Ok(())
}
