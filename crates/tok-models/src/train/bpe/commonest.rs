//! Finds the commonest pair with a heap of upper bounds, which are corrected only when they reach the top.
//!
//! A pair's count only falls, so its old rank is such a bound. Most pairs are far too rare ever to merge, so the heap
//! takes only those that reach a bar. When none is left there, the bar is lowered and all pairs are looked at again.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::merger::Merger;
use super::pairs::Pairs;
use super::records::Pair;
use super::score::{Rank, Rule};
use super::symbols::Symbols;
use crate::Merge;
use crate::train::Ties;

/// A bound on a pair's rank, and its number.
type Entry = (Rank, u32);

pub(super) struct Commonest {
    rule: Rule,
    pairs: Pairs,
    heap: BinaryHeap<Entry>,
    /// Every pair with at least this count is in the heap, unless it may not merge.
    bar: u64,
    /// The pair that `best` gave last.
    chosen: Option<u32>,
}

impl Commonest {
    pub(super) fn new(rule: Rule, pairs: Pairs) -> Self {
        Self { rule, pairs, heap: BinaryHeap::new(), bar: u64::MAX, chosen: None }
    }

    /// `None` for a pair below the bar.
    #[inline]
    fn rank(&mut self, pair: u32) -> Option<Rank> {
        let &Pair { symbols, count, .. } = &self.pairs.all()[pair as usize];
        if count < self.bar {
            return None;
        }
        let place = if self.rule.ties == Ties::FirstSeen { self.pairs.first_place(pair) } else { 0 };
        Some((count, self.rule.tie_break(symbols, place)))
    }

    fn enqueue(&mut self, pairs: Range<u32>) {
        for pair in pairs {
            let &Pair { symbols, count, .. } = &self.pairs.all()[pair as usize];
            if count >= self.bar {
                let bound = (count, self.rule.tie_break(symbols, self.pairs.first_listed(pair)));
                self.heap.push((bound, pair));
            }
        }
    }

    /// Returns whether the bar could go any lower.
    fn lower_bar(&mut self) -> bool {
        if self.bar <= self.rule.min_count {
            return false;
        }
        let highest = match self.bar {
            u64::MAX => self.pairs.all().iter().map(|pair| pair.count).max().unwrap_or(0),
            bar => bar,
        };
        self.bar = (highest / 3).max(self.rule.min_count);
        self.enqueue(0..self.pairs.all().len() as u32);
        true
    }
}

impl Merger for Commonest {
    fn push(&mut self, symbols: &[u32], count: u64) {
        self.pairs.push(symbols, count);
    }

    fn memory(&self) -> usize {
        self.pairs.memory() + size_of::<Entry>() * self.heap.len()
    }

    fn best(&mut self, symbols: &Symbols) -> Option<[u32; 2]> {
        if self.chosen.is_none() {
            self.pairs.start();
        }
        loop {
            let Some((bound, pair)) = self.heap.pop() else {
                if self.lower_bar() {
                    continue;
                }
                return None;
            };
            let Some(rank) = self.rank(pair) else { continue };
            let [left, right] = self.pairs.all()[pair as usize].symbols;
            if rank < bound {
                self.heap.push((rank, pair));
            } else if symbols.can_join(left, right) {
                self.chosen = Some(pair);
                return Some([left, right]);
            }
        }
    }

    fn merge(&mut self, merge: Merge) {
        let Some(pair) = self.chosen else { return };
        let (_, born) = self.pairs.merge(pair, merge.result);
        self.enqueue(born);
    }
}
