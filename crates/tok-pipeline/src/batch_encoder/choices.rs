//! From options as a user gives them to [`BatchOptions`].

use tok_batch::{Overflow, PairStrategy, Side, Truncation, Width};

use super::BatchOptions;
use crate::{ChoiceError, Tokenizer};

/// What becomes of an input that is over the maximum length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LongInputs {
    /// It is cut, or with a stride it goes on in further rows.
    #[default]
    Cut,
    /// It is an error.
    Refuse,
    /// It stays whole, so that the tokenizer's maximum length has no effect.
    Keep,
}

/// How a user wants a batch to be shaped, in a command line or a call. What is left unset is the tokenizer's own.
///
/// Each front end fills this in, so that the same options mean the same in all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choices {
    /// The most tokens in a row, special tokens included.
    pub max_length: Option<usize>,
    /// What becomes of a longer input.
    pub long_inputs: LongInputs,
    /// The end that loses tokens.
    pub truncate_side: Option<Side>,
    /// Which sequence of a pair loses them.
    pub pair_strategy: PairStrategy,
    /// Makes more rows of a longer input, each of which repeats this many tokens of the one before.
    pub stride: Option<usize>,
    /// The id of padded cells.
    pub pad_id: Option<u32>,
    /// Where the padding goes.
    pub pad_side: Option<Side>,
    /// Rounds each window's width up to a multiple of this.
    pub pad_to_multiple: Option<usize>,
    /// Gives every window this width.
    pub pad_to: Option<usize>,
}

impl Choices {
    /// The options for a [`BatchEncoder`](super::BatchEncoder) of this tokenizer.
    ///
    /// # Errors
    ///
    /// If two options exclude each other, or there is a stride and no maximum length.
    pub fn options(&self, tokenizer: &Tokenizer) -> Result<BatchOptions, ChoiceError> {
        Ok(BatchOptions {
            width: self.width()?,
            truncation: Some(self.truncation(tokenizer)?),
            pad_id: self.pad_id,
            side: self.pad_side,
            ..BatchOptions::new()
        })
    }

    fn width(&self) -> Result<Width, ChoiceError> {
        match (self.pad_to, self.pad_to_multiple) {
            (Some(_), Some(_)) => Err(ChoiceError::Conflict("pad_to", "pad_to_multiple")),
            (Some(width), None) => Ok(Width::Fixed(width)),
            (None, Some(multiple)) => Ok(Width::MultipleOf(multiple)),
            (None, None) => Ok(Width::Longest),
        }
    }

    fn truncation(&self, tokenizer: &Tokenizer) -> Result<Truncation, ChoiceError> {
        let unlimited = Truncation::new(usize::MAX);
        let useless = |option| ChoiceError::Invalid(option, "has no use when nothing is cut".into());
        let overflow = match (self.long_inputs, self.stride) {
            (LongInputs::Cut, None) => Overflow::Cut,
            (LongInputs::Cut, Some(stride)) => Overflow::Windows { stride },
            (_, Some(_)) => return Err(useless("stride")),
            (LongInputs::Refuse, None) => Overflow::Refuse,
            (LongInputs::Keep, None) if self.max_length.is_some() => return Err(useless("max_length")),
            (LongInputs::Keep, None) => return Ok(unlimited),
        };
        let metadata = &tokenizer.spec().metadata;
        let truncation = match metadata.truncation(self.max_length) {
            Some(truncation) => truncation,
            None if self.stride.is_some() => return Err(ChoiceError::Needs("stride", "max_length")),
            None => unlimited,
        };
        let side = self.truncate_side.unwrap_or(metadata.truncate_side);
        Ok(truncation.side(side).strategy(self.pair_strategy).overflow(overflow))
    }
}
