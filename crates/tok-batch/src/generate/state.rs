//! The tensors that a running batch carries from step to step, all moved together.

use super::{BatchTensor, Tensor};
use crate::Error;
use crate::error::require_shape;

/// Everything that a batch remembers. All tensors have the same rows, and the same columns if they
/// have a sequence axis.
#[derive(Debug, Clone)]
pub(super) struct SearchState<T> {
    /// `[batch, seq]`: the ids that the model has seen.
    pub ids: Tensor<u32>,
    /// `[batch, seq]`: 1 for a token and 0 for padding.
    pub mask: Tensor<u8>,
    /// The model's keys and values, usually `[batch, heads, seq, features]`.
    pub cache: Vec<T>,
    /// `[batch, seq, hidden_size]`: past hidden states at unit length. Only contrastive rows hold any.
    pub hidden: Tensor,
    /// `[batch, vocab_size]`: the last logits. Only contrastive rows hold any.
    pub logits: Tensor,
}

/// Calls a function on each tensor of a state, or on each pair of tensors of two states.
macro_rules! each {
    ($state:expr, $function:ident, $argument:expr) => {{
        $function(&mut $state.ids, $argument);
        $function(&mut $state.mask, $argument);
        $function(&mut $state.hidden, $argument);
        $function(&mut $state.logits, $argument);
        $state.cache.iter_mut().for_each(|tensor| $function(tensor, $argument));
    }};
    ($state:expr, $other:expr => $function:path) => {{
        $function(&mut $state.ids, $other.ids);
        $function(&mut $state.mask, $other.mask);
        $function(&mut $state.hidden, $other.hidden);
        $function(&mut $state.logits, $other.logits);
        $state.cache.iter_mut().zip($other.cache).for_each(|(ours, theirs)| $function(ours, theirs));
    }};
}

impl<T: BatchTensor> SearchState<T> {
    /// These rows of ids, padded on the left, as the model has yet to see them.
    pub(super) fn of_ids(rows: &[&[u32]]) -> Self {
        let shape = [rows.len(), rows.iter().map(|row| row.len()).max().unwrap_or(0)];
        let (mut ids, mut mask) = (Tensor::padding(&shape, Some(1)), Tensor::padding(&shape, Some(1)));
        for (row, tokens) in rows.iter().enumerate() {
            for (column, &id) in (shape[1] - tokens.len()..).zip(*tokens) {
                ids.set_cell(row, column, &[id]);
                mask.set_cell(row, column, &[1]);
            }
        }
        let hidden = Tensor::padding(&[shape[0], shape[1], 0], Some(1));
        Self { ids, mask, cache: Vec::new(), hidden, logits: Tensor::padding(&[shape[0], 0], None) }
    }

    pub(super) fn gather(&self, rows: &[usize]) -> Self {
        Self {
            ids: self.ids.gather(rows),
            mask: self.mask.gather(rows),
            cache: self.cache.iter().map(|tensor| tensor.gather(rows)).collect(),
            hidden: self.hidden.gather(rows),
            logits: self.logits.gather(rows),
        }
    }

    pub(super) fn append_rows(&mut self, other: Self) {
        each!(self, other => BatchTensor::append_rows);
    }

    pub(super) fn append_columns(&mut self, other: Self) {
        fn append<T: BatchTensor>(tensor: &mut T, new: T) {
            if tensor.seq_axis().is_some() { tensor.append_columns(new) } else { *tensor = new }
        }
        each!(self, other => append);
    }

    pub(super) fn pad_left(&mut self, columns: usize) {
        fn pad(tensor: &mut impl BatchTensor, columns: usize) {
            if columns > 0 && tensor.seq_axis().is_some() {
                tensor.pad_left(columns);
            }
        }
        each!(self, pad, columns);
    }

    pub(super) fn trim_left(&mut self, columns: usize) {
        fn trim(tensor: &mut impl BatchTensor, columns: usize) {
            if columns > 0 && tensor.seq_axis().is_some() {
                tensor.trim_left(columns);
            }
        }
        each!(self, trim, columns);
    }
}

/// Checks that each tensor of `found` is like that of `model`, but with these rows and columns.
pub(super) fn check_like<T: BatchTensor>(
    found: &[T],
    model: &[T],
    rows: usize,
    columns: usize,
) -> Result<(), Error> {
    require_shape("the list of cache tensors", &[found.len()], &[model.len()])?;
    for (found, model) in found.iter().zip(model) {
        let (ours, theirs) = (found.seq_axis(), model.seq_axis());
        require_shape("a cache tensor's sequence axis", ours.as_slice(), theirs.as_slice())?;
        let mut expected = model.shape();
        for (axis, size) in [(Some(0), rows), (theirs, columns)] {
            if let Some(axis) = axis {
                expected.resize(expected.len().max(axis + 1), 0);
                expected[axis] = size;
            }
        }
        require_shape("a cache tensor", &found.shape(), &expected)?;
    }
    Ok(())
}
