//! Facts about characters, worked out on first sight by the plain code and remembered for the fast paths.
//!
//! Filling in on demand makes a table free to build, and keeps it in step with the code that it stands for.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Sixty-three bits for each character of the Basic Multilingual Plane. Others are worked out each time.
pub(crate) struct Memo(Box<[AtomicU64]>);

const KNOWN: u64 = 1 << 63;

impl Memo {
    pub(crate) fn new() -> Self {
        Self((0..0x1_0000).map(|_| AtomicU64::new(0)).collect())
    }

    /// `compute(c)`, which must always give the same answer, so threads that race do no harm.
    #[inline(always)]
    pub(crate) fn get(&self, c: char, compute: impl FnOnce(char) -> u64) -> u64 {
        match self.0.get(c as usize).map(|slot| slot.load(Relaxed)) {
            Some(value) if value != 0 => value & !KNOWN,
            _ => self.fill(c, compute),
        }
    }

    #[cold]
    #[inline(never)]
    fn fill(&self, c: char, compute: impl FnOnce(char) -> u64) -> u64 {
        let value = compute(c);
        if let Some(slot) = self.0.get(c as usize) {
            slot.store(value | KNOWN, Relaxed);
        }
        value
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Memo")
    }
}

/// Whether `c` is in one of the sorted, inclusive ranges.
pub(crate) fn in_ranges(ranges: &[(char, char)], c: char) -> bool {
    ranges.get(ranges.partition_point(|&(_, last)| last < c)).is_some_and(|&(first, _)| first <= c)
}

/// The character that starts at `position`, if the text goes on that far.
#[inline(always)]
pub(crate) fn char_at(text: &str, position: usize) -> Option<char> {
    text.get(position..)?.chars().next()
}
