//! What makes two runs the same job, besides their inputs.

use serde::{Deserialize, Serialize};

use super::format::Dtype;
use super::{Encoder, Format, PackOptions};

/// It goes up when a reader of the old format would misread the new.
pub(super) const VERSION: u32 = 1;

/// It goes up when the same options and inputs would give other shards. A job keeps the one that it began with.
pub(super) const DEFAULTS: u32 = 1;

/// The settings that change the shards only if a record is over them.
pub(super) const LIMITS: [&str; 2] = ["max_line_bytes", "max_text_bytes"];

/// Everything but the inputs that decides the shards' bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The version of the format of shards and manifest.
    pub(super) version: u32,
    /// The version of the defaults that the job began with. In version 0 there is no start id unless one is given,
    /// there are no markers, a folder gives all its files, and a CSV file is one text unless a field is named.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub defaults: u32,
    /// The tokenizer's fingerprint.
    pub(super) fingerprint: String,
    /// One more than its largest id.
    pub(super) vocab_size: u64,
    /// The shards' format.
    pub(super) format: Format,
    /// The type of their ids.
    pub(super) dtype: Dtype,
    /// The id after each document.
    pub eos_id: u32,
    /// The id before each document, if there is one.
    pub bos_id: Option<u32>,
    /// The ids between that and the document, where a template puts several before a text, as Whisper's does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_start_ids: Vec<u32>,
    /// The seed of the shuffle, if the documents were shuffled.
    pub shuffle: Option<u64>,
    /// The most tokens in a shard of more than one document.
    pub(super) shard_tokens: u64,
    /// Whether a special token's text was plain text.
    pub(super) split_special_tokens: bool,
    /// The ids that aren't special, and whose text was plain text too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) markers: Vec<u32>,
    /// The JSON key or column that held the text.
    pub(super) field: String,
    /// The encoding of inputs that had no byte-order mark.
    pub(super) encoding: String,
    /// Whether invalid bytes became U+FFFD.
    pub(super) lossy: bool,
    /// The longest line that was accepted. The first release didn't record it.
    pub(super) max_line_bytes: Option<u64>,
    /// The longest input that was accepted as one document. The first release didn't record it.
    pub(super) max_text_bytes: Option<u64>,
}

impl Settings {
    pub(super) fn new(encoder: &impl Encoder, options: &PackOptions, eos_id: u32) -> Result<Self, String> {
        let &PackOptions { format, shard_tokens, shuffle, split_special_tokens, ref input, .. } = options;
        let vocab_size = encoder.vocab_size() as u64;
        let start_ids = match (options.add_bos, options.bos_id) {
            (true, Some(id)) => vec![id],
            (true, None) => encoder.start_ids(),
            (false, None) => Vec::new(),
            (false, Some(id)) => return Err(format!("the start id {id} is given, and `add_bos` is off")),
        };
        for (name, id) in start_ids.iter().map(|&id| ("start", id)).chain([("end", eos_id)]) {
            if u64::from(id) >= vocab_size {
                return Err(format!(
                    "the {name} id {id} is not in the vocabulary, whose ids are below {vocab_size}"
                ));
            }
        }
        if shard_tokens == 0 {
            return Err("a shard must have room for at least 1 token".into());
        }
        let dtype = match format {
            _ if vocab_size <= 1 << 16 => Dtype::Uint16,
            Format::Npy => Dtype::Uint32,
            Format::Megatron if vocab_size <= 1 << 31 => Dtype::Int32,
            Format::Megatron => {
                return Err(format!("Megatron's files can't hold {vocab_size} different ids"));
            }
        };
        Ok(Self {
            version: VERSION,
            defaults: DEFAULTS,
            fingerprint: encoder.fingerprint(),
            vocab_size,
            format,
            dtype,
            eos_id,
            bos_id: start_ids.first().copied(),
            more_start_ids: start_ids.into_iter().skip(1).collect(),
            shuffle,
            shard_tokens,
            split_special_tokens,
            markers: if split_special_tokens { encoder.markers() } else { Vec::new() },
            field: input.field.clone(),
            encoding: input.encoding.name().to_owned(),
            lossy: input.lossy,
            max_line_bytes: Some(input.max_line_bytes as u64),
            max_text_bytes: Some(input.max_text_bytes as u64),
        })
    }

    /// The values of [`LIMITS`].
    pub(super) fn limits(&self) -> [Option<u64>; 2] {
        [self.max_line_bytes, self.max_text_bytes]
    }

    /// How an earlier job's settings, other than its limits, differ from those of `now`, as the end of "it holds …".
    pub(super) fn difference(&self, now: &Self) -> Option<String> {
        if self.fingerprint != now.fingerprint {
            let (then, now) = (&self.fingerprint, &now.fingerprint);
            return Some(format!(
                "shards from another tokenizer (its fingerprint is {then}, and this one's {now})"
            ));
        }
        let (then, now) = (serde_json::json!(self), serde_json::json!(now));
        // The type only follows from the format, which is the option to name.
        let counts = |key: &str| key != "dtype" && !LIMITS.contains(&key);
        // So do the markers from whether special tokens are split.
        let splits_alike = then["split_special_tokens"] == now["split_special_tokens"];
        let counts = |key: &str| counts(key) && (key != "markers" || splits_alike);
        let mut keys = then.as_object()?.keys().chain(now.as_object()?.keys());
        let key = keys.find(|&key| counts(key) && then[key] != now[key])?;
        Some(format!("shards made with {key} = {}, which is now {}", then[key], now[key]))
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}
