//! The statistics of some lengths, as JSON and as a table.

use serde::Serialize;
use tok_corpus::Lengths;

const BAR_WIDTH: u64 = 40;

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

impl Summary {
    pub fn of(lengths: &Lengths) -> Self {
        let [min, p50, p90, p95, p99, max] =
            [0, 50, 90, 95, 99, 100].map(|percent| lengths.percentile(percent));
        let bins = lengths.histogram().into_iter();
        let histogram = bins.map(|(bin, count)| Bin { from: *bin.start(), to: *bin.end(), count }).collect();
        Self {
            count: lengths.count(),
            total: lengths.total(),
            mean: lengths.mean(),
            min,
            max,
            p50,
            p90,
            p95,
            p99,
            histogram,
        }
    }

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
