//! Packing short rows side by side into rows of one fixed length, for training.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::element::{self, Element, cast};
use crate::{Error, RowSource, Width};

/// The options of [`pack`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Packing {
    width: usize,
    pad_id: u32,
    keep_order: bool,
}

impl Packing {
    /// Packs into rows of `width` tokens by best-fit decreasing, and fills what is left with `pad_id`.
    pub fn new(width: usize, pad_id: u32) -> Self {
        Self { width, pad_id, keep_order: false }
    }

    /// Whether to keep the input order, starting a new row whenever the next input doesn't fit.
    /// That leaves more padding.
    pub fn keep_order(self, keep_order: bool) -> Self {
        Self { keep_order, ..self }
    }
}

/// Where an input row went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The packed row.
    pub row: usize,
    /// The column of its first token.
    pub column: usize,
}

/// Packed rows. Each buffer is row-major, with `rows × width` cells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packed<T = i64> {
    /// The number of packed rows.
    pub rows: usize,
    /// The number of columns.
    pub width: usize,
    /// The ids, with the pad id in unused cells.
    pub input_ids: Vec<T>,
    /// 1 for the first input in a packed row, 2 for the next and so on; 0 for padding.
    pub segment_ids: Vec<T>,
    /// Each token's place in its own input; 0 for padding.
    pub position_ids: Vec<T>,
    /// Where each input went, or `None` for an empty one.
    pub placements: Vec<Option<Placement>>,
}

impl<T> Packed<T> {
    /// Lays out a value for each token, such as its label, as the ids are. `rows` has a list for each input, which
    /// must be as long as that input. Padding gets `fill`.
    pub fn lay_out<V: Clone>(
        &self,
        rows: impl IntoIterator<Item: IntoIterator<Item = V>>,
        fill: V,
    ) -> Vec<V> {
        let mut cells = vec![fill; self.input_ids.len()];
        for (row, place) in rows.into_iter().zip(&self.placements) {
            let start = place.map_or(cells.len(), |place| place.row * self.width + place.column);
            cells[start..].iter_mut().zip(row).for_each(|(cell, value)| *cell = value);
        }
        cells
    }
}

/// Packs whole rows into as few fixed-length rows as it can.
///
/// # Errors
///
/// If the width is 0 or less than a row's length, a value doesn't fit in `T`, or the result is too large to allocate.
///
/// # Examples
///
/// ```
/// use tok_batch::{Packed, Packing, pack};
///
/// let packed: Packed<u32> = pack(&[vec![7], vec![1, 2, 3], vec![4, 5]], &Packing::new(4, 0))?;
/// assert_eq!(packed.input_ids, [1, 2, 3, 7, 4, 5, 0, 0]);
/// assert_eq!(packed.segment_ids, [1, 1, 1, 2, 1, 1, 0, 0]);
/// assert_eq!(packed.position_ids, [0, 1, 2, 0, 0, 1, 0, 0]);
/// # Ok::<(), tok_batch::Error>(())
/// ```
pub fn pack<T: Element>(rows: &(impl RowSource + ?Sized), packing: &Packing) -> Result<Packed<T>, Error> {
    let width = Width::Fixed(packing.width).of(0, 0)?;
    element::check::<T>(&[packing.pad_id])?;
    for row in 0..rows.row_count() {
        Width::Fixed(width).of(row, rows.ids(row).len())?;
        element::check::<T>(rows.ids(row))?;
    }
    let bins = assign(rows, packing);

    let placements = vec![None; rows.row_count()];
    let mut packed = Packed { rows: bins.len(), width, placements, ..Packed::default() };
    for buffer in [&mut packed.input_ids, &mut packed.segment_ids, &mut packed.position_ids] {
        element::reserve(buffer, bins.len(), width)?;
    }
    for (row, inputs) in bins.iter().enumerate() {
        for (segment, &input) in (1..).zip(inputs) {
            let ids = rows.ids(input);
            packed.placements[input] = Some(Placement { row, column: packed.input_ids.len() - row * width });
            packed.input_ids.extend(ids.iter().map(|&id| cast::<T>(id)));
            packed.segment_ids.resize(packed.input_ids.len(), cast(segment));
            packed.position_ids.extend((0..ids.len() as u32).map(cast::<T>));
        }
        let end = (row + 1) * width;
        packed.input_ids.resize(end, cast(packing.pad_id));
        packed.segment_ids.resize(end, cast(0));
        packed.position_ids.resize(end, cast(0));
    }
    Ok(packed)
}

/// The inputs of each packed row. Each input goes to the open row that it fills most tightly.
fn assign(rows: &(impl RowSource + ?Sized), packing: &Packing) -> Vec<Vec<usize>> {
    let mut inputs: Vec<usize> = (0..rows.row_count()).filter(|&row| !rows.ids(row).is_empty()).collect();
    if !packing.keep_order {
        inputs.sort_by_key(|&row| Reverse(rows.ids(row).len()));
    }
    let mut bins: Vec<Vec<usize>> = Vec::new();
    let mut open: BTreeSet<(usize, usize)> = BTreeSet::new();
    for input in inputs {
        let length = rows.ids(input).len();
        let (free, bin) = open.range((length, 0)..).next().copied().unwrap_or_else(|| {
            bins.push(Vec::new());
            (packing.width, bins.len() - 1)
        });
        open.remove(&(free, bin));
        if packing.keep_order {
            open.clear();
        }
        open.insert((free - length, bin));
        bins[bin].push(input);
    }
    bins
}
