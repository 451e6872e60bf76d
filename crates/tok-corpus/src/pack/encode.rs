//! From a block of documents to the bytes that a shard holds for them: the part of packing that threads share.

use super::inputs::Item;
use super::journal::Position;
use super::{Dtype, Format, Packer};
use crate::{Error, Fault, Layout};

/// One block's documents. Its buffers are used again and again.
#[derive(Default)]
pub(super) struct Encoded {
    pub input: usize,
    pub layout: Option<Layout>,
    /// The ids of all its documents, in the shards' type.
    pub bytes: Vec<u8>,
    /// Each record's line, and its number of tokens or its fault.
    pub records: Vec<(u64, Result<usize, Box<Error>>)>,
    ids: Vec<u32>,
}

impl Encoded {
    /// Encodes the records of a block that aren't before `start`.
    pub fn fill(&mut self, packer: &Packer, (input, block): Item, start: Position) {
        (self.input, self.layout) = (input, block.as_ref().ok().map(|block| block.layout()));
        self.records.clear();
        // One long document must not hold memory for the rest of the job.
        self.bytes.clear();
        self.bytes.shrink_to(4 << 20);
        let first_line = if input == start.input { start.line } else { 0 };
        match block {
            Ok(block) => {
                block.visit_from(first_line, |line, text| {
                    let bad = |reason: String| Fault::Other.in_record(block.name(), line, &reason);
                    let tokens = text.and_then(|text| self.add(packer, &text).map_err(bad));
                    self.records.push((line, tokens.map_err(Box::new)));
                });
            }
            Err(Error::Record { line, fault: Fault::LineTooLong, .. })
                if line < first_line && packer.options.skip_bad_lines => {}
            Err(error) => self.records.push((0, Err(error.into()))),
        }
        self.ids.clear();
        self.ids.shrink_to(1 << 20);
    }

    fn add(&mut self, Packer { encoder, settings, .. }: &Packer, text: &str) -> Result<usize, String> {
        let ids = &mut self.ids;
        ids.clear();
        ids.extend(settings.bos_id);
        ids.extend(&settings.more_start_ids);
        encoder.encode(text, settings.split_special_tokens.then_some(&settings.markers), ids)?;
        ids.push(settings.eos_id);
        // Unlike a maximum, this is one instruction for many ids on any processor.
        let bits = ids.iter().fold(0, |bits, id| bits | id);
        if u64::from(bits) >= settings.vocab_size.next_power_of_two() {
            return Err(format!("it has an id beyond the vocabulary's {}", settings.vocab_size));
        }
        if settings.format == Format::Megatron && i32::try_from(ids.len()).is_err() {
            return Err(format!("{} tokens are too many for one document in Megatron's files", ids.len()));
        }
        match settings.dtype {
            Dtype::Uint16 => append(&mut self.bytes, ids, |id| (id as u16).to_le_bytes()),
            Dtype::Uint32 | Dtype::Int32 => append(&mut self.bytes, ids, u32::to_le_bytes),
        }
        Ok(ids.len())
    }
}

fn append<const N: usize>(bytes: &mut Vec<u8>, ids: &[u32], to_bytes: impl Fn(u32) -> [u8; N]) {
    let start = bytes.len();
    bytes.resize(start + N * ids.len(), 0);
    bytes[start..].as_chunks_mut().0.iter_mut().zip(ids).for_each(|(cell, &id)| *cell = to_bytes(id));
}
