//! The rows of a column of strings, in any of Arrow's layouts.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, BinaryViewArray, LargeBinaryArray};
use arrow_schema::DataType;
use pyo3::prelude::*;

use crate::error::invalid;

/// A column of nothing but nulls has no other type.
pub fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_text(values),
        other => matches!(other, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View | DataType::Null),
    }
}

/// It holds bytes, since no library promises to have checked them.
enum Chunk {
    Small(BinaryArray),
    Large(LargeBinaryArray),
    View(BinaryViewArray),
    /// The array, each row's index among the values, and those.
    Dictionary(ArrayRef, Vec<usize>, Box<Chunk>),
    Nulls,
}

impl Chunk {
    fn new(array: &ArrayRef) -> Self {
        match array.data_type() {
            DataType::Utf8 => Self::Small(array.as_string().clone().into()),
            DataType::LargeUtf8 => Self::Large(array.as_string().clone().into()),
            DataType::Utf8View => Self::View(array.as_string_view().clone().to_binary_view()),
            _ => match array.as_any_dictionary_opt().filter(|it| !it.values().is_empty()) {
                Some(it) => {
                    Self::Dictionary(array.clone(), it.normalized_keys(), Self::new(it.values()).into())
                }
                None => Self::Nulls,
            },
        }
    }

    #[inline]
    fn get(&self, row: usize) -> Option<&[u8]> {
        match self {
            Self::Small(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Large(array) => array.is_valid(row).then(|| array.value(row)),
            Self::View(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Dictionary(array, keys, values) => values.get(keys[row]).filter(|_| array.is_valid(row)),
            Self::Nulls => None,
        }
    }
}

pub struct Strings {
    chunks: Vec<Chunk>,
    /// The first row of each chunk.
    starts: Vec<usize>,
    /// Which rows of the chunks it has, if not all in their order.
    picks: Option<Vec<usize>>,
    pub len: usize,
}

impl Strings {
    /// The arrays must be of a type that [`is_text`].
    pub fn new(arrays: &[ArrayRef], picks: Option<Vec<usize>>) -> PyResult<Self> {
        let (mut starts, mut rows) = (Vec::new(), 0);
        for array in arrays {
            starts.push(rows);
            rows += array.len();
        }
        if let Some(row) = picks.iter().flatten().find(|&&row| row >= rows) {
            return Err(invalid(format!("the data set picks row {row} of a column that has {rows}")));
        }
        let len = picks.as_ref().map_or(rows, Vec::len);
        Ok(Self { chunks: arrays.iter().map(Chunk::new).collect(), starts, picks, len })
    }

    /// A row's bytes, or `None` for a null.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        let row = self.picks.as_ref().map_or(row, |picks| picks[row]);
        let chunk = self.starts.partition_point(|&start| start <= row) - 1;
        self.chunks[chunk].get(row - self.starts[chunk])
    }
}
