//! Exact statistics of many lengths, in memory that grows only with the number of different ones.

use std::collections::BTreeMap;

use serde::Serialize;

const BINS: usize = 10;
const BAR_WIDTH: u64 = 40;

/// How often each length was seen.
#[derive(Default)]
pub struct Lengths(BTreeMap<usize, u64>);

/// With no lengths, every figure is 0.
#[derive(Serialize)]
pub struct Summary {
    pub count: u64,
    total: u64,
    min: usize,
    mean: f64,
    max: usize,
    p50: usize,
    p90: usize,
    p95: usize,
    p99: usize,
    histogram: Vec<Bin>,
}

/// Both ends are included.
#[derive(Serialize)]
struct Bin {
    from: usize,
    to: usize,
    count: u64,
}

impl Lengths {
    pub fn extend(&mut self, lengths: impl IntoIterator<Item = usize>) {
        lengths.into_iter().for_each(|length| *self.0.entry(length).or_default() += 1);
    }

    pub fn summary(&self) -> Summary {
        let count: u64 = self.0.values().sum();
        let total: u64 = self.0.iter().map(|(&length, times)| length as u64 * times).sum();
        // By nearest rank: the least length that this share of all don't exceed.
        let [min, p50, p90, p95, p99, max] = [0, 50, 90, 95, 99, 100].map(|percent| {
            let mut seen = 0;
            let reached = self.0.iter().find(|&(_, times)| {
                seen += times;
                seen * 100 >= count * percent
            });
            reached.map_or(0, |(&length, _)| length)
        });
        let width = (max - min + 1).div_ceil(BINS);
        let bin = |from| Bin {
            from,
            to: from + width - 1,
            count: self.0.range(from..from + width).map(|(_, times)| times).sum(),
        };
        let histogram = (min..=max).step_by(width).filter(|_| count > 0).map(bin).collect();
        Summary {
            count,
            total,
            min,
            mean: total as f64 / count.max(1) as f64,
            max,
            p50,
            p90,
            p95,
            p99,
            histogram,
        }
    }
}

impl Summary {
    pub fn heading() -> String {
        columns("tokens", ["total", "min", "mean", "p50", "p90", "p95", "p99", "max"].map(String::from))
    }

    pub fn row(&self, name: &str) -> String {
        let [min, p50, p90, p95, p99, max] =
            [self.min, self.p50, self.p90, self.p95, self.p99, self.max].map(|n| n.to_string());
        columns(name, [self.total.to_string(), min, format!("{:.1}", self.mean), p50, p90, p95, p99, max])
    }

    pub fn bars(&self) -> String {
        let tallest = self.histogram.iter().map(|bin| bin.count).max().unwrap_or(1);
        let digits = self.histogram.last().map_or(0, |bin| bin.to.to_string().len());
        let bar = |Bin { from, to, count }: &Bin| {
            let bar = "█".repeat((count * BAR_WIDTH).div_ceil(tallest) as usize);
            format!("{from:>digits$} - {to:>digits$} │{bar} {count}\n")
        };
        self.histogram.iter().map(bar).collect()
    }
}

fn columns(name: &str, cells: [String; 8]) -> String {
    cells.iter().fold(format!("{name:<9}"), |line, cell| format!("{line} {cell:>8}"))
}
