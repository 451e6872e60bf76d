//! Merges a piece of any length, with the candidate pairs in a heap and the tokens in a linked list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::buckets::NEVER;
use super::pairs::{Outcome, Pairs};
use crate::Token;

const POSITION_BITS: u32 = 40;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    nodes: Vec<Node>,
    /// Each entry is `priority << 40 | position`, so the leftmost of equals comes first. An entry whose node has another
    /// priority by then is stale, and is skipped.
    heap: BinaryHeap<Reverse<u64>>,
    dropped: Vec<Reverse<u64>>,
}

/// A token, at the position of its first symbol, and the pair that it starts.
#[derive(Clone, Copy, Debug)]
struct Node {
    id: u32,
    priority: u32,
    result: u32,
    before: usize,
    next: usize,
}

/// Appends the merged tokens. A merge for which `drop` says so is passed over until another has been made.
pub(super) fn merge(
    pairs: &Pairs,
    symbols: &[u32],
    mut drop: impl FnMut() -> bool,
    scratch: &mut Scratch,
    tokens: &mut Vec<Token>,
) {
    let Scratch { nodes, heap, dropped } = scratch;
    let node = |(at, &id): (usize, &u32)| Node {
        id,
        priority: NEVER,
        result: 0,
        before: at.wrapping_sub(1),
        next: at + 1,
    };
    nodes.clear();
    nodes.extend(symbols.iter().enumerate().map(node));
    heap.clear();
    dropped.clear();
    heap.extend((0..symbols.len()).filter_map(|at| offer(pairs, nodes, at)));

    while let Some(entry) = heap.pop() {
        let at = (entry.0 & ((1 << POSITION_BITS) - 1)) as usize;
        let Node { priority, result, before, next: right, .. } = nodes[at];
        if u64::from(priority) != entry.0 >> POSITION_BITS {
            continue;
        }
        if drop() {
            dropped.push(entry);
            continue;
        }
        heap.extend(dropped.drain(..));
        let next = nodes[right].next;
        nodes[right].priority = NEVER;
        nodes[at].id = result;
        nodes[at].next = next;
        if let Some(node) = nodes.get_mut(next) {
            node.before = at;
        }
        for changed in [before, at] {
            if let Some(entry) = offer(pairs, nodes, changed) {
                heap.push(entry);
            }
        }
    }

    let mut start = 0;
    while let Some(node) = nodes.get(start) {
        tokens.push(Token { id: node.id, start, end: node.next });
        start = node.next;
    }
}

/// Looks up the pair that starts at `at`, and gives its heap entry if it merges.
#[inline]
fn offer(pairs: &Pairs, nodes: &mut [Node], at: usize) -> Option<Reverse<u64>> {
    let left = nodes.get(at)?;
    let none = Outcome { priority: NEVER, id: 0 };
    let outcome = nodes.get(left.next).map_or(none, |right| pairs.get_scalar(left.id, right.id));
    nodes[at].priority = outcome.priority;
    nodes[at].result = outcome.id;
    (outcome.priority != NEVER).then_some(Reverse(u64::from(outcome.priority) << POSITION_BITS | at as u64))
}
