//! From tokenizers' settings for truncation and padding to tok-batch's.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use tok::batch::{self, Overflow, Side};

use crate::convert::{pair_strategy, side};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Truncation {
    max_length: usize,
    stride: usize,
    strategy: PyBackedStr,
    #[pyo3(from_py_with = direction)]
    direction: Side,
}

impl Truncation {
    /// tokenizers keeps what it cuts in further windows, even with a stride of 0.
    pub fn convert(&self) -> PyResult<batch::Truncation> {
        let truncation = batch::Truncation::new(self.max_length).strategy(pair_strategy(&self.strategy)?);
        Ok(truncation.side(self.direction).overflow(Overflow::Windows { stride: self.stride }))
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
