//! Putting special tokens around a sequence or a pair, within a maximum length.

use std::ops::Range;

use crate::error::require;
use crate::{Error, Overflow, Rows, Truncation};

/// One part of a [`Template`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are the token's id and the type id that the part gets")]
pub enum Part {
    /// A special token.
    Special { id: u32, type_id: u32 },
    /// The first sequence.
    First { type_id: u32 },
    /// The second sequence of a pair.
    Second { type_id: u32 },
}

/// Where the special tokens go, for a single sequence and for a pair.
///
/// ```
/// use tok_batch::{Overflow, Rows, Template, Truncation};
///
/// let truncation = Truncation::new(5).overflow(Overflow::Windows { stride: 1 });
/// let mut rows = Rows::new();
/// Template::bert(101, 102).apply(&[1, 2, 3, 4, 5], None, Some(&truncation), &mut rows)?;
/// assert_eq!(rows.ids(0), [101, 1, 2, 3, 102]);
/// assert_eq!(rows.ids(1), [101, 3, 4, 5, 102]);
/// # Ok::<(), tok_batch::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template {
    single: Vec<Part>,
    pair: Vec<Part>,
}

const A: Part = Part::First { type_id: 0 };
const B: Part = Part::Second { type_id: 0 };

fn special(id: u32) -> Part {
    Part::Special { id, type_id: 0 }
}

impl Template {
    /// Any layout in which `single` has the first sequence once and `pair` has each sequence once.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] for any other layout.
    pub fn new(single: Vec<Part>, pair: Vec<Part>) -> Result<Self, Error> {
        let uses = |parts: &[Part]| {
            let first = parts.iter().filter(|part| matches!(part, Part::First { .. })).count();
            let second = parts.iter().filter(|part| matches!(part, Part::Second { .. })).count();
            (first, second)
        };
        let expected = "special tokens around one use of each sequence";
        require(uses(&single) == (1, 0), "the single template", format_args!("{single:?}"), expected)?;
        require(uses(&pair) == (1, 1), "the pair template", format_args!("{pair:?}"), expected)?;
        Ok(Self { single, pair })
    }

    /// No special tokens. The second sequence has type id 1.
    pub fn none() -> Self {
        Self { single: vec![A], pair: vec![A, Part::Second { type_id: 1 }] }
    }

    /// `[CLS] A [SEP]` and `[CLS] A [SEP] B [SEP]`, with type id 1 from `B` on.
    pub fn bert(cls: u32, sep: u32) -> Self {
        let single = vec![special(cls), A, special(sep)];
        let second = [Part::Second { type_id: 1 }, Part::Special { id: sep, type_id: 1 }];
        Self { pair: [&single[..], &second].concat(), single }
    }

    /// `<s> A </s>` and `<s> A </s> </s> B </s>`.
    pub fn roberta(bos: u32, eos: u32) -> Self {
        let (bos, eos) = (special(bos), special(eos));
        Self { single: vec![bos, A, eos], pair: vec![bos, A, eos, eos, B, eos] }
    }

    /// `A </s>` and `A </s> B </s>`.
    pub fn t5(eos: u32) -> Self {
        Self { single: vec![A, special(eos)], pair: vec![A, special(eos), B, special(eos)] }
    }

    /// The layout for a pair, or for a single sequence.
    pub fn parts(&self, pair: bool) -> &[Part] {
        if pair { &self.pair } else { &self.single }
    }

    /// For sequences of these lengths, which tokens of the first and of the second each row holds.
    ///
    /// # Errors
    ///
    /// As for [`Truncation::windows`].
    pub fn windows(
        &self,
        first: usize,
        second: Option<usize>,
        truncation: Option<&Truncation>,
    ) -> Result<impl Iterator<Item = [Range<usize>; 2]> + use<>, Error> {
        let special = self.parts(second.is_some()).len() - 1 - usize::from(second.is_some());
        let truncation = truncation.copied().unwrap_or(Truncation::new(usize::MAX));
        truncation.windows([first, second.unwrap_or(0)], special)
    }

    /// Adds one input to `rows`: one row, or several with [`Overflow::Windows`].
    ///
    /// # Errors
    ///
    /// As for [`windows`](Self::windows). `rows` is then as it was.
    pub fn apply(
        &self,
        first: &[u32],
        second: Option<&[u32]>,
        truncation: Option<&Truncation>,
        rows: &mut Rows,
    ) -> Result<(), Error> {
        let windows = self.windows(first.len(), second.map(<[u32]>::len), truncation)?;
        let (parts, second) = (self.parts(second.is_some()), second.unwrap_or_default());
        let keeps_all = truncation.is_some_and(|it| matches!(it.overflow, Overflow::Windows { .. }));
        for [of_first, of_second] in windows {
            for part in parts {
                match *part {
                    Part::Special { id, type_id } => rows.extend_row(&[id], type_id),
                    Part::First { type_id } => rows.extend_row(&first[of_first.clone()], type_id),
                    Part::Second { type_id } => rows.extend_row(&second[of_second.clone()], type_id),
                }
            }
            let left_out = first.len() + second.len() - of_first.len() - of_second.len();
            rows.end_row(if keeps_all { 0 } else { left_out });
        }
        rows.end_input();
        Ok(())
    }
}
