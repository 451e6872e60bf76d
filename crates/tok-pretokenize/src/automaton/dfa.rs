//! Deterministic automata over classes of characters: finding their states, and merging those that act alike.

use std::hash::Hash;

use ahash::AHashMap;

use crate::error::Obstacle;

/// Before states are merged. It bounds the size of the table of labels.
const MAX_STATES: usize = 1024;

/// The work that compiling may still do, in table entries. It is counted and not timed, so that a pattern compiles on
/// every machine or on none.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn new() -> Self {
        Self(3_000_000)
    }

    pub(super) fn spend(&mut self, work: usize) -> Result<(), Obstacle> {
        self.0 = self.0.checked_sub(work).ok_or(Obstacle::TooLarge)?;
        Ok(())
    }
}

/// Numbers values in the order in which they first come.
pub(super) struct Numbering<T>(AHashMap<T, u16>);

impl<T: Hash + Eq> Numbering<T> {
    pub(super) fn new() -> Self {
        Self(AHashMap::new())
    }

    pub(super) fn of(&mut self, value: T) -> u16 {
        let next = self.0.len() as u16;
        *self.0.entry(value).or_insert(next)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }
}

/// State 0 is the start, and the others are numbered breadth first. So two automata of one shape are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Dfa {
    pub(super) classes: usize,
    next: Vec<u16>,
}

impl Dfa {
    /// The automaton of all that `step` reaches from `start`, and what each of its states stands for.
    /// `step` is called for one state after another, with each class in turn, and costs `cost` each time.
    pub(super) fn explore<S: Clone + Hash + Eq>(
        start: S,
        classes: usize,
        (budget, cost): (&mut Budget, usize),
        mut step: impl FnMut(&S, usize) -> S,
    ) -> Result<(Self, Vec<S>), Obstacle> {
        let (mut numbers, mut states, mut next) =
            (AHashMap::from([(start.clone(), 0)]), vec![start], Vec::new());
        for from in 0.. {
            if from == states.len() {
                break;
            } else if states.len() > MAX_STATES {
                return Err(Obstacle::TooLarge);
            }
            budget.spend(classes * (cost + 16))?;
            for class in 0..classes {
                next.push(*numbers.entry(step(&states[from], class)).or_insert_with_key(|state| {
                    states.push(state.clone());
                    states.len() as u16 - 1
                }));
            }
        }
        Ok((Self { classes, next }, states))
    }

    pub(super) fn len(&self) -> usize {
        self.next.len() / self.classes
    }

    #[inline]
    pub(super) fn next(&self, state: usize, class: usize) -> usize {
        self.next[state * self.classes + class].into()
    }

    /// Moore's algorithm: the smallest automaton in which states with different `outputs` stay apart. Its classes
    /// are `classes`, which may repeat or leave out this one's. Each of its states comes with one of this one's.
    pub(super) fn minimal<T: Hash + Eq>(
        &self,
        outputs: impl Iterator<Item = T>,
        classes: &[usize],
        budget: &mut Budget,
    ) -> Result<(Self, Vec<usize>), Obstacle> {
        let mut numbering = Numbering::new();
        let mut groups: Vec<u16> = outputs.map(|output| numbering.of(output)).collect();
        let (mut count, mut distinct) = (numbering.len(), classes.to_vec());
        distinct.sort_unstable();
        distinct.dedup();
        loop {
            budget.spend(self.len() * (distinct.len() + 16))?;
            let reached = |state| distinct.iter().map(move |&class| self.next(state, class)).chain([state]);
            let rows: Vec<u16> = (0..self.len()).flat_map(reached).map(|state| groups[state]).collect();
            let mut numbering = Numbering::new();
            groups = rows.chunks(distinct.len() + 1).map(|row| numbering.of(row)).collect();
            if std::mem::replace(&mut count, numbering.len()) == count {
                break;
            }
        }

        let (mut numbers, mut members, mut next) = (vec![None; count], vec![0], Vec::new());
        numbers[0] = Some(0);
        while let Some(&state) = members.get(next.len() / classes.len()) {
            for target in classes.iter().map(|&class| self.next(state, class)) {
                next.push(*numbers[usize::from(groups[target])].get_or_insert_with(|| {
                    members.push(target);
                    members.len() as u16 - 1
                }));
            }
        }
        Ok((Self { classes: classes.len(), next }, members))
    }
}
