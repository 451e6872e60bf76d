//! Sorts all characters into classes, such that no set of a pattern tells two of one class apart.

use regex_syntax::hir::ClassUnicode;

use crate::error::Obstacle;

/// A class has a byte above ASCII as its code, and one such byte is kept back.
pub(super) const MAX_CLASSES: usize = 127;

/// The class of every character.
#[derive(Debug)]
pub(super) struct Alphabet {
    /// The first code point of each run of one class, with that class.
    runs: Vec<(u32, u8)>,
    /// For each class, a bit for each set that holds it.
    members: Vec<u128>,
}

impl Alphabet {
    pub(super) fn new(sets: &[&ClassUnicode]) -> Result<Self, Obstacle> {
        if sets.len() > u128::BITS as usize {
            return Err(Obstacle::TooLarge);
        }
        // The code points at which each set starts or stops holding characters. Surrogates aren't characters.
        let after = |c: char| if c == '\u{D7FF}' { 0xE000 } else { u32::from(c) + 1 };
        let mut edges = vec![(0, None)];
        for (at, set) in (0u8..).zip(sets) {
            edges.extend(
                set.iter()
                    .flat_map(|range| [range.start().into(), after(range.end())])
                    .map(|c| (c, Some(at))),
            );
        }
        // A stable sort merges the sets' sorted lists.
        edges.sort_by_key(|edge| edge.0);

        let (mut runs, mut members, mut inside) = (Vec::new(), Vec::new(), 0u128);
        for edges in edges.chunk_by(|a, b| a.0 == b.0).filter(|edges| edges[0].0 <= char::MAX.into()) {
            edges.iter().filter_map(|edge| edge.1).for_each(|set| inside ^= 1 << set);
            let class = members.iter().position(|&known| known == inside).unwrap_or(members.len());
            if class == MAX_CLASSES {
                return Err(Obstacle::TooLarge);
            } else if class == members.len() {
                members.push(inside);
            }
            runs.push((edges[0].0, class as u8));
        }
        Ok(Self { runs, members })
    }

    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn class(&self, code_point: u32) -> usize {
        self.runs[self.runs.partition_point(|run| run.0 <= code_point) - 1].1.into()
    }

    /// Whether one of the sets that the alphabet was made from holds a class.
    pub(super) fn holds(&self, set: usize, class: usize) -> bool {
        self.members[class] >> set & 1 == 1
    }

    /// A table for looking classes up quickly, with each class under its name in `names`.
    pub(super) fn table(&self, names: &[u8]) -> ClassTable {
        let runs: Vec<_> =
            self.runs.iter().map(|&(first, class)| (first, names[usize::from(class)])).collect();
        let mut basic_plane = Box::new([0; 0x10000]);
        let ends = runs.iter().skip(1).map(|run| run.0).chain([u32::MAX]);
        for (&(first, name), end) in runs.iter().zip(ends).take_while(|(run, _)| run.0 < 0x10000) {
            basic_plane[first as usize..end.min(0x10000) as usize].fill(name);
        }
        ClassTable { basic_plane, runs }
    }
}

pub(crate) struct ClassTable {
    basic_plane: Box<[u8; 0x10000]>,
    runs: Vec<(u32, u8)>,
}

impl ClassTable {
    #[inline(always)]
    pub(crate) fn of(&self, code_point: u32) -> u8 {
        match self.basic_plane.get(code_point as usize) {
            Some(&name) => name,
            None => self.runs[self.runs.partition_point(|run| run.0 <= code_point) - 1].1,
        }
    }
}
