//! The earliest merges, in a table that stays in the processor's cache. They are most of those that any piece makes.
//!
//! It is a cuckoo table: a pair is in one of two slots, so a lookup reads both and has no branch.
//!
//! ```text
//!  63          43 42          22 21                        0
//! +--------------+--------------+---------------------------+
//! | left symbol  | right symbol | the pair's first candidate |
//! +--------------+--------------+---------------------------+
//! ```
//!
//! A slot less the pair that is sought, by exclusive or, is the candidate if the pairs are equal, and far larger if not.

use std::hint::select_unpredictable;

use super::candidate::{Candidate, NO_PAIR, first_candidate, priority_of};

/// No priority from this on is early.
const MOST: u32 = 12 << 10;
/// Under half of them are used, above which a cuckoo table can't be filled.
const SLOTS: usize = 1 << 15;
const VALUE_BITS: u32 = 22;
/// Whatever pair this is taken for, its candidate is not early.
const EMPTY: u64 = u64::MAX;
/// How many pairs a new one may push on to their other slots.
const MAX_MOVES: usize = 200;

pub(super) struct Early {
    slots: Box<[u64; SLOTS]>,
    /// By priority, the token that its merge makes.
    results: Box<[u32; MOST as usize]>,
    /// The table has every merge whose priority is below this, and no two of those share a priority.
    limit: u32,
}

#[inline(always)]
fn key_of(left: u32, right: u32) -> u64 {
    (u64::from(left) << 21 | u64::from(right)) << VALUE_BITS
}

/// A plain product would put the pairs of neighbouring ids in a lattice, and those crowd each other out.
#[inline(always)]
fn slots_of(key: u64) -> [usize; 2] {
    let product = u128::from(key) * 0x9E37_79B9_7F4A_7C15;
    let hash = product as u64 ^ (product >> 64) as u64;
    [(hash >> 49) as usize, (hash >> 24) as usize % SLOTS]
}

impl Early {
    const NO_RESULT: u32 = u32::MAX;

    pub(super) fn new() -> Self {
        let mut early = Self { slots: bytemuck::zeroed_box(), results: bytemuck::zeroed_box(), limit: MOST };
        early.slots.fill(EMPTY);
        early.results.fill(Self::NO_RESULT);
        early
    }

    /// Adds a merge if it is early. Where the table can't hold one, that and all later merges stop being early.
    #[inline]
    pub(super) fn insert(&mut self, left: u32, right: u32, priority: u32, result: u32) {
        if priority >= self.limit {
            return;
        }
        if std::mem::replace(&mut self.results[priority as usize], result) != Self::NO_RESULT {
            self.limit = priority;
            return;
        }
        let mut homeless = key_of(left, right) | u64::from(first_candidate(priority));
        let mut came_from = SLOTS;
        for _ in 0..MAX_MOVES {
            let [first, second] = slots_of(homeless >> VALUE_BITS << VALUE_BITS);
            came_from = if first == came_from { second } else { first };
            homeless = std::mem::replace(&mut self.slots[came_from], homeless);
            if homeless == EMPTY {
                return;
            }
        }
        self.limit = self.limit.min(priority_of(homeless as u32 % (1 << VALUE_BITS)));
    }

    /// The candidates below this are early.
    #[inline(always)]
    pub(super) fn limit(&self) -> Candidate {
        first_candidate(self.limit)
    }

    /// The pair's first candidate if it is early. For a later pair it may give that too, or [`NO_PAIR`].
    #[inline(always)]
    pub(super) fn get(&self, left: u32, right: u32) -> Candidate {
        let key = key_of(left, right);
        let [first, second] = slots_of(key).map(|slot| self.slots[slot] ^ key);
        let found = first.min(second);
        select_unpredictable(found < u64::from(first_candidate(MOST)), found as Candidate, NO_PAIR)
    }

    /// The token that an early candidate's merge makes.
    #[inline(always)]
    pub(super) fn result(&self, candidate: Candidate) -> u32 {
        self.results[priority_of(candidate) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every pair below the limit is found, with its result.
    fn check(pairs: &[(u32, u32)]) -> u32 {
        let mut early = Early::new();
        for (priority, &(left, right)) in (0..).zip(pairs) {
            early.insert(left, right, priority, priority + 7);
        }
        for (priority, &(left, right)) in (0..early.limit).zip(pairs) {
            assert_eq!(early.get(left, right), first_candidate(priority));
            assert_eq!(early.result(first_candidate(priority)), priority + 7);
            assert_eq!(early.get(left, right + (1 << 20)), NO_PAIR);
        }
        early.limit
    }

    #[test]
    fn a_full_table_has_every_pair() {
        assert_eq!(check(&Vec::from_iter((0..20_000).map(|at| (at % 141, at / 141)))), MOST);
    }

    #[test]
    fn a_pair_with_no_room_lowers_the_limit() {
        let all = (0..2048).flat_map(|left| (0..2048).map(move |right| (left, right)));
        let crowded =
            all.filter(|&(left, right)| slots_of(key_of(left, right)).iter().all(|&slot| slot < 1024));
        assert!(check(&Vec::from_iter(crowded)) <= 1024);
    }
}
