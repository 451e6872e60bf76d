//! What makes one pair better than another.

use crate::train::Ties;

/// How WordPiece picks the pair to merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// The commonest pair, as in BPE and in tokenizers' WordPiece trainer.
    #[default]
    Frequency,
    /// The pair that most raises the corpus's likelihood under a unigram model of its tokens.
    Likelihood,
    /// The pair with the highest freq(ab) / (freq(a) × freq(b)).
    Ratio,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) criterion: Criterion,
    pub(super) ties: Ties,
    pub(super) min_count: u64,
}

/// A score and a tie-break. Higher is better.
pub(super) type Rank = (u64, u64);

impl Rule {
    /// The rank of a pair that occurs `count` times, first at `place`, in a corpus of `total` symbols.
    ///
    /// It never rises when `count` or `total` falls, or when `symbol_count` or `place` rises.
    #[inline]
    pub(super) fn rank(
        &self,
        [left, right]: [u32; 2],
        count: u64,
        place: usize,
        symbol_count: impl Fn(u32) -> u64,
        total: u64,
    ) -> Rank {
        let of = |symbol| symbol_count(symbol).max(count);
        // Floats that aren't negative are in the order of their bits.
        let score = match self.criterion {
            Criterion::Frequency => count,
            Criterion::Ratio => (count as f64 / (of(left) as f64 * of(right) as f64)).to_bits(),
            Criterion::Likelihood => {
                // The log likelihood is Σ c ln c over the symbols' counts, less the same for their total.
                let parts = match left == right {
                    true => fall(of(left), 2 * count),
                    false => fall(of(left), count) + fall(of(right), count),
                };
                let gain = fall(count, count) + fall(total, count) - parts;
                // Rounded, so that the last bits of a logarithm don't decide between equals.
                if gain > 1e-9 { (gain as f32).to_bits().into() } else { 0 }
            }
        };
        (score, self.tie_break([left, right], place))
    }

    /// The second half of a pair's rank.
    #[inline]
    pub(super) fn tie_break(&self, [left, right]: [u32; 2], place: usize) -> u64 {
        let order = match self.ties {
            Ties::FirstSeen => place as u64,
            Ties::LowestIds => u64::from(left) << 32 | u64::from(right),
        };
        !order
    }
}

/// How much c ln c falls when `by` is taken from c.
fn fall(c: u64, by: u64) -> f64 {
    let (c, by) = (c as f64, by as f64);
    if by >= c { c * c.ln() } else { by * c.ln() - (c - by) * (-by / c).ln_1p() }
}
