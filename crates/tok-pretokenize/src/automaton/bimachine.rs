//! A splitter as two automata. One reads the text before a place, the other reads the text after it backwards, and
//! their two states say whether a piece starts there. This is Schützenberger's bimachine.

use super::dfa::{Budget, Dfa};
use crate::Boundary;
use crate::error::Obstacle;

/// What a splitter does at the place before a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    /// The piece goes on.
    Inside,
    /// A piece starts.
    Start,
    /// The character is in no piece, or the text ends.
    Gap,
}

/// Always the smallest for its splitter. That one is unique, so two are equal just if they split every text alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bimachine {
    /// Its state 0 is the start of the text.
    pub(super) left: Dfa,
    /// Its state 0 is the end of the text.
    pub(super) right: Dfa,
    labels: Vec<Label>,
}

impl Bimachine {
    pub(super) fn new(
        left: Dfa,
        right: Dfa,
        budget: &mut Budget,
        label: impl Fn(usize, usize) -> Label,
    ) -> Result<Self, Obstacle> {
        let all: Vec<usize> = (0..left.classes).collect();
        Self::minimal(&left, &right, &all, budget, label)
    }

    fn minimal(
        left: &Dfa,
        right: &Dfa,
        classes: &[usize],
        budget: &mut Budget,
        label: impl Fn(usize, usize) -> Label,
    ) -> Result<Self, Obstacle> {
        budget.spend(2 * left.len() * right.len())?;
        let row = |l| (0..right.len()).map(|r| label(l, r) as u8).collect::<Vec<_>>();
        let (left, lefts) = left.minimal((0..left.len()).map(row), classes, budget)?;
        let column = |r| lefts.iter().map(|&l| label(l, r) as u8).collect::<Vec<_>>();
        let (right, rights) = right.minimal((0..right.len()).map(column), classes, budget)?;
        let labels =
            lefts.iter().flat_map(|&l| rights.iter().map(move |&r| (l, r))).map(|(l, r)| label(l, r));
        Ok(Self { labels: labels.collect(), left, right })
    }

    /// The same splitter for texts that have only these classes, numbered by their places in the list.
    pub(super) fn restricted(&self, classes: &[usize], budget: &mut Budget) -> Result<Self, Obstacle> {
        // The first round leaves out the states that can't be reached, whose labels may have kept others apart.
        let once = Self::minimal(&self.left, &self.right, classes, budget, |l, r| self.label(l, r))?;
        Self::new(once.left.clone(), once.right.clone(), budget, |l, r| once.label(l, r))
    }

    #[inline]
    pub(super) fn label(&self, left: usize, right: usize) -> Label {
        self.labels[left * self.right.len() + right]
    }

    /// The splitter that runs `second` on each piece of this one.
    ///
    /// `second` starts afresh at each of this one's cuts, and where those are depends on both sides of the text. So
    /// each new automaton keeps a list: for every state that the opposite automaton of this splitter might be in, the
    /// state that `second` has reached.
    pub(super) fn then(&self, second: &Self, budget: &mut Budget) -> Result<Self, Obstacle> {
        let mut side = |own: &Dfa, opposite: &Dfa, inner: &Dfa, cuts: &dyn Fn(usize, usize) -> bool| {
            let start = (0, vec![0u16; opposite.len()]);
            Dfa::explore(start, own.classes, (budget, opposite.len()), |&(state, ref list), class| {
                let reached = (0..opposite.len()).map(|far| opposite.next(far, class)).map(|near| {
                    inner.next(if cuts(state, near) { 0 } else { list[near].into() }, class) as u16
                });
                (own.next(state, class), reached.collect())
            })
        };
        let (left, lefts) =
            side(&self.left, &self.right, &second.left, &|l, r| self.label(l, r) != Label::Inside)?;
        let (right, rights) =
            side(&self.right, &self.left, &second.right, &|r, l| self.label(l, r) != Label::Inside)?;
        Self::new(left, right, budget, |l, r| {
            let ((l, inner_lefts), (r, inner_rights)) = (&lefts[l], &rights[r]);
            match self.label(*l, *r) {
                Label::Gap => Label::Gap,
                Label::Start => second.label(0, inner_rights[*l].into()),
                Label::Inside => second.label(inner_lefts[*r].into(), inner_rights[*l].into()),
            }
        })
    }

    /// Whether any character of any text is dropped.
    pub(super) fn drops(&self) -> bool {
        let before_a_char = self.reached(&self.right, 0..self.right.classes);
        before_a_char.iter().any(|&r| (0..self.left.len()).any(|l| self.label(l, r) == Label::Gap))
    }

    /// The states that `dfa` can be in straight after one of `classes`.
    fn reached(&self, dfa: &Dfa, classes: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut states: Vec<_> =
            classes.flat_map(|class| (0..dfa.len()).map(move |s| dfa.next(s, class))).collect();
        states.sort_unstable();
        states.dedup();
        states
    }

    /// What holds between each two classes, whatever text is around them, row by row.
    pub(super) fn boundaries(&self, budget: &mut Budget) -> Result<Vec<Boundary>, Obstacle> {
        let Self { left, right, .. } = self;
        let sides =
            |dfa| (0..left.classes).map(|class| self.reached(dfa, class..class + 1)).collect::<Vec<_>>();
        let (lefts, rights) = (sides(left), sides(right));
        let mut boundaries = Vec::new();
        for (before, lefts) in lefts.iter().enumerate() {
            for (after, rights) in rights.iter().enumerate() {
                // Past one character, each automaton must be where it would be had the text begun or ended here.
                let forgets = lefts.iter().all(|&l| left.next(l, after) == left.next(0, after))
                    && rights.iter().all(|&r| right.next(r, before) == right.next(0, before));
                let all = |holds: &dyn Fn(Label, Label) -> bool| {
                    lefts.iter().all(|&l| rights.iter().all(|&r| holds(self.label(l, r), self.label(0, r))))
                };
                budget.spend(if forgets { lefts.len() * rights.len() } else { 1 })?;
                boundaries.push(match forgets {
                    true if all(&|here, alone| here == alone) => Boundary::Cut,
                    true if all(&|here, alone| here == Label::Inside && alone == Label::Start) => {
                        Boundary::Joined
                    }
                    _ => Boundary::Unknown,
                });
            }
        }
        Ok(boundaries)
    }
}
