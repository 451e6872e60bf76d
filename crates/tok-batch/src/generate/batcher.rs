//! One left-padded batch: merging, marking finished rows, and trimming.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::state::{SearchState, check_like};
use super::{BatchTensor, Finish, Output, Request, Tensor};
use crate::Error;
use crate::error::require_shape;

/// Rows of different lengths, aligned on the right. A beam request has several adjacent rows with one uid.
///
/// ```
/// use tok_batch::generate::{Request, SeqBatcher};
///
/// let request = |length, max_length| Request::new(vec![7; length]).max_length(max_length);
/// let short: SeqBatcher = SeqBatcher::new(&[(0, request(4, 30)), (1, request(10, 30))])?;
/// assert_eq!(short.offsets(), [6, 0]);
/// assert_eq!(short.positions()[..10], [0, 0, 0, 0, 0, 0, 0, 1, 2, 3]);
///
/// let mut batch: SeqBatcher = SeqBatcher::new(&[(1, request(10, 30))])?;
/// batch.add_batch(&mut SeqBatcher::new(&[(2, request(18, 18))])?)?;
/// assert_eq!((batch.offsets(), batch.width()), (vec![8, 0], 18));
///
/// batch.exit_criteria(&[None, None]);
/// assert_eq!(batch.collect_and_trim()[0].uid, 2);
/// assert_eq!((batch.offsets(), batch.width()), (vec![0], 10));
/// # Ok::<(), tok_batch::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SeqBatcher<T = Tensor> {
    rows: Vec<Row>,
    width: usize,
    pub(super) state: SearchState<T>,
}

#[derive(Debug, Clone)]
struct Row {
    uid: u64,
    /// The number of padded columns on the left.
    offset: usize,
    prompt_length: usize,
    max_length: usize,
    end_tokens: Arc<[u32]>,
    /// Once marked: why, and the last token if the model never saw it.
    exit: Option<(Finish, Option<u32>)>,
}

impl<T: BatchTensor> Default for SeqBatcher<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), width: 0, state: SearchState::of_ids(&[]) }
    }
}

impl<T: BatchTensor> SeqBatcher<T> {
    /// A batch of prompts, each with its uid. It has no cache yet.
    ///
    /// # Errors
    ///
    /// If a prompt is empty, or a uid comes twice.
    pub fn new(requests: &[(u64, Request)]) -> Result<Self, Error> {
        check_unique(requests.iter().map(|(uid, _)| *uid))?;
        let prompts: Vec<&[u32]> = requests.iter().map(|(_, request)| &request.prompt[..]).collect();
        if prompts.iter().any(|prompt| prompt.is_empty()) {
            return Err(Error::empty_prompt());
        }
        let width = prompts.iter().map(|prompt| prompt.len()).max().unwrap_or(0);
        let row = |(uid, request): &(u64, Request)| Row {
            uid: *uid,
            offset: width - request.prompt.len(),
            prompt_length: request.prompt.len(),
            max_length: request.limit(),
            end_tokens: request.end_tokens.as_deref().unwrap_or_default().into(),
            exit: None,
        };
        Ok(Self { rows: requests.iter().map(row).collect(), width, state: SearchState::of_ids(&prompts) })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Each row's uid.
    pub fn uids(&self) -> Vec<u64> {
        self.rows.iter().map(|row| row.uid).collect()
    }

    /// Each row's number of padded columns.
    pub fn offsets(&self) -> Vec<usize> {
        self.rows.iter().map(|row| row.offset).collect()
    }

    /// `[rows, width]`: each token's place in its own sequence, and 0 for padding.
    pub fn positions(&self) -> Vec<u32> {
        let positions = |row: &Row| {
            let offset = row.offset;
            (0..self.width).map(move |column| column.saturating_sub(offset) as u32)
        };
        self.rows.iter().flat_map(positions).collect()
    }

    /// The keys and values of all columns.
    pub fn cache(&self) -> &[T] {
        &self.state.cache
    }

    /// Sets the keys and values of all columns, after the model has run the prompts.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if a tensor doesn't have the batch's rows and columns.
    pub fn set_cache(&mut self, cache: Vec<T>) -> Result<(), Error> {
        check_like(&cache, &cache, self.len(), self.width)?;
        self.state.cache = cache;
        Ok(())
    }

    /// Adds a column after the model has run it: a token for each row, with its keys and values.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] unless there is one id for each row, and the tensors are one column of the batch's own.
    pub fn push_column(&mut self, ids: &[u32], cache: Vec<T>) -> Result<(), Error> {
        require_shape("the column of ids", &[ids.len()], &[self.len()])?;
        check_like(&cache, &self.state.cache, self.len(), 1)?;
        let mut column = SearchState::of_ids(&ids.chunks(1).collect::<Vec<_>>());
        column.cache = cache;
        column.hidden = Tensor::padding(&[self.len(), 1, self.state.hidden.shape()[2]], Some(1));
        column.logits = Tensor::padding(&self.state.logits.shape(), None);
        if !self.is_empty() {
            self.state.append_columns(column);
            self.width += 1;
        }
        Ok(())
    }

    /// Moves the rows of `other` below ours, padding the narrower batch on the left.
    /// After an error, both are as they were.
    ///
    /// # Errors
    ///
    /// If the two share a uid, or their caches or search states have different shapes.
    pub fn add_batch(&mut self, other: &mut Self) -> Result<(), Error> {
        if self.is_empty() {
            std::mem::swap(self, other);
        }
        if other.is_empty() {
            return Ok(());
        }
        check_unique(self.requests().chain(other.requests()).map(|(uid, _)| uid))?;
        check_like(&other.state.cache, &self.state.cache, other.len(), other.width)?;
        let sizes = |batch: &Self| [batch.state.hidden.shape()[2], batch.state.logits.shape()[1]];
        require_shape("the search state", &sizes(other), &sizes(self))?;

        let mut other = std::mem::take(other);
        self.widen(other.width);
        other.widen(self.width);
        self.rows.extend(other.rows);
        self.state.append_rows(other.state);
        Ok(())
    }

    /// Marks the rows that produced an end token or reached their maximum length, padding not counted.
    ///
    /// `pending[row]` is a token that the row has chosen but the model hasn't seen. It counts as the
    /// row's last, which saves a forward pass for a row that it ends.
    pub fn exit_criteria(&mut self, pending: &[Option<u32>]) {
        for (index, row) in self.rows.iter_mut().enumerate().filter(|(_, row)| row.exit.is_none()) {
            let length = self.width - row.offset;
            let pending = pending.get(index).copied().flatten().filter(|_| length < row.max_length);
            // An end token in the prompt ends nothing.
            let seen = self.state.ids.cell(index, self.width - 1).filter(|_| length > row.prompt_length);
            if pending.or(seen.map(|cell| cell[0])).is_some_and(|last| row.end_tokens.contains(&last)) {
                row.exit = Some((Finish::Eos, pending));
            } else if length + usize::from(pending.is_some()) >= row.max_length {
                row.exit = Some((Finish::Length, pending));
            }
        }
    }

    /// Marks a request's rows for a reason of the caller's.
    pub fn finish(&mut self, uid: u64, finish: Finish) {
        for row in self.rows.iter_mut().filter(|row| row.uid == uid) {
            row.exit = Some((finish.clone(), None));
        }
    }

    /// Removes the marked rows and returns them, then cuts the padding that all the others share.
    pub fn collect_and_trim(&mut self) -> Vec<Output> {
        let (mut outputs, mut survivors) = (Vec::new(), Vec::new());
        for (index, row) in self.rows.iter_mut().enumerate() {
            let Some((finish, pending)) = row.exit.take() else {
                survivors.push(index);
                continue;
            };
            let seen = self.state.ids.cells(index).skip(row.prompt_length).map(|cell| cell[0]);
            outputs.push(Output { uid: row.uid, ids: seen.chain(pending).collect(), finish });
        }
        self.keep(&survivors);
        outputs
    }

    /// Each request's uid and rows.
    pub(super) fn requests(&self) -> impl Iterator<Item = (u64, Range<usize>)> {
        let mut end = 0;
        self.rows.chunk_by(|a, b| a.uid == b.uid).map(move |rows| {
            end += rows.len();
            (rows[0].uid, end - rows.len()..end)
        })
    }

    /// Each row's uid and length without padding.
    pub(super) fn lengths(&self) -> Vec<(u64, usize)> {
        self.rows.iter().map(|row| (row.uid, self.width - row.offset)).collect()
    }

    /// Moves the chosen requests into a batch of their own.
    pub(super) fn split_off(&mut self, chosen: impl Fn(u64) -> bool) -> Self {
        let (leaving, staying): (Vec<_>, Vec<_>) =
            (0..self.len()).partition(|&row| chosen(self.rows[row].uid));
        if staying.is_empty() {
            return std::mem::take(self);
        }
        let other = self.gather(&leaving);
        self.keep(&staying);
        other
    }

    /// Keeps these rows, which may repeat. Keeping all in order, as most steps do, touches nothing.
    pub(super) fn keep(&mut self, rows: &[usize]) {
        if !rows.iter().copied().eq(0..self.len()) {
            *self = self.gather(rows);
        }
    }

    /// A trimmed batch of these rows.
    pub(super) fn gather(&self, rows: &[usize]) -> Self {
        let Some(shared) = rows.iter().map(|&row| self.rows[row].offset).min() else {
            return Self::default();
        };
        let mut state = self.state.gather(rows);
        state.trim_left(shared);
        let trimmed = |&row: &usize| Row { offset: self.rows[row].offset - shared, ..self.rows[row].clone() };
        Self { rows: rows.iter().map(trimmed).collect(), width: self.width - shared, state }
    }

    fn widen(&mut self, width: usize) {
        let gap = width.saturating_sub(self.width);
        self.state.pad_left(gap);
        self.rows.iter_mut().for_each(|row| row.offset += gap);
        self.width += gap;
    }
}

fn check_unique(mut uids: impl Iterator<Item = u64>) -> Result<(), Error> {
    let mut seen = HashSet::new();
    uids.find(|&uid| !seen.insert(uid)).map_or(Ok(()), |uid| Err(Error::DuplicateUid(uid)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batcher_moves_the_cache_with_its_rows() {
        let keys = |cells: &[[f32; 2]]| {
            vec![
                Tensor::from_cells(
                    &[1, 2, cells.len(), 1],
                    Some(2),
                    cells.iter().map(|cell| Some(&cell[..])),
                )
                .unwrap(),
            ]
        };
        let mut batch = SeqBatcher::new(&[(0, Request::new([5]))]).unwrap();
        let mut other = SeqBatcher::new(&[(1, Request::new([6]).end_tokens([8, 9]))]).unwrap();
        batch.set_cache(keys(&[[1.0, 2.0]])).unwrap();
        assert!(matches!(batch.add_batch(&mut other), Err(Error::Mismatch(_))));
        assert_eq!(batch.add_batch(&mut batch.clone()), Err(Error::DuplicateUid(0)));
        other.set_cache(keys(&[[3.0, 4.0]])).unwrap();
        other.push_column(&[7], keys(&[[5.0, 6.0]])).unwrap();

        batch.add_batch(&mut other).unwrap();
        assert_eq!(batch.state.mask.to_dense(), [0, 1, 1, 1]);
        assert_eq!(batch.cache()[0].shape(), [2, 2, 2, 1]);
        assert_eq!(batch.cache()[0].to_dense(), [0.0, 1.0, 0.0, 2.0, 3.0, 5.0, 4.0, 6.0]);

        batch.exit_criteria(&[Some(9), Some(9)]);
        let outputs: Vec<_> =
            batch.collect_and_trim().into_iter().map(|out| (out.uid, out.ids, out.finish)).collect();
        assert_eq!(outputs, [(1, vec![7, 9], Finish::Eos)]);
        assert_eq!(batch.cache(), keys(&[[1.0, 2.0]]));
    }
}
