//! The pieces that both architectures are made of. Activations are row-major `[tokens, features]`.

use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::{Matrix, MatrixLayout};
use rten_vecmath::{ApproxGelu, Gelu, Silu, Sum, SumSquareSub};

use crate::Error;
use crate::weights::Weights;

/// `a × b`, plus a bias for each column.
pub fn product(a: Matrix, b: GemmInputB<f32>, bias: Option<&[f32]>) -> Vec<f32> {
    let mut out = vec![0.0; a.rows() * b.cols()];
    let options = GemmOptions { bias: bias.map(BiasVector::Row), ..GemmOptions::default() };
    GemmExecutor::<f32>::new()
        .gemm(&mut out, GemmInputA::Unpacked(a), b, options)
        .expect("shapes were checked when the model was loaded");
    out
}

pub fn add(x: &mut [f32], y: &[f32]) {
    x.iter_mut().zip(y).for_each(|(x, y)| *x += y);
}

/// The outputs that one task computes. The library's own blocks are so wide that threads end unevenly.
const STRIP: usize = 32;

/// A dense layer. Its weights are packed once, so a pass streams them just once whatever the batch
/// size, and every batch size goes through the same kernel.
pub struct Linear {
    inputs: usize,
    outputs: usize,
    strips: Vec<PackedBMatrix<f32>>,
    bias: Option<Vec<f32>>,
}

impl Linear {
    /// From a weight stored as `[inputs, outputs]`, as GPT-2's are.
    pub fn from_columns(weight: &[f32], inputs: usize, bias: Option<Vec<f32>>) -> Self {
        Self::pack(Matrix::from_data([inputs, weight.len() / inputs], weight), bias)
    }

    /// From a weight stored as `[outputs, inputs]`.
    pub fn from_rows(weight: &[f32], inputs: usize, bias: Option<Vec<f32>>) -> Self {
        Self::pack(Matrix::from_data([weight.len() / inputs, inputs], weight).transposed(), bias)
    }

    /// The layer that gives logits: the token embeddings again if `tied`.
    pub fn head(weights: &Weights, embeddings: &[f32], size: usize, tied: bool) -> Result<Self, Error> {
        // As in transformers, a head that is stored counts even if the configuration calls it tied.
        if tied && !weights.has("lm_head.weight") {
            return Ok(Self::from_rows(embeddings, size, None));
        }
        Ok(Self::from_rows(&weights.read("lm_head.weight", &[embeddings.len() / size, size])?, size, None))
    }

    fn pack(weight: Matrix, bias: Option<Vec<f32>>) -> Self {
        let (inputs, outputs, gemm) = (weight.rows(), weight.cols(), GemmExecutor::<f32>::new());
        let strip = |start: usize| gemm.prepack_b(weight.slice((.., start..outputs.min(start + STRIP))));
        Self { inputs, outputs, strips: (0..outputs).step_by(STRIP).map(strip).collect(), bias }
    }

    pub fn apply(&self, x: &[f32]) -> Vec<f32> {
        let x = Matrix::from_data([x.len() / self.inputs, self.inputs], x);
        let multiply = |(index, strip): (usize, &PackedBMatrix<f32>)| {
            let bias = self.bias.as_ref().map(|bias| &bias[index * STRIP..][..strip.cols()]);
            product(x, GemmInputB::Packed(strip), bias)
        };
        let parts: Vec<Vec<f32>> = self.strips.par_iter().enumerate().with_max_len(1).map(multiply).collect();
        let mut out = Vec::with_capacity(x.rows() * self.outputs);
        for token in 0..x.rows() {
            for (part, strip) in parts.iter().zip(&self.strips) {
                out.extend_from_slice(&part[token * strip.cols()..][..strip.cols()]);
            }
        }
        out
    }
}

/// Layer norm if it has a bias, and RMS norm otherwise.
pub struct Norm {
    weight: Vec<f32>,
    bias: Option<Vec<f32>>,
    epsilon: f32,
}

impl Norm {
    pub fn rms(weights: &Weights, name: &str, size: usize, epsilon: f32) -> Result<Self, Error> {
        Ok(Self { weight: weights.read(&format!("{name}.weight"), &[size])?, bias: None, epsilon })
    }

    pub fn layer(weights: &Weights, name: &str, size: usize, epsilon: f32) -> Result<Self, Error> {
        let bias = Some(weights.read(&format!("{name}.bias"), &[size])?);
        Ok(Self { bias, ..Self::rms(weights, name, size, epsilon)? })
    }

    pub fn apply(&self, x: &[f32]) -> Vec<f32> {
        let (size, mut out) = (self.weight.len(), x.to_vec());
        for token in out.chunks_mut(size) {
            let mean = if self.bias.is_some() { Sum::new(token).dispatch() / size as f32 } else { 0.0 };
            let scale =
                (SumSquareSub::new(token, mean).dispatch() / size as f32 + self.epsilon).sqrt().recip();
            token.iter_mut().zip(&self.weight).for_each(|(x, weight)| *x = (*x - mean) * scale * weight);
            add(token, self.bias.as_deref().unwrap_or_default());
        }
        out
    }
}

#[derive(Clone, Copy)]
pub enum Activation {
    TanhGelu,
    Gelu,
    Silu,
    Relu,
}

impl Activation {
    pub fn named(field: &'static str, name: &str) -> Result<Self, Error> {
        match name {
            "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => Ok(Self::TanhGelu),
            "gelu" => Ok(Self::Gelu),
            "silu" | "swish" => Ok(Self::Silu),
            "relu" => Ok(Self::Relu),
            _ => Err(Error::config(field, name, "gelu_new, gelu, silu or relu")),
        }
    }

    pub fn apply(self, x: &mut [f32]) {
        x.par_chunks_mut(1 << 15).for_each(|x| match self {
            Self::TanhGelu => ApproxGelu {}.map_mut(x),
            Self::Gelu => Gelu {}.map_mut(x),
            Self::Silu => Silu {}.map_mut(x),
            Self::Relu => x.iter_mut().for_each(|x| *x = x.max(0.0)),
        });
    }
}
