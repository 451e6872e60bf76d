//! Planning windows over a stream of rows, in bounded memory.

use std::collections::VecDeque;
use std::iter::{Enumerate, Fuse};

use crate::error::require;
use crate::{Error, Planner};

/// Some rows, each with its index in the stream.
type Window<R> = Vec<(usize, R)>;

impl Planner {
    /// Cuts a stream into windows, holding at most `look_ahead` rows and grouping only among those.
    ///
    /// A window lists its rows, each with its index in the stream. A row that fits no window
    /// yields an error, and the stream goes on without it.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] if `look_ahead`, a limit or the width is 0.
    ///
    /// # Examples
    ///
    /// ```
    /// let rows = [vec![1, 2, 3], vec![4], vec![5, 6, 7], vec![8]];
    /// let planner = tok_batch::Planner::new().batch_size(2).group_by_length(true);
    /// let mut windows = planner.stream(rows, 1000)?;
    /// assert_eq!(windows.next().unwrap()?, [(1, vec![4]), (3, vec![8])]);
    /// # Ok::<(), tok_batch::Error>(())
    /// ```
    pub fn stream<I>(
        &self,
        rows: I,
        look_ahead: usize,
    ) -> Result<impl Iterator<Item = Result<Window<I::Item>, Error>> + use<I>, Error>
    where
        I: IntoIterator<Item: AsRef<[u32]>>,
    {
        self.validate()?;
        require(look_ahead > 0, "the look-ahead", look_ahead, "at least 1")?;
        let rows = rows.into_iter().enumerate().fuse();
        Ok(Windows { planner: *self, rows, look_ahead, held: Vec::new(), ready: VecDeque::new() })
    }
}

/// The iterator that [`Planner::stream`] returns.
struct Windows<I: Iterator> {
    planner: Planner,
    rows: Fuse<Enumerate<I>>,
    look_ahead: usize,
    held: Window<I::Item>,
    ready: VecDeque<Window<I::Item>>,
}

impl<I: Iterator<Item: AsRef<[u32]>>> Windows<I> {
    fn refill(&mut self) -> Result<(), Error> {
        while self.held.len() < self.look_ahead
            && let Some((index, row)) = self.rows.next()
        {
            self.planner.width_alone(index, row.as_ref().len())?;
            self.held.push((index, row));
        }
        let more_may_come = self.held.len() == self.look_ahead;
        let lengths: Vec<usize> = self.held.iter().map(|(_, row)| row.as_ref().len()).collect();
        let plan = self.planner.plan_lengths(&lengths)?;
        let mut rows: Vec<_> = self.held.drain(..).map(Some).collect();
        for window in plan.windows() {
            let members = plan.order()[window.clone()].iter().filter_map(|&row| rows[row].take());
            self.ready.push_back(members.collect());
        }
        // The last window may have room left, so it waits for the next rows. Not when grouping:
        // there it holds the longest rows, which would then wait for ever.
        if more_may_come && !self.planner.group_by_length && self.ready.len() > 1 {
            self.held.extend(self.ready.pop_back().into_iter().flatten());
        }
        Ok(())
    }
}

impl<I: Iterator<Item: AsRef<[u32]>>> Iterator for Windows<I> {
    type Item = Result<Window<I::Item>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty()
            && let Err(error) = self.refill()
        {
            return Some(Err(error));
        }
        self.ready.pop_front().map(Ok)
    }
}
