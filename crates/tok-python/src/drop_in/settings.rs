//! Truncation and padding, as tokenizers describes and applies them.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Truncation {
    max_length: usize,
    stride: usize,
    strategy: PyBackedStr,
    direction: PyBackedStr,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Padding {
    length: Option<usize>,
    pad_to_multiple_of: Option<usize>,
    pub pad_id: u32,
    pub pad_type_id: u32,
    pub pad_token: String,
    direction: PyBackedStr,
}

impl Padding {
    pub fn width(&self, longest: usize) -> Option<usize> {
        let multiple = self.pad_to_multiple_of.unwrap_or(1).max(1);
        self.length.unwrap_or(longest).checked_next_multiple_of(multiple)
    }

    pub fn is_left(&self) -> bool {
        self.direction == "left"
    }
}

/// The windows that a sequence is cut into. The first is what truncation keeps.
#[derive(Clone, Copy)]
pub struct Windows {
    len: usize,
    size: usize,
    step: usize,
    from_end: bool,
}

impl Windows {
    pub fn whole(len: usize) -> Self {
        Self { len, size: len, step: 1, from_end: false }
    }

    pub fn count(&self) -> usize {
        (self.len - self.size).div_ceil(self.step) + 1
    }

    pub fn get(&self, index: usize) -> Range<usize> {
        let (start, end) = (index * self.step, self.len.min(index * self.step + self.size));
        if self.from_end { self.len - end..self.len - start } else { start..end }
    }
}

impl Truncation {
    /// The windows of two sequences beside `added` special tokens. `None` is where tokenizers fails, or leaves nothing
    /// of a sequence.
    pub fn cut(&self, first: usize, second: usize, added: usize) -> Option<[Windows; 2]> {
        let room = self.max_length.checked_sub(added)?;
        let sizes = match &*self.strategy {
            _ if first + second <= room => [first, second],
            "only_first" => [room.checked_sub(second)?, second],
            "only_second" => [first, room.checked_sub(first)?],
            "longest_first" => {
                let shorter = first.min(second).min(room / 2);
                if first > second { [room - shorter, shorter] } else { [shorter, room - shorter] }
            }
            _ => return None,
        };
        let windows = |len: usize, size: usize| {
            if len <= size {
                return Some(Windows::whole(len));
            }
            let step = size.checked_sub(self.stride).filter(|&step| step > 0)?;
            Some(Windows { len, size, step, from_end: self.direction == "left" })
        };
        Some([windows(first, sizes[0])?, windows(second, sizes[1])?])
    }
}
