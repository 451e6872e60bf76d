//! Deciding which parts of a sequence, or of a pair, fit in a maximum length.

use std::ops::Range;

use crate::{Error, Side};

/// Which sequence of a pair gives up tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PairStrategy {
    /// The longer one, until they are equally long, and then both.
    #[default]
    LongestFirst,
    /// Only the first.
    OnlyFirst,
    /// Only the second, as for a question and its context.
    OnlySecond,
}

/// What happens to an input that is too long.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overflow {
    /// The excess is dropped and counted.
    #[default]
    Cut,
    /// The call fails with [`Error::TooLong`].
    Refuse,
    /// The excess goes into further rows.
    Windows {
        /// How many tokens each window repeats from the one before.
        stride: usize,
    },
}

/// A maximum length, and how to meet it.
///
/// ```
/// use tok_batch::{Rows, Side, Template, Truncation};
///
/// let mut rows = Rows::new();
/// Template::bert(101, 102).apply(&[1, 2, 3], None, Some(&Truncation::new(4).side(Side::Left)), &mut rows)?;
/// assert_eq!((rows.ids(0), rows.dropped(0)), (&[101, 2, 3, 102][..], 1));
/// # Ok::<(), tok_batch::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Truncation {
    max_length: usize,
    side: Side,
    strategy: PairStrategy,
    pub(crate) overflow: Overflow,
}

impl Truncation {
    /// Cuts rows on the right to `max_length` tokens, the template's special tokens included.
    pub fn new(max_length: usize) -> Self {
        Self { max_length, side: Side::Right, strategy: PairStrategy::LongestFirst, overflow: Overflow::Cut }
    }

    /// The end that loses tokens.
    pub fn side(self, side: Side) -> Self {
        Self { side, ..self }
    }

    /// Which sequence of a pair loses tokens.
    pub fn strategy(self, strategy: PairStrategy) -> Self {
        Self { strategy, ..self }
    }

    /// What happens to the excess.
    pub fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    /// Which tokens of two sequences each row holds, beside `special` special tokens. A single sequence has a second
    /// of length 0. There is one row, or several with [`Overflow::Windows`].
    ///
    /// # Errors
    ///
    /// If the input can't be made to fit: the maximum length is less than the special tokens, the stride fills a
    /// window, truncation is refused, or the sequence that may be cut is too short.
    pub fn windows(
        self,
        lengths: [usize; 2],
        special: usize,
    ) -> Result<impl Iterator<Item = [Range<usize>; 2]> + use<>, Error> {
        let keep = self.keep(lengths, special)?;
        // Every window of one sequence meets every window of the other, in tokenizers' order.
        let [firsts, seconds] = [0, 1].map(|which| self.window_count(lengths[which], keep[which]));
        let later = (1..firsts).flat_map(move |i| (0..seconds).map(move |j| [i, j]));
        let indices = std::iter::once([0, 0]).chain(later).chain((1..seconds).map(|j| [0, j]));
        Ok(indices.map(move |index| [0, 1].map(|it| self.window(lengths[it], keep[it], index[it]))))
    }

    /// How many tokens of each sequence fit in one row beside `special` special tokens.
    fn keep(&self, lengths: [usize; 2], special: usize) -> Result<[usize; 2], Error> {
        let (max_length, [first, second]) = (self.max_length, lengths);
        let room = max_length.checked_sub(special).ok_or_else(|| {
            Error::InvalidOption(format!(
                "the maximum length of {max_length} is less than the template's {special} special tokens"
            ))
        })?;
        // Options that can't work fail on the first input, rather than on the first long one.
        self.check_stride(room)?;
        let excess = (first + second).saturating_sub(room);
        if excess == 0 {
            return Ok(lengths);
        }
        if self.overflow == Overflow::Refuse {
            let length = first + second + special;
            return Err(Error::TooLong(format!(
                "the input has {length} tokens, more than the maximum length of {max_length}"
            )));
        }
        let cut = |which: &str, length: usize| {
            if length > excess {
                Ok(length - excess)
            } else {
                Err(Error::TooLong(format!(
                    "{excess} tokens must go, but only the {which} sequence may be cut and it has {length}"
                )))
            }
        };
        let keep = match self.strategy {
            PairStrategy::OnlyFirst => [cut("first", first)?, second],
            PairStrategy::OnlySecond => [first, cut("second", second)?],
            PairStrategy::LongestFirst => {
                // An odd token goes to the longer sequence, or to the second on a tie.
                let shorter = first.min(second).min(room / 2);
                if first > second { [room - shorter, shorter] } else { [shorter, room - shorter] }
            }
        };
        for (kept, length) in keep.into_iter().zip(lengths) {
            if kept < length {
                self.check_stride(kept)?;
            }
        }
        Ok(keep)
    }

    fn check_stride(&self, room: usize) -> Result<(), Error> {
        match self.overflow {
            Overflow::Windows { stride } if stride >= room => Err(Error::InvalidOption(format!(
                "a stride of {stride} must be less than the {room} tokens of a sequence that fit in a window: \
                 lower the stride or raise the maximum length"
            ))),
            _ => Ok(()),
        }
    }

    /// How many windows of `keep` tokens a sequence yields.
    fn window_count(&self, length: usize, keep: usize) -> usize {
        match self.overflow {
            Overflow::Windows { stride } if keep < length => 1 + (length - keep).div_ceil(keep - stride),
            _ => 1,
        }
    }

    /// The tokens of one window. With 10 tokens, 4 kept and a stride of 1: 0..4, 3..7 and 6..10.
    fn window(&self, length: usize, keep: usize, index: usize) -> Range<usize> {
        let start = match self.overflow {
            Overflow::Windows { stride } if index > 0 => index * (keep - stride),
            _ => 0,
        };
        let end = length.min(start + keep);
        match self.side {
            Side::Right => start..end,
            Side::Left => length - end..length - start,
        }
    }
}
