//! A pair that may merge next, as one number whose order is the order of merging.

use super::buckets::NEVER;

/// A pair's priority, and below it six bits for its position. The least is the best pair, and the leftmost of equals.
pub(super) type Candidate = u32;

/// No candidate from this on merges.
pub(super) const NO_PAIR: Candidate = first_candidate(NEVER);

/// The least candidate of this priority.
pub(super) const fn first_candidate(priority: u32) -> Candidate {
    priority << 6
}

pub(super) const fn priority_of(candidate: Candidate) -> u32 {
    candidate >> 6
}
