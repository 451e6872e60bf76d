//! Dialogues side by side in rows of one length, as padding-free trainers take them.

use tok_batch::{Packed, Packing};

use crate::{Encoded, Error};

/// Dialogues packed into rows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackedWindow {
    /// The ids, the position ids and the segment ids, and where each dialogue went.
    pub packed: Packed<i64>,
    /// In the same layout, 1 for the assistant's tokens, and 0 for the others and for padding.
    pub assistant_mask: Vec<i64>,
}

impl PackedWindow {
    /// The ids where the assistant mask is set, and elsewhere `ignore`, which is -100 for PyTorch. A dialogue's first
    /// token is ignored too, since it would be predicted from the dialogue before it.
    pub fn labels(&self, ignore: i64) -> Vec<i64> {
        let cells = self.packed.input_ids.iter().zip(&self.assistant_mask).zip(&self.packed.position_ids);
        cells.map(|((&id, &on), &position)| if on == 1 && position > 0 { id } else { ignore }).collect()
    }

    /// For each row, the lengths of its dialogues from left to right. The rest of the row is padding.
    pub fn sequence_lengths(&self) -> impl Iterator<Item = Vec<usize>> {
        let rows = self.packed.segment_ids.chunks(self.packed.width.max(1));
        rows.map(|row| row.chunk_by(i64::eq).filter(|run| run[0] != 0).map(<[i64]>::len).collect())
    }
}

/// Packs whole dialogues and their masks alike.
///
/// # Errors
///
/// [`Error::Pad`] where [`tok_batch::pack`] fails, as for a dialogue that is longer than a row.
pub fn pack<'a>(
    rows: impl IntoIterator<Item = &'a Encoded>,
    packing: &Packing,
) -> Result<PackedWindow, Error> {
    let rows: Vec<&Encoded> = rows.into_iter().collect();
    let packed: Packed<i64> = tok_batch::pack(&rows, packing)?;
    let assistant_mask =
        packed.lay_out(rows.iter().map(|row| row.assistant_mask().iter().map(|&on| on.into())), 0);
    Ok(PackedWindow { packed, assistant_mask })
}
