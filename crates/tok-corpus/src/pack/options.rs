//! What a job is given besides its inputs.

use super::Format;
use crate::Options;

/// A tokenizer, as far as packing needs one.
pub trait Encoder: Send + Sync {
    /// A text that differs between any two encoders that give different ids.
    fn fingerprint(&self) -> String;

    /// One more than the largest id.
    fn vocab_size(&self) -> usize;

    /// The id that usually ends a document, if there is one.
    fn eos_id(&self) -> Option<u32>;

    /// The ids that usually come before a text. By default there are none.
    fn start_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    /// The ids that aren't special, and that untrusted text must not give either. By default there are none.
    fn markers(&self) -> Vec<u32> {
        Vec::new()
    }

    /// Appends the ids of one document, with no template. If the text is untrusted, it comes with the job's markers.
    ///
    /// # Errors
    ///
    /// Why the text has no ids. That makes it a bad record.
    fn encode(&self, text: &str, untrusted: Option<&[u32]>, ids: &mut Vec<u32>) -> Result<(), String>;
}

/// The settings of a [`Packer`](super::Packer).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackOptions {
    /// The files to write: numpy's by default.
    pub format: Format,
    /// The most tokens in a shard: 100 million by default. A longer document gets a shard to itself.
    pub shard_tokens: u64,
    /// The id after each document. The default, `None`, is the tokenizer's end token.
    pub eos_id: Option<u32>,
    /// The id before each document. The default, `None`, is whatever the tokenizer's template puts before a text.
    pub bos_id: Option<u32>,
    /// Whether to write any id before each document, as is the default.
    pub add_bos: bool,
    /// The seed of a shuffle of all documents, which needs room on the disk for a second copy of the shards. By
    /// default they keep their order.
    pub shuffle: Option<u64>,
    /// Whether a special token's text in a document is plain text, as it is by default.
    pub split_special_tokens: bool,
    /// Whether to count a bad record and go on, instead of stopping.
    pub skip_bad_lines: bool,
    /// How to read the inputs.
    pub input: Options,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self {
            format: Format::Npy,
            shard_tokens: 100_000_000,
            eos_id: None,
            bos_id: None,
            add_bos: true,
            shuffle: None,
            split_special_tokens: true,
            skip_bad_lines: false,
            input: Options::default(),
        }
    }
}
