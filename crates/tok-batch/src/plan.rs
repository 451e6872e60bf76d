//! Choosing which rows share a window, and putting results back in input order.

use std::ops::Range;

use crate::error::require;
use crate::{Error, RowSource, Width};

/// The limits of a window, and whether to group rows by length. With no limit, all rows share one window.
///
/// ```
/// let rows = [9, 2, 9, 2].map(|length| vec![7; length]);
/// let plan = tok_batch::Planner::new().batch_size(2).group_by_length(true).plan(&rows)?;
/// assert_eq!(plan.windows(), [0..2, 2..4]);
/// assert_eq!(plan.padding_share(), 0.0);
/// # Ok::<(), tok_batch::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[must_use]
pub struct Planner {
    batch_size: Option<usize>,
    max_tokens: Option<usize>,
    pub(crate) group_by_length: bool,
    width: Width,
}

impl Planner {
    /// No limits and no grouping.
    pub fn new() -> Self {
        Self::default()
    }

    /// At most this many rows in a window.
    pub fn batch_size(self, rows: usize) -> Self {
        Self { batch_size: Some(rows), ..self }
    }

    /// At most this many cells (rows × padded width) in a window.
    pub fn max_tokens(self, cells: usize) -> Self {
        Self { max_tokens: Some(cells), ..self }
    }

    /// Both limits, as a user gave them. With neither, a window has at most 32 rows.
    pub fn limits(self, batch_size: Option<usize>, max_tokens: Option<usize>) -> Self {
        Self { batch_size: batch_size.or(max_tokens.is_none().then_some(32)), max_tokens, ..self }
    }

    /// Whether to sort the rows by length, shortest first. Equally long rows keep their order.
    pub fn group_by_length(self, group_by_length: bool) -> Self {
        Self { group_by_length, ..self }
    }

    /// The width that the windows will be padded to, so that the budget counts it.
    pub fn width(self, width: Width) -> Self {
        Self { width, ..self }
    }

    /// Plans the windows of `rows`.
    ///
    /// # Errors
    ///
    /// If a limit or the width is 0, or a row alone is over the token budget or a fixed width.
    pub fn plan(&self, rows: &(impl RowSource + ?Sized)) -> Result<Plan, Error> {
        let lengths: Vec<usize> = (0..rows.row_count()).map(|row| rows.ids(row).len()).collect();
        self.plan_lengths(&lengths)
    }

    /// Plans the windows of rows with these lengths.
    pub(crate) fn plan_lengths(&self, lengths: &[usize]) -> Result<Plan, Error> {
        self.validate()?;
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        if self.group_by_length {
            order.sort_by_key(|&row| lengths[row]);
        }
        let mut plan = Plan { order, windows: Vec::new(), tokens: 0.0, cells: 0.0 };
        let (mut start, mut width) = (0, 0);
        for end in 0..lengths.len() {
            let row = plan.order[end];
            let own = self.width_alone(row, lengths[row])?;
            if !self.fits(end - start + 1, width.max(own)) {
                plan.close(start..end, width);
                (start, width) = (end, 0);
            }
            width = width.max(own);
            plan.tokens += lengths[row] as f64;
        }
        if start < lengths.len() {
            plan.close(start..lengths.len(), width);
        }
        Ok(plan)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        require(self.batch_size != Some(0), "the batch size", 0, "at least 1")?;
        require(self.max_tokens != Some(0), "the token budget", 0, "at least 1")?;
        self.width.of(0, 0).map(drop)
    }

    /// The width of a window that holds only this row.
    pub(crate) fn width_alone(&self, row: usize, length: usize) -> Result<usize, Error> {
        let width = self.width.of(row, length)?;
        match self.max_tokens {
            Some(budget) if width > budget => {
                let reason = format!(
                    "alone takes {width} cells, over the budget of {budget}: truncate it or raise the budget"
                );
                Err(Error::RowTooLong { row, reason })
            }
            _ => Ok(width),
        }
    }

    fn fits(&self, rows: usize, width: usize) -> bool {
        self.batch_size.is_none_or(|max| rows <= max)
            && self.max_tokens.is_none_or(|max| rows.checked_mul(width).is_some_and(|cells| cells <= max))
    }
}

/// An order of the rows, cut into windows.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    order: Vec<usize>,
    windows: Vec<Range<usize>>,
    tokens: f64,
    cells: f64,
}

impl Plan {
    /// The rows in the order that the windows hold them: the `order` to give [`pad`](crate::pad).
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The windows, as ranges of [`order`](Self::order).
    pub fn windows(&self) -> &[Range<usize>] {
        &self.windows
    }

    /// For each input row, its place in [`order`](Self::order).
    pub fn inverse(&self) -> Vec<usize> {
        let mut inverse = vec![0; self.order.len()];
        for (place, &row) in self.order.iter().enumerate() {
            inverse[row] = place;
        }
        inverse
    }

    /// Takes one result for each row, window after window, and returns them in input order.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if there are more or fewer.
    pub fn restore<T>(&self, mut results: Vec<T>) -> Result<Vec<T>, Error> {
        if results.len() != self.order.len() {
            return Err(Error::Mismatch(format!(
                "got {} results for a plan of {} rows",
                results.len(),
                self.order.len()
            )));
        }
        let mut homes = self.order.clone();
        for place in 0..homes.len() {
            while homes[place] != place {
                let home = homes[place];
                results.swap(place, home);
                homes.swap(place, home);
            }
        }
        Ok(results)
    }

    /// The share of all cells that are padding, from 0 to 1.
    pub fn padding_share(&self) -> f64 {
        if self.windows.is_empty() { 0.0 } else { 1.0 - self.tokens / self.cells }
    }

    fn close(&mut self, window: Range<usize>, width: usize) {
        self.cells += window.len() as f64 * width as f64;
        self.windows.push(window);
    }
}
