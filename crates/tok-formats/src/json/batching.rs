//! The truncation and padding that a tokenizer.json stores.
//!
//! Other libraries apply them to every call, so a new file gets none. A file that is edited keeps its own.

#[cfg(feature = "save")]
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
#[cfg(feature = "save")]
use tok_pipeline::spec::Metadata;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Batching {
    truncation: Value,
    padding: Value,
}

#[cfg(feature = "save")]
impl Batching {
    /// There is none if `path` is not a tokenizer.json.
    pub(crate) fn of_file(path: &Path) -> Self {
        let text = path.is_file().then(|| crate::place::Place::around(path).read_text(path).ok()).flatten();
        text.and_then(|text| super::parse(&text).ok()).unwrap_or_default()
    }

    /// Whether a tokenizer with this metadata has the same length and pad id.
    pub(crate) fn agrees_with(&self, metadata: &Metadata) -> bool {
        self.truncation["max_length"].as_u64() == metadata.max_length.map(|length| length as u64)
            && self.padding["pad_id"].as_u64() == metadata.pad_id.map(u64::from)
    }
}
