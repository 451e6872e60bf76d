//! The real tokens of a padded input, end to end. Padding is never computed, so it costs nothing and
//! no softmax ever runs over a fully masked row.

use std::ops::Range;

use tok_batch::generate::{BatchTensor, LmInfo, LmInput, Tensor};

use crate::Error;
use crate::heads::Heads;

pub struct Tokens<'a> {
    pub input: &'a LmInput<'a, Tensor>,
    /// Each token's index in the input's `[rows, columns]`.
    cells: Vec<usize>,
    /// Each row's tokens. None is empty.
    pub rows: Vec<Range<usize>>,
}

fn require(valid: bool, reason: &str) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Input(reason.into())) }
}

impl<'a> Tokens<'a> {
    /// Checks all of the input, so that the pass itself can't fail.
    pub fn new(
        input: &'a LmInput<'a, Tensor>,
        info: &LmInfo,
        heads: Heads,
        layers: usize,
    ) -> Result<Self, Error> {
        let LmInput { rows, columns, past_columns, ids, positions, mask, past, past_rows, .. } = *input;
        let width = past_columns.saturating_add(columns);
        require(rows > 0 && columns > 0, "there are no rows or no columns")?;
        let cells = rows.saturating_mul(columns);
        require(ids.len() == cells && positions.len() == cells, "ids and positions must be [rows, columns]")?;
        require(mask.len() == rows.saturating_mul(width), "the mask must be [rows, past_columns + columns]")?;
        if past_columns > 0 {
            require(past.len() == 2 * layers && past_rows.len() == rows, "the past is incomplete")?;
            let fits = |tensor: &Tensor| {
                let shape = tensor.shape();
                tensor.seq_axis() == Some(2)
                    && shape[1..] == [heads.key_value, past_columns, heads.size]
                    && past_rows.iter().all(|&row| row < shape[0])
            };
            require(past.iter().all(fits), "the past has the wrong shape")?;
        }

        let mut tokens = Self { input, cells: Vec::new(), rows: Vec::new() };
        for (row, mask) in mask.chunks(width).enumerate() {
            require(mask[width - 1] != 0, "a row ends in padding: pad on the left")?;
            let start = tokens.cells.len();
            let real = (0..columns).filter(|column| mask[past_columns + column] != 0);
            tokens.cells.extend(real.map(|column| row * columns + column));
            tokens.rows.push(start..tokens.cells.len());
        }
        require(tokens.ids().all(|id| id < info.vocab_size), "an id is outside the vocabulary")?;
        require(tokens.positions().all(|at| at < info.max_length), "a position is past the model's maximum")?;
        Ok(tokens)
    }

    pub fn ids(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().map(|&cell| self.input.ids[cell] as usize)
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().map(|&cell| self.input.positions[cell] as usize)
    }

    /// The cached vectors that a row may attend to, from one tensor of the past.
    pub fn past(&self, row: usize, tensor: usize) -> impl Iterator<Item = &'a [f32]> {
        let input = self.input;
        let mask = &input.mask[row * (input.past_columns + input.columns)..][..input.past_columns];
        let visible = mask.iter().enumerate().filter(|&(_, &on)| on != 0);
        visible.filter_map(move |(column, _)| input.past[tensor].cell(input.past_rows[row], column))
    }

    /// Puts one vector for each token back in its cell of `[rows, columns]`.
    pub fn spread<'v>(&self, vectors: impl Iterator<Item = &'v [f32]>) -> Vec<Option<&'v [f32]>> {
        let mut cells = vec![None; self.input.ids.len()];
        self.cells.iter().zip(vectors).for_each(|(&cell, vector)| cells[cell] = Some(vector));
        cells
    }

    /// `[tokens, size]` as `[rows, columns, size]`, with zeros for padding.
    pub fn padded(&self, x: &[f32], size: usize) -> Vec<f32> {
        let zeros = vec![0.0; size];
        self.spread(x.chunks(size)).into_iter().flat_map(|cell| cell.unwrap_or(&zeros)).copied().collect()
    }
}

/// These rows of a `[_, size]` table, end to end.
pub fn select(table: &[f32], size: usize, rows: impl Iterator<Item = usize>) -> Vec<f32> {
    rows.flat_map(|row| &table[row * size..][..size]).copied().collect()
}
