//! Exact statistics of many lengths, in memory that grows only with the number of different ones.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const BINS: usize = 10;

/// The lengths of some documents. With none, every figure is 0.
///
/// ```
/// let mut lengths = tok_corpus::Lengths::default();
/// lengths.extend([15, 20, 35, 40, 50]);
/// assert_eq!((lengths.percentile(30), lengths.mean()), (20, 32.0));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Lengths {
    /// How often each length was seen.
    times: BTreeMap<usize, u64>,
}

impl Extend<usize> for Lengths {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, lengths: I) {
        lengths.into_iter().for_each(|length| *self.times.entry(length).or_default() += 1);
    }
}

impl Lengths {
    /// How many there are.
    pub fn count(&self) -> u64 {
        self.times.values().sum()
    }

    /// Their sum.
    pub fn total(&self) -> u64 {
        self.times.iter().map(|(&length, times)| length as u64 * times).sum()
    }

    /// Their mean.
    pub fn mean(&self) -> f64 {
        self.total() as f64 / self.count().max(1) as f64
    }

    /// The least length that this share of all don't exceed. So 0 gives the minimum, and 100 the maximum.
    pub fn percentile(&self, percent: u8) -> usize {
        let rank = (self.count() * u64::from(percent.min(100))).div_ceil(100);
        let mut seen = 0;
        for (&length, times) in &self.times {
            seen += times;
            if seen >= rank {
                return length;
            }
        }
        0
    }

    /// Up to ten ranges of one width, from the minimum on, with the number of lengths in each.
    pub fn histogram(&self) -> Vec<(RangeInclusive<usize>, u64)> {
        if self.times.is_empty() {
            return Vec::new();
        }
        let (min, max) = (self.percentile(0), self.percentile(100));
        let width = (max - min) / BINS + 1;
        let bins = (min..=max).step_by(width).map(|from| from..=from.saturating_add(width - 1));
        bins.map(|bin| (bin.clone(), self.times.range(bin).map(|(_, times)| times).sum())).collect()
    }
}
