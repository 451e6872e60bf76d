//! Padding one window of rows into a rectangle.

use std::iter::repeat_n;

use crate::element::{self, Element, cast};
use crate::error::require;
use crate::{Error, RowSource};

/// An end of a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    /// The start.
    Left,
    /// The end.
    #[default]
    Right,
}

impl Side {
    /// How many cells of padding go before a row of `length` tokens, and how many after it, to make it `width` wide.
    #[inline]
    pub fn margins(self, length: usize, width: usize) -> (usize, usize) {
        let gap = width.saturating_sub(length);
        if self == Self::Left { (gap, 0) } else { (0, gap) }
    }
}

/// How wide a window is padded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Width {
    /// As wide as its longest row.
    #[default]
    Longest,
    /// Its longest row, rounded up to a multiple of this.
    MultipleOf(usize),
    /// Exactly this. A longer row is an error.
    Fixed(usize),
}

impl Width {
    /// The width of a window whose longest row is `row`, with `length` tokens.
    pub(crate) fn of(self, row: usize, length: usize) -> Result<usize, Error> {
        // Runtimes refuse an empty dimension.
        let needed = length.max(1);
        match self {
            Self::Longest => Ok(needed),
            Self::MultipleOf(step) => {
                require(step > 0, "the multiple to pad to", step, "at least 1")?;
                Ok(needed.checked_next_multiple_of(step).unwrap_or(usize::MAX))
            }
            Self::Fixed(width) => {
                require(width > 0, "the fixed width", width, "at least 1")?;
                if length > width {
                    let reason = format!(
                        "has {length} tokens, more than the fixed width of {width}: truncate it first"
                    );
                    return Err(Error::RowTooLong { row, reason });
                }
                Ok(width)
            }
        }
    }
}

/// The options of [`pad`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Padding {
    id: u32,
    side: Side,
    width: Width,
    type_ids: bool,
    position_ids: bool,
}

impl Padding {
    /// Pads with `id` on the right, to the window's longest row.
    pub fn new(id: u32) -> Self {
        Self { id, side: Side::Right, width: Width::Longest, type_ids: false, position_ids: false }
    }

    /// Where the padding goes. Generation wants [`Side::Left`].
    pub fn side(self, side: Side) -> Self {
        Self { side, ..self }
    }

    /// How wide to pad.
    pub fn width(self, width: Width) -> Self {
        Self { width, ..self }
    }

    /// Whether to fill [`Batch::type_ids`].
    pub fn type_ids(self, type_ids: bool) -> Self {
        Self { type_ids, ..self }
    }

    /// Whether to fill [`Batch::position_ids`].
    pub fn position_ids(self, position_ids: bool) -> Self {
        Self { position_ids, ..self }
    }
}

/// A padded window. Each buffer is row-major, with `rows × width` cells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch<T = i64> {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns, at least 1.
    pub width: usize,
    /// The ids, with the pad id in padded cells.
    pub input_ids: Vec<T>,
    /// 1 for a token and 0 for padding.
    pub attention_mask: Vec<T>,
    /// The type ids, with 0 for padding. Empty unless asked for.
    pub type_ids: Vec<T>,
    /// Each token's place in its own row, and 0 for padding. Empty unless asked for.
    pub position_ids: Vec<T>,
    /// Each row's length without padding.
    pub lengths: Vec<usize>,
}

impl<T> Batch<T> {
    /// `[rows, width]`.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.width]
    }
}

/// Pads the `count` rows from `start` to the longest among them.
///
/// With `order`, row `i` of the batch is row `order[start + i]` of `rows`. A window with no tokens
/// still has one column, masked off.
///
/// # Errors
///
/// If the window or `order` reaches past the rows, the [`Width`] is 0 or too narrow for a row, a row's type ids and
/// ids differ in number, a value doesn't fit in `T`, or the result is too large to allocate.
///
/// # Examples
///
/// ```
/// use tok_batch::{Batch, Padding, pad};
///
/// let rows = [vec![4, 3, 5], vec![4, 1, 2, 3, 5]];
/// let batch: Batch<i64> = pad(&rows, 0, 2, None, &Padding::new(6))?;
/// assert_eq!(batch.input_ids, [4, 3, 5, 6, 6, 4, 1, 2, 3, 5]);
/// assert_eq!(batch.attention_mask, [1, 1, 1, 0, 0, 1, 1, 1, 1, 1]);
/// assert_eq!(pad::<i64>(&rows, 0, 1, None, &Padding::new(6))?.width, 3);
/// # Ok::<(), tok_batch::Error>(())
/// ```
pub fn pad<T: Element>(
    rows: &(impl RowSource + ?Sized),
    start: usize,
    count: usize,
    order: Option<&[usize]>,
    padding: &Padding,
) -> Result<Batch<T>, Error> {
    let mut batch = Batch::default();
    pad_into(rows, start, count, order, padding, &mut batch)?;
    Ok(batch)
}

/// [`pad`] that overwrites `batch` and reuses its buffers.
///
/// # Errors
///
/// As for [`pad`]. `batch` is then as it was.
pub fn pad_into<T: Element>(
    rows: &(impl RowSource + ?Sized),
    start: usize,
    count: usize,
    order: Option<&[usize]>,
    padding: &Padding,
    batch: &mut Batch<T>,
) -> Result<(), Error> {
    let window = window(rows.row_count(), start, count, order)?;
    let width = measure::<T>(rows, window.clone(), padding)?;
    let mut buffers = [
        (&mut batch.input_ids, true),
        (&mut batch.attention_mask, true),
        (&mut batch.type_ids, padding.type_ids),
        (&mut batch.position_ids, padding.position_ids),
    ];
    for (buffer, wanted) in &mut buffers {
        element::reserve(buffer, if *wanted { count } else { 0 }, width)
            .map_err(|_| Error::too_many_cells(count, width))?;
    }
    buffers.into_iter().for_each(|(buffer, _)| buffer.clear());
    batch.lengths.clear();
    (batch.rows, batch.width) = (count, width);

    for row in window {
        let ids = rows.ids(row);
        let margins = padding.side.margins(ids.len(), width);
        write(&mut batch.input_ids, margins, padding.id, ids.iter().copied());
        write(&mut batch.attention_mask, margins, 0, repeat_n(1, ids.len()));
        if padding.type_ids {
            match rows.type_ids(row) {
                Some(types) => write(&mut batch.type_ids, margins, 0, types.iter().copied()),
                None => write(&mut batch.type_ids, margins, 0, repeat_n(0, ids.len())),
            }
        }
        if padding.position_ids {
            write(&mut batch.position_ids, margins, 0, 0..ids.len() as u32);
        }
        batch.lengths.push(ids.len());
    }
    Ok(())
}

/// The indices of a window's rows, once it is known to be in bounds.
fn window(
    rows: usize,
    start: usize,
    count: usize,
    order: Option<&[usize]>,
) -> Result<impl Iterator<Item = usize> + Clone, Error> {
    let fits = |len| start.checked_add(count).is_some_and(|end| end <= len);
    match order {
        None if !fits(rows) => {
            return Err(Error::Mismatch(format!(
                "a window of {count} rows from row {start} ends past the {rows} rows"
            )));
        }
        Some(order) if !fits(order.len()) => {
            return Err(Error::Mismatch(format!(
                "a window of {count} rows from entry {start} ends past the {} entries of the order",
                order.len()
            )));
        }
        Some(order) => {
            if let Some(entry) = (start..start + count).find(|&entry| order[entry] >= rows) {
                return Err(Error::Mismatch(format!(
                    "entry {entry} of the order is {}, but there are only {rows} rows",
                    order[entry]
                )));
            }
        }
        None => {}
    }
    Ok((start..start + count).map(move |entry| order.map_or(entry, |order| order[entry])))
}

/// The window's width, once all its values are known to fit `T`.
fn measure<T: Element>(
    rows: &(impl RowSource + ?Sized),
    window: impl Iterator<Item = usize>,
    padding: &Padding,
) -> Result<usize, Error> {
    element::check::<T>(&[padding.id])?;
    let (mut longest, mut length) = (0, 0);
    for row in window {
        let ids = rows.ids(row);
        element::check::<T>(ids)?;
        if padding.type_ids
            && let Some(types) = rows.type_ids(row)
        {
            element::check::<T>(types)?;
            if types.len() != ids.len() {
                return Err(Error::Mismatch(format!(
                    "row {row} has {} ids but {} type ids",
                    ids.len(),
                    types.len()
                )));
            }
        }
        if ids.len() > length {
            (longest, length) = (row, ids.len());
        }
    }
    padding.width.of(longest, length)
}

#[inline]
fn write<T: Element>(out: &mut Vec<T>, margins: (usize, usize), fill: u32, row: impl Iterator<Item = u32>) {
    out.extend(repeat_n(cast::<T>(fill), margins.0));
    out.extend(row.map(cast::<T>));
    out.extend(repeat_n(cast::<T>(fill), margins.1));
}
