//! The origins of a batch's tokens, carried through truncation, the template and padding.

use std::iter::repeat_n;
use std::ops::Range;

use tok_batch::{Part, Side};

use crate::Origin;

/// Where the tokens of some [`Rows`](super::Rows) came from. Each method gives the cells of one padded row, and panics
/// if there is no such row or it is longer than `width`.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    pub(super) pad_side: Side,
    pub(super) parts: Vec<Part>,
    /// For each input, those of its two sequences.
    pub(super) inputs: Vec<[Vec<Origin>; 2]>,
    /// For each row, its input and which tokens of the sequences it holds.
    pub(super) rows: Vec<(usize, [Range<usize>; 2])>,
}

impl Origins {
    /// Appends each cell's start and end in characters, which are 0 for the template's tokens and for padding.
    pub fn offsets_into(&self, row: usize, width: usize, cells: &mut Vec<[i64; 2]>) {
        self.write(row, width, [0; 2], |_, origin| [origin.start.into(), origin.end.into()], cells);
    }

    /// Appends the index of each cell's word in its own sequence, or -1.
    pub fn word_ids_into(&self, row: usize, width: usize, cells: &mut Vec<i64>) {
        self.write(row, width, -1, |_, origin| origin.word.into(), cells);
    }

    /// Appends for each cell 0 if it is from the first sequence, 1 if from the second, or else -1.
    pub fn sequence_ids_into(&self, row: usize, width: usize, cells: &mut Vec<i64>) {
        self.write(row, width, -1, |sequence, _| sequence as i64, cells);
    }

    fn write<T: Copy>(
        &self,
        row: usize,
        width: usize,
        neither: T,
        value: impl Fn(usize, &Origin) -> T,
        cells: &mut Vec<T>,
    ) {
        let (input, kept) = &self.rows[row];
        let special = self.parts.iter().filter(|part| matches!(part, Part::Special { .. })).count();
        let length = special + kept[0].len() + kept[1].len();
        assert!(length <= width, "the row fits the width");
        let (before, after) = self.pad_side.margins(length, width);
        cells.extend(repeat_n(neither, before));
        for part in &self.parts {
            let sequence = usize::from(matches!(part, Part::Second { .. }));
            let origins = &self.inputs[*input][sequence][kept[sequence].clone()];
            match part {
                Part::Special { .. } => cells.push(neither),
                _ => cells.extend(origins.iter().map(|origin| value(sequence, origin))),
            }
        }
        cells.extend(repeat_n(neither, after));
    }

    pub(super) fn append(&mut self, other: Self) {
        let before = self.inputs.len();
        self.rows.extend(other.rows.into_iter().map(|(input, kept)| (before + input, kept)));
        self.inputs.extend(other.inputs);
    }
}
