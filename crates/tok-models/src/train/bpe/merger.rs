//! What the fast trainer and its plain twin have in common.

use super::symbols::Symbols;
use crate::Merge;

/// A corpus in the course of being merged.
pub(super) trait Merger {
    /// Adds a stretch of symbols that occurs `count` times. All come before the first merge.
    fn push(&mut self, symbols: &[u32], count: u64);
    /// The best pair that `symbols` allows.
    fn best(&mut self, symbols: &Symbols) -> Option<[u32; 2]>;
    /// Replaces the pair that `best` just gave, from left to right.
    fn merge(&mut self, merge: Merge);
    /// The bytes that it holds. The textbook algorithm keeps no account.
    fn memory(&self) -> usize {
        0
    }
}
