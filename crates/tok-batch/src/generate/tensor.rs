//! The few tensor operations that batching needs, and a tensor on which none of them copies values.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Error;
use crate::error::{require, require_shape};

/// A tensor whose first axis is the batch. Implement it to keep the cache in your own type, on a GPU say.
///
/// A *column* is one place on the sequence axis. The column operations are only called on tensors that
/// have that axis. Callers check shapes and indices first, so the methods may panic on a mismatch.
pub trait BatchTensor: Sized {
    /// The size of each axis, the batch first.
    fn shape(&self) -> Vec<usize>;
    /// Which axis is the sequence, if any: 2 for `[batch, heads, seq, features]`.
    fn seq_axis(&self) -> Option<usize>;
    /// A tensor of these rows, which may repeat.
    fn gather(&self, rows: &[usize]) -> Self;
    /// Adds the rows of `other` after ours.
    fn append_rows(&mut self, other: Self);
    /// Adds the columns of `other` after ours. This runs at every step, so it should work in place.
    fn append_columns(&mut self, other: Self);
    /// Adds columns of zeros on the left.
    fn pad_left(&mut self, columns: usize);
    /// Removes columns from the left.
    fn trim_left(&mut self, columns: usize);

    /// A tensor of only the first columns. Without this, an earlier prompt is reused only where a new one starts with
    /// all of it.
    fn first_columns(&self, columns: usize) -> Option<Self> {
        let _ = columns;
        None
    }
}

/// A [`BatchTensor`] in main memory.
///
/// Each *cell* (the values of one row at one column) is stored once and shared. So merging, trimming
/// and forking a beam only move pointers, and padding holds no values. A tensor without a sequence
/// axis has one cell in each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Tensor<T = f32> {
    /// The sizes of the axes other than batch and sequence.
    cell_shape: Vec<usize>,
    seq_axis: Option<usize>,
    columns: usize,
    rows: Vec<VecDeque<Option<Arc<[T]>>>>,
}

impl<T: Copy> Tensor<T> {
    /// Builds a tensor from its cells, row after row, with `None` for padding.
    ///
    /// For `[batch, heads, seq, features]`, a cell is one token's `heads × features` values.
    ///
    /// # Errors
    ///
    /// If the shape has no axes, the sequence axis is not one after the batch's, or the number or size of the cells
    /// doesn't fit the shape.
    pub fn from_cells<'a>(
        shape: &[usize],
        seq_axis: Option<usize>,
        cells: impl IntoIterator<Item = Option<&'a [T]>>,
    ) -> Result<Self, Error>
    where
        T: 'a,
    {
        require(!shape.is_empty(), "the number of axes", 0, "at least 1")?;
        if let Some(axis) = seq_axis {
            require((1..shape.len()).contains(&axis), "the sequence axis", axis, "an axis after the batch")?;
        }
        let mut tensor = Self::empty(shape, seq_axis);
        let size = tensor.cell_shape.iter().fold(1usize, |size, &axis| size.saturating_mul(axis));
        let cells: Vec<_> = cells.into_iter().collect();
        require_shape("the list of cells", &[cells.len()], &[shape[0].saturating_mul(tensor.columns)])?;
        cells.iter().flatten().try_for_each(|cell| require_shape("a cell", &[cell.len()], &[size]))?;
        let mut cells = cells.into_iter().map(|cell| cell.map(Arc::from));
        tensor.rows = (0..shape[0]).map(|_| cells.by_ref().take(tensor.columns).collect()).collect();
        Ok(tensor)
    }

    /// The values of a row at a column, or `None` for padding and out of range.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Option<&[T]> {
        self.rows.get(row)?.get(column)?.as_deref()
    }

    /// The cells of a row that aren't padding, from left to right.
    pub(super) fn cells(&self, row: usize) -> impl Iterator<Item = &[T]> {
        self.rows.get(row).into_iter().flatten().filter_map(Option::as_deref)
    }

    /// A copy in row-major order, with zeros for padding.
    pub fn to_dense(&self) -> Vec<T>
    where
        T: Default,
    {
        let (before, after) = self.cell_shape.split_at(self.seq_axis.map_or(0, |axis| axis - 1));
        let (outer, inner): (usize, usize) = (before.iter().product(), after.iter().product());
        let mut dense = Vec::new();
        for row in &self.rows {
            for part in 0..outer {
                for cell in row {
                    match cell {
                        Some(cell) => dense.extend_from_slice(&cell[part * inner..][..inner]),
                        None => dense.resize(dense.len() + inner, T::default()),
                    }
                }
            }
        }
        dense
    }

    /// A tensor of nothing but padding.
    pub(super) fn padding(shape: &[usize], seq_axis: Option<usize>) -> Self {
        let mut tensor = Self::empty(shape, seq_axis);
        tensor.rows = vec![VecDeque::from(vec![None; tensor.columns]); shape[0]];
        tensor
    }

    pub(super) fn set_cell(&mut self, row: usize, column: usize, values: &[T]) {
        self.rows[row][column] = Some(values.into());
    }

    fn empty(shape: &[usize], seq_axis: Option<usize>) -> Self {
        let mut cell_shape = shape[1..].to_vec();
        let columns = seq_axis.map_or(1, |axis| cell_shape.remove(axis - 1));
        Self { cell_shape, seq_axis, columns, rows: Vec::new() }
    }
}

impl<T> BatchTensor for Tensor<T> {
    fn shape(&self) -> Vec<usize> {
        let mut shape = [&[self.rows.len()], &self.cell_shape[..]].concat();
        if let Some(axis) = self.seq_axis {
            shape.insert(axis, self.columns);
        }
        shape
    }

    fn seq_axis(&self) -> Option<usize> {
        self.seq_axis
    }

    fn gather(&self, rows: &[usize]) -> Self {
        let rows = rows.iter().map(|&row| self.rows[row].clone()).collect();
        Self { cell_shape: self.cell_shape.clone(), rows, ..*self }
    }

    fn append_rows(&mut self, other: Self) {
        assert_eq!((self.columns, &self.cell_shape), (other.columns, &other.cell_shape));
        self.rows.extend(other.rows);
    }

    fn append_columns(&mut self, other: Self) {
        assert_eq!((self.rows.len(), &self.cell_shape), (other.rows.len(), &other.cell_shape));
        self.columns += other.columns;
        self.rows.iter_mut().zip(other.rows).for_each(|(row, more)| row.extend(more));
    }

    fn pad_left(&mut self, columns: usize) {
        self.columns += columns;
        for row in &mut self.rows {
            (0..columns).for_each(|_| row.push_front(None));
        }
    }

    fn trim_left(&mut self, columns: usize) {
        self.columns -= columns;
        for row in &mut self.rows {
            row.drain(..columns);
        }
    }

    fn first_columns(&self, columns: usize) -> Option<Self> {
        let rows = self.rows.iter().map(|row| row.range(..columns).cloned().collect()).collect();
        Some(Self { cell_shape: self.cell_shape.clone(), columns, rows, ..*self })
    }
}
