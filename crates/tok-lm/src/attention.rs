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
            if tokens.input.past_columns == 0 {
                return self.attend_prompt(qkv, scale);
            }
            let keys: Vec<_> = tokens.past(row, past).chain(self.keys(qkv)).collect();
            let values: Vec<_> = tokens.past(row, past + 1).chain(self.values(qkv)).collect();
            let mut out = Vec::new();
            for (token, later) in qkv.chunks(self.width()).zip((0..tokens.rows[row].len()).rev()) {
                out.extend(self.attend_token(token, &keys[..keys.len() - later], &values, scale));
            }
            out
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

    /// A whole prompt by matrix products, a block of queries at a time to bound the memory.
    fn attend_prompt(self, qkv: &[f32], scale: f32) -> Vec<f32> {
        const BLOCK: usize = 96;
        let head_of = |start: usize, tokens: usize| {
            Matrix::from_slice_with_strides([tokens, self.size], &qkv[start..], [self.width(), 1])
                .expect("a head lies within each token")
        };
        let mut out = vec![0.0; qkv.len() / self.width() * self.keys_start()];
        for (block, out) in out.chunks_mut(BLOCK * self.keys_start()).enumerate() {
            let (first, count) = (block * BLOCK, out.len() / self.keys_start());
            let attend_head = |head: usize| {
                let queries = head_of(first * self.width() + head * self.size, count);
                let keys = head_of(self.keys_start() + self.serving(head), first + count);
                let values = head_of(self.values_start() + self.serving(head), first + count);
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
