//! The seeded randomness behind BPE dropout and Unigram sampling.

use crate::Error;

/// A seeded source of random segmentations, for subword regularization.
#[derive(Clone, Debug)]
pub struct Sampler {
    state: u64,
    pub(crate) alpha: f64,
    pub(crate) nbest: Option<usize>,
}

impl Sampler {
    /// For BPE, `alpha` is the chance that a merge is skipped. Unigram draws each segmentation in proportion to
    /// its probability to the power `alpha`. It lies between 0 and 1.
    ///
    /// # Errors
    /// If `alpha` is out of range.
    pub fn new(seed: u64, alpha: f64) -> Result<Self, Error> {
        if !(0.0..=1.0).contains(&alpha) {
            return Err(Error::Invalid(format!("the dropout or sampling alpha is {alpha}, outside 0 to 1")));
        }
        Ok(Self { state: seed, alpha, nbest: None })
    }

    /// Makes Unigram draw only among the `n` best segmentations.
    #[must_use]
    pub fn among_best(self, n: usize) -> Self {
        Self { nbest: Some(n.max(1)), ..self }
    }

    /// Stirs `bytes` into the seed, so that one seed gives different draws for different texts.
    pub fn stir(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.state = (self.state ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3).rotate_left(29);
        }
    }

    /// A number in 0..1 from SplitMix64, which is written out here so that a seed's draws never change.
    pub(crate) fn uniform(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.state ^ self.state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((z ^ z >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// An index into `log_weights`, which is not empty, drawn in proportion to the weights.
    pub(crate) fn choose(&mut self, log_weights: &[f64]) -> usize {
        let top = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights = log_weights.iter().map(|weight| (weight - top).exp());
        let mut left = self.uniform() * weights.clone().sum::<f64>();
        let chosen = weights.into_iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        chosen.unwrap_or(0)
    }
}
