//! From tokenizers' settings for truncation and padding to tok-batch's.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use tok::batch::{self, Overflow, PairStrategy, Side};

use crate::convert::{pair_strategy, side};

/// All that decides a call's rows, besides its texts and the tokenizer.
pub struct Settings {
    pub truncation: Option<Truncation>,
    pub padding: Option<Padding>,
    pub splits_special: bool,
    pub is_words: bool,
    pub add_special_tokens: bool,
}

/// The first three of those, as a stock tokenizer holds them.
pub type Stored = (Option<Truncation>, Option<Padding>, bool);

impl Settings {
    pub fn new(
        (truncation, padding, splits_special): Stored,
        is_words: bool,
        add_special_tokens: bool,
    ) -> Self {
        Self { truncation, padding, splits_special, is_words, add_special_tokens }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Truncation {
    pub max_length: usize,
    stride: usize,
    #[pyo3(from_py_with = strategy)]
    strategy: PairStrategy,
    #[pyo3(from_py_with = direction)]
    pub direction: Side,
}

impl Truncation {
    /// tokenizers keeps what it cuts in further windows, even with a stride of 0.
    pub fn convert(&self) -> batch::Truncation {
        let truncation = batch::Truncation::new(self.max_length).strategy(self.strategy);
        truncation.side(self.direction).overflow(Overflow::Windows { stride: self.stride })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Padding {
    length: Option<usize>,
    pad_to_multiple_of: Option<usize>,
    pub pad_id: u32,
    pub pad_type_id: u32,
    pub pad_token: String,
    #[pyo3(from_py_with = direction)]
    pub direction: Side,
}

impl Padding {
    /// This isn't a [`batch::Width`], since tokenizers allows a width of 0, and rows that are longer than the width.
    pub fn width(&self, longest: usize) -> Option<usize> {
        let multiple = self.pad_to_multiple_of.unwrap_or(1).max(1);
        self.length.unwrap_or(longest).checked_next_multiple_of(multiple)
    }
}

fn direction(given: &Bound<'_, PyAny>) -> PyResult<Side> {
    side("direction", &given.extract::<PyBackedStr>()?)
}

fn strategy(given: &Bound<'_, PyAny>) -> PyResult<PairStrategy> {
    pair_strategy(&given.extract::<PyBackedStr>()?)
}
