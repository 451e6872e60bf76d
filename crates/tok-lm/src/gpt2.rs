//! GPT-2: learned positions, layer norm, and a two-layer feed-forward network.

use std::num::NonZeroU32;

use rayon::prelude::*;
use serde::Deserialize;
use tok_batch::generate::{LmInfo, Tensor};

use crate::Error;
use crate::heads::Heads;
use crate::layers::{Activation, Linear, Norm, add};
use crate::network::{Architecture, Network, size_or};
use crate::tokens::{Tokens, select};
use crate::weights::Weights;

/// config.json. An absent field has transformers' default.
#[derive(Deserialize)]
pub struct Config {
    vocab_size: Option<NonZeroU32>,
    n_positions: Option<NonZeroU32>,
    n_embd: Option<NonZeroU32>,
    n_layer: Option<NonZeroU32>,
    n_head: Option<NonZeroU32>,
    n_inner: Option<NonZeroU32>,
    activation_function: Option<String>,
    layer_norm_epsilon: Option<f32>,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
    tie_word_embeddings: Option<bool>,
}

struct Gpt2 {
    heads: Heads,
    activation: Activation,
    tokens: Vec<f32>,
    positions: Vec<f32>,
    blocks: Vec<DecoderBlock>,
    norm: Norm,
}

struct DecoderBlock {
    attention_norm: Norm,
    qkv: Linear,
    scale: f32,
    attention_out: Linear,
    mlp_norm: Norm,
    up: Linear,
    down: Linear,
}

pub fn load(config: &Config, weights: &Weights) -> Result<Network, Error> {
    let (size, count) = (size_or(config.n_embd, 768), size_or(config.n_head, 12));
    if size % count != 0 {
        return Err(Error::config("n_head", count, "a divisor of n_embd"));
    }
    let heads = Heads { query: count, key_value: count, size: size / count };
    let activation = config.activation_function.as_deref().unwrap_or("gelu_new");
    let activation = Activation::named("activation_function", activation)?;
    let mut info = LmInfo::new(size_or(config.vocab_size, 50257), size, size_or(config.n_positions, 1024));
    info.end_tokens = vec![50256];
    let (inner, layers) = (size_or(config.n_inner, 4 * size), size_or(config.n_layer, 12));

    let norm = |name: &str| Norm::layer(weights, name, size, config.layer_norm_epsilon.unwrap_or(1e-5));
    let block = |layer: usize| {
        let linear = |name: &str, inputs, outputs| {
            let weight = weights.read(&format!("h.{layer}.{name}.weight"), &[inputs, outputs])?;
            let bias = weights.read(&format!("h.{layer}.{name}.bias"), &[outputs])?;
            Ok(Linear::from_columns(&weight, inputs, Some(bias)))
        };
        let by_size = if config.scale_attn_weights == Some(false) { 1.0 } else { (heads.size as f32).sqrt() };
        let by_layer = if config.scale_attn_by_inverse_layer_idx == Some(true) { layer + 1 } else { 1 };
        Ok(DecoderBlock {
            attention_norm: norm(&format!("h.{layer}.ln_1"))?,
            qkv: linear("attn.c_attn", size, 3 * size)?,
            scale: 1.0 / (by_size * by_layer as f32),
            attention_out: linear("attn.c_proj", size, size)?,
            mlp_norm: norm(&format!("h.{layer}.ln_2"))?,
            up: linear("mlp.c_fc", size, inner)?,
            down: linear("mlp.c_proj", inner, size)?,
        })
    };
    let tokens = weights.read("wte.weight", &[info.vocab_size, size])?;
    let (head, blocks) = rayon::join(
        || Linear::head(weights, &tokens, size, config.tie_word_embeddings.unwrap_or(true)),
        || (0..layers).into_par_iter().map(block).collect::<Result<_, Error>>(),
    );
    let positions = weights.read("wpe.weight", &[info.max_length, size])?;
    let body = Gpt2 { heads, activation, tokens, positions, blocks: blocks?, norm: norm("ln_f")? };
    Ok(Network { info, heads, layers, body: Box::new(body), head: head? })
}

impl Architecture for Gpt2 {
    fn embed(&self, tokens: &Tokens) -> Vec<f32> {
        let size = self.heads.query * self.heads.size;
        let mut x = select(&self.tokens, size, tokens.ids());
        add(&mut x, &select(&self.positions, size, tokens.positions()));
        x
    }

    fn transform(&self, tokens: &Tokens, mut x: Vec<f32>, cache: &mut Vec<Tensor>) -> Vec<f32> {
        for block in &self.blocks {
            let qkv = block.qkv.apply(&block.attention_norm.apply(&x));
            add(&mut x, &block.attention_out.apply(&self.heads.attend(tokens, &qkv, block.scale, cache)));

            let mut inner = block.up.apply(&block.mlp_norm.apply(&x));
            self.activation.apply(&mut inner);
            add(&mut x, &block.down.apply(&inner));
        }
        self.norm.apply(&x)
    }
}
