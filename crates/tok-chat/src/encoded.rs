//! Ids with their assistant mask, through truncation and padding.

use tok_batch::{Batch, Padding, Side};

use crate::{Error, Media, Warning};

/// One dialogue's tokens. As a slice of ids, it is a row for tok-batch's planner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoded {
    pub(crate) ids: Vec<u32>,
    pub(crate) assistant_mask: Vec<bool>,
    pub(crate) media: Vec<Media>,
    pub(crate) warnings: Vec<Warning>,
}

impl Encoded {
    /// The ids.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// For each id, whether it is of the assistant's words or its end-of-turn token.
    pub fn assistant_mask(&self) -> &[bool] {
        &self.assistant_mask
    }

    /// Where each image, sound or video has its placeholders, in order.
    pub fn media(&self) -> &[Media] {
        &self.media
    }

    /// Each reason to doubt the ids or the mask, once. There is usually none.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Whether [`truncate`](Self::truncate) would take every token of the assistant's, and so leave nothing to
    /// learn from. A dialogue with no such token has none to lose.
    pub fn would_lose_answer(&self, max_length: usize, side: Side) -> bool {
        let mut mask = self.assistant_mask.iter();
        let first_kept =
            if side == Side::Left { mask.rev().position(|&on| on) } else { mask.position(|&on| on) };
        first_kept.is_some_and(|distance| distance >= max_length)
    }

    /// Drops tokens from one side until `max_length` are left.
    pub fn truncate(&mut self, max_length: usize, side: Side) {
        let excess = self.ids.len().saturating_sub(max_length);
        let start = if side == Side::Left { 0 } else { self.ids.len() - excess };
        self.ids.drain(start..start + excess);
        self.assistant_mask.drain(start..start + excess);
        let moved =
            |place: usize| if side == Side::Left { place.saturating_sub(excess) } else { place.min(start) };
        self.media.iter_mut().for_each(|it| it.tokens = moved(it.tokens.start)..moved(it.tokens.end));
    }
}

impl AsRef<[u32]> for Encoded {
    fn as_ref(&self) -> &[u32] {
        &self.ids
    }
}

/// Dialogues padded into a rectangle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// The ids and the attention mask.
    pub batch: Batch<i64>,
    /// In the same layout, 1 for the assistant's tokens, and 0 for the others and for padding.
    pub assistant_mask: Vec<i64>,
}

impl Window {
    /// The ids where the assistant mask is set, and elsewhere `ignore`, which is -100 for PyTorch.
    pub fn labels(&self, ignore: i64) -> Vec<i64> {
        let cells = self.batch.input_ids.iter().zip(&self.assistant_mask);
        cells.map(|(&id, &on)| if on == 1 { id } else { ignore }).collect()
    }
}

/// Pads rows and their masks alike.
///
/// # Errors
///
/// [`Error::Pad`] where [`tok_batch::pad`] fails, as for a row that is wider than a fixed width.
pub fn pad<'a>(rows: impl IntoIterator<Item = &'a Encoded>, padding: &Padding) -> Result<Window, Error> {
    let rows: Vec<&Encoded> = rows.into_iter().collect();
    let batch: Batch<i64> = tok_batch::pad(&rows, 0, rows.len(), None, padding)?;
    let mut flags = rows.iter().flat_map(|row| &row.assistant_mask);
    let cells = batch.attention_mask.iter().map(|&real| i64::from(real == 1 && flags.next() == Some(&true)));
    Ok(Window { assistant_mask: cells.collect(), batch })
}
