//! The best path, in one pass over the trie's matches and with no lattice stored.

use std::hint::select_unpredictable;
use std::ops::{Add, Sub};

use super::{RESTART, Scores, UNMATCHED};
use crate::trie::Trie;
use crate::{Token, Vocab};

/// The type that scores are added in.
pub(super) trait Sum: Copy + PartialOrd + Add<Output = Self> + Sub<Output = Self> + From<f32> {
    /// SentencePiece's: the sum restarts when it grows large, and the margin of victory is wanted.
    const RUNNING: bool;
}

impl Sum for f32 {
    const RUNNING: bool = true;
}

impl Sum for f64 {
    const RUNNING: bool = false;
}

/// The best path that ends at a position, by its last token.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node<F> {
    score: F,
    runner_up: F,
    /// The id above the length.
    last: u64,
}

/// Replaces `path` with the best one. Returns its score, from `start` on, and its narrowest win over a rival.
#[inline]
pub(super) fn best_path<F: Sum>(
    trie: &Trie,
    scores: &Scores<F>,
    piece: &str,
    haystack: &[u8],
    start: F,
    nodes: &mut Vec<Node<F>>,
    path: &mut Vec<Token>,
) -> (F, F) {
    let unreached = F::from(f32::NEG_INFINITY);
    nodes.clear();
    // Should no sum be finite, the way back goes a byte at a time.
    nodes.resize(
        piece.len() + 1,
        Node { score: unreached, runner_up: unreached, last: u64::from(UNMATCHED) << 32 | 1 },
    );
    nodes[0].score = start;
    let (last, penalties) = (scores.tokens.len().saturating_sub(1), [F::from(0.0), unreached]);

    for (at, c) in piece.char_indices() {
        let nodes = &mut nodes[at..];
        let mut here = nodes[0].score;
        if F::RUNNING && (here < F::from(-RESTART) || here > F::from(RESTART)) {
            nodes.iter_mut().take(Vocab::MAX_TOKEN_LEN + 1).for_each(|node| node.score = node.score - here);
            here = F::from(0.0);
        }
        let mut offer = |id: u32, len: usize, score: F| {
            let (node, score) = (&mut nodes[len], score + here);
            // A later path must be strictly better.
            let better = score > node.score;
            if F::RUNNING {
                let loser = select_unpredictable(better, node.score, score);
                node.runner_up = select_unpredictable(loser > node.runner_up, loser, node.runner_up);
            }
            node.score = if score > node.score { score } else { node.score };
            node.last = select_unpredictable(better, u64::from(id) << 32 | len as u64, node.last);
        };
        let mut has_own_token = false;
        for (id, len) in trie.walk(&haystack[at..], UNMATCHED).zip(1..) {
            // A prefix that is no token is offered too, with a score that never wins. That spares a branch.
            let score = scores.tokens.get((id as usize).min(last)).copied().unwrap_or(unreached);
            offer(id, len, score + penalties[usize::from(id as usize > last)]);
            has_own_token |= (len == c.len_utf8()) & (id as usize <= last);
        }
        if !has_own_token {
            offer(UNMATCHED, c.len_utf8(), scores.unmatched);
        }
    }

    path.clear();
    let (mut end, mut margin) = (piece.len(), F::from(f32::INFINITY));
    while end > 0 {
        let node = nodes[end];
        if F::RUNNING && node.score - node.runner_up < margin {
            margin = node.score - node.runner_up;
        }
        let start = end - node.last as u32 as usize;
        path.push(Token { id: (node.last >> 32) as u32, start, end });
        end = start;
    }
    path.reverse();
    (nodes[piece.len()].score, margin)
}
