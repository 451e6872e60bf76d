//! Causal attention over the cache and the new tokens. Each row is computed alone, from its real tokens.

use rayon::prelude::*;
use rten_gemm::GemmInputB;
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::Softmax;
use tok_batch::generate::Tensor;

use crate::heads::Heads;
use crate::layers::product;
use crate::tokens::Tokens;

impl Heads {
    pub fn keys_start(self) -> usize {
        self.query * self.size
    }

    pub fn values_start(self) -> usize {
        (self.query + self.key_value) * self.size
    }

    pub fn width(self) -> usize {
        (self.query + 2 * self.key_value) * self.size
    }

    /// Where, among one token's keys or values, the head that serves a query head starts.
    fn serving(self, query_head: usize) -> usize {
        query_head / (self.query / self.key_value) * self.size
    }

    fn keys(self, qkv: &[f32]) -> impl Iterator<Item = &[f32]> {
        qkv.chunks(self.width()).map(move |token| &token[self.keys_start()..self.values_start()])
    }

    fn values(self, qkv: &[f32]) -> impl Iterator<Item = &[f32]> {
        qkv.chunks(self.width()).map(move |token| &token[self.values_start()..])
    }

    /// Attends for the next layer, and adds that layer's new keys and values to `cache`.
    pub fn attend(self, tokens: &Tokens, qkv: &[f32], scale: f32, cache: &mut Vec<Tensor>) -> Vec<f32> {
        let past = cache.len();
        let attend_row = |row: usize| {
            let qkv = &qkv[tokens.rows[row].start * self.width()..tokens.rows[row].end * self.width()];
            let keys: Vec<_> = tokens.past(row, past).chain(self.keys(qkv)).collect();
            let values: Vec<_> = tokens.past(row, past + 1).chain(self.values(qkv)).collect();
            match (tokens.input.past_columns, tokens.input.columns) {
                (1.., 1) => self.attend_token(qkv, &keys, &values, scale),
                _ => self.attend_prompt(qkv, &keys.concat(), &values.concat(), scale),
            }
        };
        let rows: Vec<Vec<f32>> = (0..tokens.rows.len()).into_par_iter().map(attend_row).collect();

        let shape = [tokens.input.rows, self.key_value, tokens.input.columns, self.size];
        for cells in [tokens.spread(self.keys(qkv)), tokens.spread(self.values(qkv))] {
            cache.push(Tensor::from_cells(&shape, Some(2), cells).expect("there is one cell for each id"));
        }
        rows.concat()
    }

    /// One token against scattered keys and values. Each is read once, from start to end, for all heads.
    fn attend_token(self, query: &[f32], keys: &[&[f32]], values: &[&[f32]], scale: f32) -> Vec<f32> {
        let starts: Vec<usize> = (0..self.query).map(|head| self.serving(head)).collect();
        let mut weights = vec![0.0; self.query * keys.len()];
        for (at, key) in keys.iter().enumerate() {
            for (head, (query, &start)) in query.chunks(self.size).zip(&starts).enumerate() {
                weights[head * keys.len() + at] = scale * dot(query, &key[start..][..self.size]);
            }
        }
        for head in weights.chunks_mut(keys.len()) {
            Softmax::new_mut(head).dispatch();
        }
        let mut out = vec![0.0; self.keys_start()];
        for (at, value) in values.iter().enumerate().take(keys.len()) {
            for (head, (out, &start)) in out.chunks_mut(self.size).zip(&starts).enumerate() {
                let weight = weights[head * keys.len() + at];
                out.iter_mut().zip(&value[start..]).for_each(|(out, value)| *out += weight * value);
            }
        }
        out
    }

    /// A prompt or a slice of one by matrix products, a block of queries at a time to bound the memory. `keys` and
    /// `values` include the past. Each token's result is the same to the bit however the prompt is sliced.
    fn attend_prompt(self, qkv: &[f32], keys: &[f32], values: &[f32], scale: f32) -> Vec<f32> {
        let (new, shared) = (qkv.len() / self.width(), self.key_value * self.size);
        // A product with a single row runs on another kernel, which rounds otherwise.
        let block = (96..).find(|block| new <= *block || new % block != 1).unwrap_or(new);
        let head_of = |all, tokens: usize, width: usize| {
            Matrix::from_slice_with_strides([tokens, self.size], all, [width, 1])
                .expect("a head lies within each token")
        };
        let mut out = vec![0.0; new * self.keys_start()];
        for (done, out) in (0..).step_by(block).zip(out.chunks_mut(block * self.keys_start())) {
            let (first, count) = (keys.len() / shared - new + done, out.len() / self.keys_start());
            let attend_head = |head: usize| {
                let queries = head_of(&qkv[done * self.width() + head * self.size..], count, self.width());
                let [keys, values] =
                    [keys, values].map(|all| head_of(&all[self.serving(head)..], first + count, shared));
                let mut weights = product(queries, GemmInputB::Unpacked(keys.transposed()), None);
                for (token, weights) in (first..).zip(weights.chunks_mut(first + count)) {
                    let (visible, future) = weights.split_at_mut(token + 1);
                    visible.iter_mut().for_each(|weight| *weight *= scale);
                    Softmax::new_mut(visible).dispatch();
                    future.fill(0.0);
                }
                product(
                    Matrix::from_data([count, first + count], &weights[..]),
                    GemmInputB::Unpacked(values),
                    None,
                )
            };
            let heads: Vec<Vec<f32>> = (0..self.query).into_par_iter().map(attend_head).collect();
            for (index, out) in out.chunks_mut(self.size).enumerate() {
                out.copy_from_slice(
                    &heads[index % self.query][index / self.query * self.size..][..self.size],
                );
            }
        }
        out
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut lanes = [0.0f32; 8];
    let whole = a.len() - a.len() % lanes.len();
    for (a, b) in a.chunks_exact(8).zip(b.chunks_exact(8)) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    (whole..a.len()).fold(lanes.iter().sum(), |sum, at| sum + a[at] * b[at])
}
