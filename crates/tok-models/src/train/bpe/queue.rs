//! Finds the best pair by one of WordPiece's own scores, with a heap of upper bounds that are corrected at the top.
//!
//! These scores rise as a pair's two symbols get rarer, so an old rank is no bound. Pairs are ranked as if each symbol
//! were already down to a floor, a little below its count, and a symbol's pairs are queued again only when it falls
//! through that floor.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::merger::Merger;
use super::pairs::Pairs;
use super::score::{Rank, Rule};
use super::symbols::Symbols;
use crate::Merge;
use crate::train::Ties;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    bound: Rank,
    pair: u32,
    /// The entry is void once its pair has been queued again.
    version: u32,
}

#[derive(Clone, Default)]
struct Symbol {
    count: u64,
    floor: u64,
    pairs: Vec<u32>,
}

pub(super) struct Queue {
    rule: Rule,
    pairs: Pairs,
    heap: BinaryHeap<Entry>,
    versions: Vec<u32>,
    symbols: Vec<Symbol>,
    total: u64,
    /// The pair that `best` gave last.
    chosen: Option<u32>,
}

impl Queue {
    pub(super) fn new(rule: Rule, pairs: Pairs) -> Self {
        let heap = BinaryHeap::new();
        Self { rule, pairs, heap, versions: Vec::new(), symbols: Vec::new(), total: 0, chosen: None }
    }

    /// `None` for a pair that has become too rare.
    fn rank(&mut self, pair: u32, symbol_count: fn(&Symbol) -> u64) -> Option<Rank> {
        let record = &self.pairs.all()[pair as usize];
        let (symbols, count) = (record.symbols, record.count);
        (count >= self.rule.min_count).then(|| {
            let place = if self.rule.ties == Ties::FirstSeen { self.pairs.first_place(pair) } else { 0 };
            self.rule.rank(symbols, count, place, |id| symbol_count(&self.symbols[id as usize]), self.total)
        })
    }

    /// Returns whether the pair is still common enough.
    fn enqueue(&mut self, pair: u32) -> bool {
        let Some(bound) = self.rank(pair, |symbol| symbol.floor) else { return false };
        self.versions[pair as usize] += 1;
        self.heap.push(Entry { bound, pair, version: self.versions[pair as usize] });
        true
    }

    fn welcome(&mut self, born: Range<u32>) {
        self.versions.resize(born.end as usize, 0);
        for pair in born {
            if self.enqueue(pair) {
                for symbol in self.pairs.all()[pair as usize].symbols {
                    self.symbols[symbol as usize].pairs.push(pair);
                }
            }
        }
    }

    fn lower_floor(&mut self, id: usize) {
        let symbol = &mut self.symbols[id];
        symbol.floor = symbol.count - symbol.count / 128;
        let mut pairs = std::mem::take(&mut symbol.pairs);
        pairs.retain(|&pair| self.enqueue(pair));
        self.symbols[id].pairs = pairs;
    }

    fn symbol(&mut self, id: u32) -> &mut Symbol {
        if self.symbols.len() <= id as usize {
            self.symbols.resize(id as usize + 1, Symbol::default());
        }
        &mut self.symbols[id as usize]
    }
}

impl Merger for Queue {
    fn push(&mut self, symbols: &[u32], count: u64) {
        self.pairs.push(symbols, count);
        symbols.iter().for_each(|&id| self.symbol(id).count += count);
        self.total += count * symbols.len() as u64;
    }

    fn memory(&self) -> usize {
        // Each pair is queued at its birth, has a version, and is in two lists that may be half empty.
        let pairs = self.pairs.all().len();
        let queued = if self.chosen.is_none() { pairs } else { self.heap.len() };
        self.pairs.memory() + size_of::<Entry>() * queued + size_of::<u32>() * (1 + 2 * 2) * pairs
    }

    fn best(&mut self, symbols: &Symbols) -> Option<[u32; 2]> {
        if self.chosen.is_none() {
            (0..self.symbols.len()).for_each(|id| self.lower_floor(id));
            let born = self.pairs.start();
            self.welcome(born);
        }
        let (mut best, mut contenders) = (None::<(Rank, u32)>, Vec::new());
        while self.heap.peek().is_some_and(|top| best.is_none_or(|(rank, _)| top.bound > rank)) {
            let entry = self.heap.pop()?;
            if entry.version != self.versions[entry.pair as usize] {
                continue;
            }
            let Some(bound) = self.rank(entry.pair, |symbol| symbol.floor) else { continue };
            let [left, right] = self.pairs.all()[entry.pair as usize].symbols;
            if bound < entry.bound {
                self.heap.push(Entry { bound, ..entry });
                continue;
            }
            let rank = self.rank(entry.pair, |symbol| symbol.count).map(|rank| (rank, entry.pair));
            if rank < best || symbols.can_join(left, right) {
                best = best.max(rank);
                contenders.push(entry);
            }
        }
        let (_, chosen) = best?;
        self.heap.extend(contenders.into_iter().filter(|entry| entry.pair != chosen));
        self.chosen = Some(chosen);
        Some(self.pairs.all()[chosen as usize].symbols)
    }

    fn merge(&mut self, merge: Merge) {
        let Some(pair) = self.chosen else { return };
        let (merged, born) = self.pairs.merge(pair, merge.result);
        self.total -= merged;
        self.symbol(merge.result).count = merged;
        self.lower_floor(merge.result as usize);
        for id in [merge.left, merge.right] {
            let symbol = self.symbol(id);
            symbol.count -= merged;
            if symbol.count < symbol.floor {
                self.lower_floor(id as usize);
            }
        }
        self.welcome(born);
        if self.heap.len() > 2 * self.versions.len() {
            self.heap.retain(|entry| entry.version == self.versions[entry.pair as usize]);
        }
    }
}
