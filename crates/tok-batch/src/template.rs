//! Putting special tokens around a sequence or a pair, within a maximum length.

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

    /// Adds one input to `rows`: one row, or several with [`Overflow::Windows`].
    ///
    ///
    /// # Errors
    ///
    /// If the input can't be made to fit: the maximum length is less than the special tokens, the stride fills a
    /// window, truncation is refused, or the sequence that may be cut is too short. `rows` is then as it was.
    pub fn apply(
        &self,
        first: &[u32],
        second: Option<&[u32]>,
        truncation: Option<&Truncation>,
        rows: &mut Rows,
    ) -> Result<(), Error> {
        let (parts, sequences) = if second.is_some() { (&self.pair, 2) } else { (&self.single, 1) };
        let second = second.unwrap_or_default();
        let truncation = truncation.copied().unwrap_or(Truncation::new(usize::MAX));
        let lengths = [first.len(), second.len()];
        let keep = truncation.keep(lengths, parts.len() - sequences)?;
        let dropped = match truncation.overflow {
            Overflow::Windows { .. } => 0,
            _ => (lengths[0] - keep[0]) + (lengths[1] - keep[1]),
        };

        let mut write = |i, j| {
            for part in parts {
                match *part {
                    Part::Special { id, type_id } => rows.extend_row(&[id], type_id),
                    Part::First { type_id } => {
                        rows.extend_row(&first[truncation.window(lengths[0], keep[0], i)], type_id);
                    }
                    Part::Second { type_id } => {
                        rows.extend_row(&second[truncation.window(lengths[1], keep[1], j)], type_id);
                    }
                }
            }
            rows.end_row(dropped);
        };
        // Every window of one sequence meets every window of the other, in tokenizers' order.
        let [firsts, seconds] = [0, 1].map(|which| truncation.window_count(lengths[which], keep[which]));
        write(0, 0);
        (1..firsts).for_each(|i| (0..seconds).for_each(|j| write(i, j)));
        (1..seconds).for_each(|j| write(0, j));
        rows.end_input();
        Ok(())
    }
}
