//! The best path, in one pass over the trie's matches and with no lattice stored.

use std::hint::select_unpredictable;
use std::ops::{Add, Sub};

use crate::trie::Trie;
use crate::{Token, Vocab};

/// The type that scores are added in.
pub(super) trait Sum: Copy + PartialOrd + Add<Output = Self> + Sub<Output = Self> + From<f32> {
    /// SentencePiece's: the sum restarts when it grows large.
    const RESTARTS: bool;
}

impl Sum for f32 {
    const RESTARTS: bool = true;
}

impl Sum for f64 {
    const RESTARTS: bool = false;
}

/// The place after a character, with the best path that ends there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place<F> {
    /// The trie's code for the character. With 0, the place is after a run of characters that no token has.
    code: u32,
    /// In bytes, and in characters.
    width: u16,
    chars: u16,
    score: F,
    runner_up: F,
    /// The path's last token: its id above its length in places.
    last: u64,
}

impl<F: Sum> Place<F> {
    #[inline(always)]
    fn offer(&mut self, id: u32, chars: u64, score: F) {
        // A later path must be strictly better.
        let better = score > self.score;
        let loser = if self.score < score { self.score } else { score };
        self.runner_up = if loser > self.runner_up { loser } else { self.runner_up };
        self.score = if score > self.score { score } else { self.score };
        self.last = select_unpredictable(better, u64::from(id) << 32 | chars, self.last);
    }
}

/// Replaces `path` with the best one. Returns its score, from `start` on, and its narrowest win over a rival.
#[inline]
pub(super) fn best_path<F: Sum>(
    trie: &Trie,
    scores: &Scores<F>,
    piece: &str,
    start: F,
    places: &mut Vec<Place<F>>,
    path: &mut Vec<Token>,
) -> (F, F) {
    let unreached = F::from(f32::NEG_INFINITY);
    // Should no sum be finite, the way back goes a character at a time.
    let blank = Place {
        code: 0,
        width: 0,
        chars: 1,
        score: unreached,
        runner_up: unreached,
        last: u64::from(UNMATCHED) << 32 | 1,
    };
    places.clear();
    // Its code is not 0, so no run takes it in.
    places.push(Place { score: start, code: 1, ..blank });
    for c in piece.chars() {
        let (code, width) = (trie.code(c), c.len_utf8() as u16);
        if code == 0
            && let Some(run @ Place { code: 0, chars: ..MAX_RUN, .. }) = places.last_mut()
        {
            run.width += width;
            run.chars += 1;
        } else {
            places.push(Place { code, width, ..blank });
        }
    }

    let (root, ids, mut rest) = (trie.root(), scores.ids(), &mut places[..]);
    while let [from, later @ ..] = rest
        && !later.is_empty()
    {
        let mut here = from.score;
        // Each of a run's characters is added alone, since that decides how the sum is rounded.
        for _ in 1..later[0].chars {
            here = if is_due_to_restart(here) { F::from(0.0) } else { here } + scores.unmatched;
        }
        if is_due_to_restart(here) {
            for place in later.iter_mut().take(Vocab::MAX_TOKEN_LEN) {
                place.score = place.score - here;
            }
            here = F::from(0.0);
        }
        let mut node = trie.child(root, later[0].code);
        match node.map(|node| node.id()).filter(|&id| id < ids) {
            Some(id) => later[0].offer(id, 1, here + scores.of(id)),
            None => later[0].offer(UNMATCHED, 1, here + scores.unmatched),
        }
        for (place, chars) in later[1..].iter_mut().zip(2..) {
            node = node.and_then(|node| trie.child(node, place.code));
            let Some(node) = node else { break };
            // A prefix that is no token is offered too, with a score that never wins. That spares a branch.
            place.offer(node.id(), chars, here + scores.of(node.id()));
        }
        rest = later;
    }

    path.clear();
    let (mut at, mut end, mut margin) = (places.len() - 1, piece.len(), F::from(f32::INFINITY));
    while at > 0 {
        let place = places[at];
        if place.score - place.runner_up < margin {
            margin = place.score - place.runner_up;
        }
        let from = at - place.last as u32 as usize;
        let start = end - places[from + 1..=at].iter().map(|place| place.width as usize).sum::<usize>();
        path.push(Token { id: (place.last >> 32) as u32, start, end });
        (at, end) = (from, start);
    }
    path.reverse();
    (places[places.len() - 1].score, margin)
}

#[inline(always)]
fn is_due_to_restart<F: Sum>(sum: F) -> bool {
    F::RESTARTS && (sum < F::from(-RESTART) || sum > F::from(RESTART))
}

/// The most characters in one run, so that its width fits.
const MAX_RUN: u16 = u16::MAX / 4;

/// On a path, a character that no token matches, or a run of those that no token has.
pub(super) const UNMATCHED: u32 = u32::MAX;

/// SentencePiece restarts its running sum from zero once it is further from zero than this.
pub(super) const RESTART: f32 = 1e5;

#[derive(Debug)]
pub(super) struct Scores<F> {
    /// By id, and then one that never wins.
    pub(super) tokens: Vec<F>,
    pub(super) unmatched: F,
    /// The furthest from zero.
    pub(super) largest: F,
}

impl<F: Sum> Scores<F> {
    pub(super) fn new(mut tokens: Vec<F>, unmatched: F) -> Self {
        let zero = F::from(0.0);
        let sizes =
            tokens.iter().chain([&unmatched]).map(|&score| if score < zero { zero - score } else { score });
        let largest = sizes.fold(zero, |largest, size| if size > largest { size } else { largest });
        tokens.push(F::from(f32::NEG_INFINITY));
        Self { tokens, unmatched, largest }
    }

    #[inline(always)]
    pub(super) fn ids(&self) -> u32 {
        (self.tokens.len() - 1) as u32
    }

    /// Minus infinity for an id that has no token.
    #[inline(always)]
    pub(super) fn of(&self, id: u32) -> F {
        self.tokens[(id as usize).min(self.tokens.len() - 1)]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(super) wide: Vec<Place<f64>>,
    pub(super) narrow: Vec<Place<f32>>,
    pub(super) path: Vec<Token>,
}
