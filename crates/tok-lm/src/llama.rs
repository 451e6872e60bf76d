//! Llama: rotary positions, RMS norm, shared key and value heads, and a gated feed-forward network.

use std::num::NonZeroU32;

use rayon::prelude::*;
use serde::Deserialize;
use tok_batch::generate::{LmInfo, Tensor};

use crate::Error;
use crate::heads::Heads;
use crate::layers::{Activation, Linear, Norm, add};
use crate::network::{Architecture, Network, size_or};
use crate::rotary::{Rotary, Scaling, rotate};
use crate::tokens::{Tokens, select};
use crate::weights::Weights;

/// config.json. An absent field has transformers' default.
#[derive(Deserialize)]
pub struct Config {
    vocab_size: Option<NonZeroU32>,
    max_position_embeddings: Option<NonZeroU32>,
    hidden_size: Option<NonZeroU32>,
    intermediate_size: Option<NonZeroU32>,
    num_hidden_layers: Option<NonZeroU32>,
    num_attention_heads: Option<NonZeroU32>,
    num_key_value_heads: Option<NonZeroU32>,
    head_dim: Option<NonZeroU32>,
    hidden_act: Option<String>,
    rms_norm_eps: Option<f32>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Scaling>,
    rope_parameters: Option<Scaling>,
    attention_bias: Option<bool>,
    mlp_bias: Option<bool>,
    tie_word_embeddings: Option<bool>,
}

struct Llama {
    size: usize,
    heads: Heads,
    activation: Activation,
    rotary: Rotary,
    tokens: Vec<f32>,
    blocks: Vec<DecoderBlock>,
    norm: Norm,
}

struct DecoderBlock {
    attention_norm: Norm,
    qkv: Linear,
    attention_out: Linear,
    mlp_norm: Norm,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Config {
    fn heads(&self, hidden_size: usize) -> Result<Heads, Error> {
        let query = size_or(self.num_attention_heads, 32);
        let (key_value, size) =
            (size_or(self.num_key_value_heads, query), size_or(self.head_dim, hidden_size / query));
        if !query.is_multiple_of(key_value) {
            return Err(Error::config("num_key_value_heads", key_value, "a divisor of num_attention_heads"));
        }
        if size == 0 || size % 2 != 0 {
            return Err(Error::config("head_dim", size, "even and above 0"));
        }
        Ok(Heads { query, key_value, size })
    }
}

pub fn load(config: &Config, weights: &Weights) -> Result<Network, Error> {
    let size = size_or(config.hidden_size, 4096);
    let heads = config.heads(size)?;
    let activation = Activation::named("hidden_act", config.hidden_act.as_deref().unwrap_or("silu"))?;
    let mut info =
        LmInfo::new(size_or(config.vocab_size, 32000), size, size_or(config.max_position_embeddings, 2048));
    info.end_tokens = vec![2];
    let (inner, layers) = (size_or(config.intermediate_size, 11008), size_or(config.num_hidden_layers, 32));

    let norm = |name: &str| Norm::rms(weights, name, size, config.rms_norm_eps.unwrap_or(1e-6));
    let block = |layer: usize| {
        // Several projections of one input are stacked, to make one matrix product.
        let linear = |parts: &[(&str, usize)], inputs, biased: Option<bool>| {
            let (mut weight, mut bias) = (Vec::new(), biased.unwrap_or(false).then(Vec::new));
            for &(name, outputs) in parts {
                weight.extend(weights.read(&format!("layers.{layer}.{name}.weight"), &[outputs, inputs])?);
                if let Some(bias) = &mut bias {
                    bias.extend(weights.read(&format!("layers.{layer}.{name}.bias"), &[outputs])?);
                }
            }
            Ok(Linear::from_rows(&weight, inputs, bias))
        };
        let (queries, keys) = (heads.query * heads.size, heads.key_value * heads.size);
        let qkv = [("self_attn.q_proj", queries), ("self_attn.k_proj", keys), ("self_attn.v_proj", keys)];
        Ok(DecoderBlock {
            attention_norm: norm(&format!("layers.{layer}.input_layernorm"))?,
            qkv: linear(&qkv, size, config.attention_bias)?,
            attention_out: linear(&[("self_attn.o_proj", size)], queries, config.attention_bias)?,
            mlp_norm: norm(&format!("layers.{layer}.post_attention_layernorm"))?,
            gate: linear(&[("mlp.gate_proj", inner)], size, config.mlp_bias)?,
            up: linear(&[("mlp.up_proj", inner)], size, config.mlp_bias)?,
            down: linear(&[("mlp.down_proj", size)], inner, config.mlp_bias)?,
        })
    };
    let tokens = weights.read("embed_tokens.weight", &[info.vocab_size, size])?;
    let (head, blocks) = rayon::join(
        || Linear::head(weights, &tokens, size, config.tie_word_embeddings.unwrap_or(false)),
        || (0..layers).into_par_iter().map(block).collect::<Result<_, Error>>(),
    );
    let (head, blocks) = (head?, blocks?);
    // As in transformers, the older name wins unless it is empty.
    let scaling = config
        .rope_scaling
        .as_ref()
        .filter(|&it| *it != Scaling::default())
        .or(config.rope_parameters.as_ref());
    let rotary =
        Rotary::new(heads.size, config.rope_theta.unwrap_or(1e4), scaling.unwrap_or(&Scaling::default()))?;
    let body = Llama { size, heads, activation, rotary, tokens, blocks, norm: norm("norm")? };
    Ok(Network { info, heads, layers, body: Box::new(body), head })
}

impl Architecture for Llama {
    fn embed(&self, tokens: &Tokens) -> Vec<f32> {
        select(&self.tokens, self.size, tokens.ids())
    }

    fn transform(&self, tokens: &Tokens, mut x: Vec<f32>, cache: &mut Vec<Tensor>) -> Vec<f32> {
        let (turns, scale) = (self.rotary.turns(tokens.positions()), (self.heads.size as f32).sqrt().recip());
        for block in &self.blocks {
            let mut qkv = block.qkv.apply(&block.attention_norm.apply(&x));
            rotate(&mut qkv, self.heads, &turns);
            add(&mut x, &block.attention_out.apply(&self.heads.attend(tokens, &qkv, scale, cache)));

            let normed = block.mlp_norm.apply(&x);
            let (mut inner, up) = rayon::join(|| block.gate.apply(&normed), || block.up.apply(&normed));
            self.activation.apply(&mut inner);
            inner.iter_mut().zip(up).for_each(|(gate, up)| *gate *= up);
            add(&mut x, &block.down.apply(&inner));
        }
        self.norm.apply(&x)
    }
}
