//! Randomness that depends only on the seed, the epoch, the stage and the episode.

use std::hash::{BuildHasher, RandomState};

use crate::Example;

/// Which draw of a run to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Seed {
    seed: u64,
    epoch: u64,
    /// Stands for the data set and the stage.
    branch: u64,
    first: u64,
}

impl Seed {
    /// The first epoch of this seed.
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// A seed that no earlier call gave, in this process or another.
    pub fn fresh() -> Self {
        // Each `RandomState` of a process differs, but a forked data loader's workers would all repeat their parent's.
        #[cfg(not(target_family = "wasm"))]
        let process = (std::process::id(), std::time::SystemTime::now());
        #[cfg(target_family = "wasm")]
        let process = 0;
        Self::new(RandomState::new().hash_one(process))
    }

    /// Another epoch, with a fresh draw.
    pub fn epoch(self, epoch: u64) -> Self {
        Self { epoch, ..self }
    }

    /// An independent draw, such as one for each data set.
    pub fn branch(self, index: u64) -> Self {
        Self { branch: combine(self.branch, index), ..self }
    }

    /// For episodes that are mutated apart from their data set: the index in it of the first of them.
    pub fn starting_at(self, first: u64) -> Self {
        Self { first, ..self }
    }

    /// For an episode that is mutated alone, and whose index is not known. Its texts and labels stand for the index, so
    /// that different episodes get different draws.
    pub fn for_episode(self, episode: &[Example]) -> Self {
        let texts = episode.iter().flat_map(|example| [&example.text].into_iter().chain(&example.labels));
        self.starting_at(texts.flat_map(|text| text.bytes().chain([0xFF])).map(u64::from).fold(0, combine))
    }

    pub(crate) fn rng(self, episode: u64) -> Rng {
        Rng([self.epoch, self.branch, self.first.wrapping_add(episode)].into_iter().fold(self.seed, combine))
    }
}

fn combine(state: u64, value: u64) -> u64 {
    Rng(Rng(state).next_u64() ^ value).next_u64()
}

/// SplitMix64. It is spelled out here so that no upgrade of a library changes a data set.
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// A generator with this state.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// A number below `limit`, or 0 if that is 0.
    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.next_u64()) * limit as u128) >> 64) as usize
    }

    /// One of the items, if there are any.
    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
