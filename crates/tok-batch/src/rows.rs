//! Unpadded rows of ids: the trait that the crate reads them through, and a compact container.

use std::ops::Range;

/// Anything that holds unpadded rows. Slices, arrays and vectors of id lists already do.
pub trait RowSource {
    /// The number of rows.
    fn row_count(&self) -> usize;

    /// The ids of a row below [`row_count`](Self::row_count).
    fn ids(&self, row: usize) -> &[u32];

    /// One type id for each id of the row, or `None` if all are 0.
    fn type_ids(&self, _row: usize) -> Option<&[u32]> {
        None
    }
}

macro_rules! row_source {
    ($type:ty $(, $size:ident)?) => {
        impl<R: AsRef<[u32]> $(, const $size: usize)?> RowSource for $type {
            fn row_count(&self) -> usize {
                self.len()
            }

            fn ids(&self, row: usize) -> &[u32] {
                self[row].as_ref()
            }
        }
    };
}
row_source!([R]);
row_source!(Vec<R>);
row_source!([R; N], N);

/// Rows stored end to end in one buffer, as [`Template::apply`](crate::Template::apply) writes them.
///
/// An input gives one row, or several with overflow windows. The methods that take a row's index
/// panic if it is out of range, as indexing a slice does.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rows {
    ids: Vec<u32>,
    /// Empty until a type id other than 0 turns up, then as long as `ids`.
    type_ids: Vec<u32>,
    rows: Vec<Row>,
    inputs: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Row {
    end: usize,
    input: usize,
    dropped: usize,
}

impl Rows {
    /// No rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The ids of a row.
    #[inline]
    pub fn ids(&self, row: usize) -> &[u32] {
        &self.ids[self.range(row)]
    }

    /// The ids of each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.len()).map(|row| self.ids(row))
    }

    /// Which input a row came from, counted from 0.
    pub fn input(&self, row: usize) -> usize {
        self.rows[row].input
    }

    /// How many of its input's tokens truncation dropped. Overflow windows drop none.
    pub fn dropped(&self, row: usize) -> usize {
        self.rows[row].dropped
    }

    /// How many tokens truncation dropped in all.
    pub fn total_dropped(&self) -> usize {
        self.rows.iter().map(|row| row.dropped).sum()
    }

    /// Adds one input as one row, unchanged.
    pub fn push(&mut self, ids: &[u32]) {
        self.extend_row(ids, 0);
        self.end_row(0);
        self.end_input();
    }

    /// Adds the rows of `other`, numbering its inputs on from ours.
    pub fn append(&mut self, other: &Rows) {
        let (base, inputs) = (self.ids.len(), self.inputs);
        self.ids.extend_from_slice(&other.ids);
        if !self.type_ids.is_empty() || !other.type_ids.is_empty() {
            self.type_ids.resize(base, 0);
            self.type_ids.extend_from_slice(&other.type_ids);
            self.type_ids.resize(self.ids.len(), 0);
        }
        let moved = |row: &Row| Row { end: base + row.end, input: inputs + row.input, ..*row };
        self.rows.extend(other.rows.iter().map(moved));
        self.inputs += other.inputs;
    }

    #[inline]
    fn range(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.rows[before].end)..self.rows[row].end
    }

    pub(crate) fn extend_row(&mut self, ids: &[u32], type_id: u32) {
        if type_id != 0 || !self.type_ids.is_empty() {
            self.type_ids.resize(self.ids.len(), 0);
            self.type_ids.resize(self.ids.len() + ids.len(), type_id);
        }
        self.ids.extend_from_slice(ids);
    }

    pub(crate) fn end_row(&mut self, dropped: usize) {
        self.rows.push(Row { end: self.ids.len(), input: self.inputs, dropped });
    }

    pub(crate) fn end_input(&mut self) {
        self.inputs += 1;
    }
}

impl RowSource for Rows {
    fn row_count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn ids(&self, row: usize) -> &[u32] {
        Rows::ids(self, row)
    }

    fn type_ids(&self, row: usize) -> Option<&[u32]> {
        (!self.type_ids.is_empty()).then(|| &self.type_ids[self.range(row)])
    }
}
