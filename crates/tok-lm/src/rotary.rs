//! Rotary position embeddings: queries and keys are turned by angles that grow with the position.

use std::f32::consts::TAU;

use serde::Deserialize;

use crate::Error;
use crate::heads::Heads;

/// config.json's `rope_scaling`, which newer files call `rope_parameters`.
#[derive(Default, Deserialize, PartialEq)]
pub struct Scaling {
    rope_type: Option<String>,
    #[serde(rename = "type")]
    old_rope_type: Option<String>,
    rope_theta: Option<f32>,
    factor: Option<f32>,
    low_freq_factor: Option<f32>,
    high_freq_factor: Option<f32>,
    original_max_position_embeddings: Option<f32>,
}

/// The angle per position of each pair of a head's features.
pub struct Rotary(Vec<f32>);

impl Rotary {
    pub fn new(head_size: usize, theta: f32, scaling: &Scaling) -> Result<Self, Error> {
        let theta = scaling.rope_theta.unwrap_or(theta);
        let plain = (0..head_size / 2).map(|pair| theta.powf((2 * pair) as f32 / head_size as f32).recip());
        let given = |field, value: Option<f32>| {
            value.ok_or(Error::config(field, "missing", "given for this rope_type"))
        };
        let frequencies = match scaling.rope_type.as_deref().or(scaling.old_rope_type.as_deref()) {
            None | Some("default") => plain.collect(),
            Some("linear") => {
                let factor = given("factor", scaling.factor)?;
                plain.map(|frequency| frequency / factor).collect()
            }
            // Slow rotations are stretched, fast ones are kept, and those between are blended.
            Some("llama3") => {
                let factor = given("factor", scaling.factor)?;
                let low = given("low_freq_factor", scaling.low_freq_factor)?;
                let high = given("high_freq_factor", scaling.high_freq_factor)?;
                let trained =
                    given("original_max_position_embeddings", scaling.original_max_position_embeddings)?;
                let blend = |frequency: f32| {
                    let kept = ((trained * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                    frequency * (kept + (1.0 - kept) / factor)
                };
                plain.map(blend).collect()
            }
            Some(other) => return Err(Error::config("rope_type", other, "default, linear or llama3")),
        };
        Ok(Self(frequencies))
    }

    /// The sine and cosine for each position and pair, which all layers share.
    pub fn turns(&self, positions: impl Iterator<Item = usize>) -> Vec<(f32, f32)> {
        positions
            .flat_map(|at| self.0.iter().map(move |frequency| (at as f32 * frequency).sin_cos()))
            .collect()
    }
}

/// Turns each token's queries and keys. Feature `i` of a head is paired with feature `i + size / 2`.
pub fn rotate(qkv: &mut [f32], heads: Heads, turns: &[(f32, f32)]) {
    for (token, turns) in qkv.chunks_mut(heads.width()).zip(turns.chunks(heads.size / 2)) {
        for head in token[..heads.values_start()].chunks_mut(heads.size) {
            let (xs, ys) = head.split_at_mut(heads.size / 2);
            for ((x, y), (sin, cos)) in xs.iter_mut().zip(ys).zip(turns) {
                (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
            }
        }
    }
}
