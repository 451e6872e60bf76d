//! `tok chat --pack`: dialogues side by side in rows of one length.

use anyhow::Result;
use serde::Serialize;
use tok_batch::Packing;
use tok_chat::Encoded;

use crate::output::json_line;

/// Dialogues are packed among as many neighbours as fill this many tokens, or [`ROWS`] rows if that is more.
const TOKENS: usize = 1 << 20;
const ROWS: usize = 16;
const IGNORED: i64 = -100;

#[derive(Serialize)]
struct Line<'a> {
    ids: &'a [i64],
    assistant_mask: &'a [i64],
    labels: &'a [i64],
    position_ids: &'a [i64],
    seq_lengths: Vec<usize>,
}

/// The dialogues that wait for a row. What is packed together depends on their lengths alone.
pub struct Packer {
    packing: Packing,
    capacity: usize,
    waiting: Vec<Encoded>,
    tokens: usize,
}

impl Packer {
    pub fn new(width: usize, pad_id: u32) -> Self {
        let capacity = TOKENS.max(width.saturating_mul(ROWS));
        Self { packing: Packing::new(width, pad_id), capacity, waiting: Vec::new(), tokens: 0 }
    }

    pub fn add(&mut self, dialogue: Encoded, out: &mut Vec<u8>) -> Result<()> {
        self.tokens += dialogue.ids().len().max(1);
        self.waiting.push(dialogue);
        if self.tokens < self.capacity { Ok(()) } else { self.flush(out) }
    }

    pub fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let window = tok_chat::pack(&std::mem::take(&mut self.waiting), &self.packing)?;
        let (labels, packed) = (window.labels(IGNORED), &window.packed);
        self.tokens = 0;
        for (row, seq_lengths) in window.sequence_lengths().enumerate() {
            let [ids, assistant_mask, labels, position_ids] =
                [&packed.input_ids, &window.assistant_mask, &labels, &packed.position_ids]
                    .map(|cells| &cells[row * packed.width..][..packed.width]);
            json_line(out, &Line { ids, assistant_mask, labels, position_ids, seq_lengths })?;
        }
        Ok(())
    }
}
