//! A small seeded model whose output depends on the mask, the positions and every cached value.
//!
//! It keeps its cache in a dense tensor type of its own, as a user's model would, and fills padded
//! cells with garbage.

use std::cell::Cell;

use tok_batch::generate::{BatchTensor, LmAdapter, LmInfo, LmInput, LmOutput, ModelError};

pub const VOCAB: usize = 12;
pub const HIDDEN: usize = 4;
pub const MAX_LENGTH: usize = 24;
/// Also the id that padded cells hold, as with GPT-2.
pub const END: u32 = 0;

thread_local! {
    /// How many values `gather` has copied.
    pub static COPIED: Cell<usize> = const { Cell::new(0) };
}

/// `[batch, 1, seq, 1]`.
pub struct Dense(Vec<Vec<u64>>);

impl BatchTensor for Dense {
    fn shape(&self) -> Vec<usize> {
        vec![self.0.len(), 1, self.0[0].len(), 1]
    }

    fn seq_axis(&self) -> Option<usize> {
        Some(2)
    }

    fn gather(&self, rows: &[usize]) -> Self {
        COPIED.set(COPIED.get() + rows.len() * self.0[0].len());
        Self(rows.iter().map(|&row| self.0[row].clone()).collect())
    }

    fn append_rows(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn append_columns(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(row, more)| row.extend(more));
    }

    fn pad_left(&mut self, columns: usize) {
        self.0.iter_mut().for_each(|row| drop(row.splice(..0, vec![0; columns])));
    }

    fn trim_left(&mut self, columns: usize) {
        self.0.iter_mut().for_each(|row| drop(row.drain(..columns)));
    }

    fn first_columns(&self, columns: usize) -> Option<Self> {
        Some(Self(self.0.iter().map(|row| row[..columns].to_vec()).collect()))
    }
}

fn mix(a: u64, b: u64) -> u64 {
    let x = (a.rotate_left(23) ^ b).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x ^ (x >> 29)
}

/// Numbers from -2 to 2 that follow from `seed`.
fn vector(seed: u64, size: usize) -> Vec<f32> {
    (0..size as u64).map(|index| (mix(mix(seed, index), 0) >> 40) as f32 / (1 << 22) as f32 - 2.0).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Toy {
    pub seed: u64,
    pub pass_cost: usize,
    /// A pass fails if it holds this id at this position.
    pub fails_on: Option<(u32, u32)>,
    /// A row's logits are NaN if its last token is this id at this position.
    pub nan_on: Option<(u32, u32)>,
}

impl Toy {
    /// Runs one sequence from scratch, with no padding and no cache.
    pub fn run(mut self, ids: &[u32]) -> LmOutput<Dense> {
        let (positions, mask): (Vec<u32>, _) = ((0..ids.len() as u32).collect(), vec![1; ids.len()]);
        let mut input = LmInput::default();
        (input.rows, input.columns, input.ids, input.positions, input.mask) =
            (1, ids.len(), ids, &positions, &mask);
        (input.want_last_hidden, input.want_embeddings) = (true, true);
        self.forward(&input).unwrap()
    }
}

impl LmAdapter for Toy {
    type Tensor = Dense;

    fn info(&self) -> LmInfo {
        let mut info = LmInfo::new(VOCAB, HIDDEN, MAX_LENGTH);
        (info.end_tokens, info.pass_cost) = (vec![END], self.pass_cost);
        info
    }

    fn forward(&mut self, input: &LmInput<'_, Dense>) -> Result<LmOutput<Dense>, ModelError> {
        let mut output = LmOutput::new(Vec::new(), (0..3).map(|_| Dense(Vec::new())).collect());
        for (row, mask) in input.mask.chunks(input.past_columns + input.columns).enumerate() {
            let cells = row * input.columns..(row + 1) * input.columns;
            let tokens: Vec<(u32, u32)> =
                cells.map(|cell| (input.ids[cell], input.positions[cell])).collect();
            if self.fails_on.is_some_and(|token| tokens.contains(&token)) {
                return Err("out of memory".into());
            }
            let mut x: Vec<u64> =
                tokens.iter().map(|&(id, at)| mix(mix(self.seed, id.into()), at.into())).collect();
            if input.want_embeddings {
                output.embeddings.extend(x.iter().flat_map(|&x| vector(x, HIDDEN)));
            }
            for (layer, cache) in output.cache.iter_mut().enumerate() {
                let past = input.past.get(layer).map_or(&[][..], |past| &past.0[input.past_rows[row]]);
                let keys = [past, &x].concat();
                assert_eq!(keys.len(), mask.len());
                cache.0.push(x.clone());
                for (column, x) in (input.past_columns..).zip(&mut x) {
                    *x = (0..=column).filter(|&at| mask[at] == 1).fold(*x, |x, at| mix(x, keys[at]));
                }
            }
            if input.want_last_hidden {
                output.last_hidden.extend(x.iter().flat_map(|&x| vector(x, HIDDEN)));
            }
            output.logits.extend(vector(!x[input.columns - 1], VOCAB));
            if self.nan_on == tokens.last().copied() {
                output.logits[row * VOCAB + 3] = f32::NAN;
            }
        }
        Ok(output)
    }
}
