//! How to read a file.

use crate::Encoding;

/// What one document is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// The whole file, with its line endings as they are.
    Text,
    /// Each line, without its LF, CRLF or CR. An empty line is an empty document.
    Lines,
    /// One field of each line's JSON object. Blank lines are skipped.
    Jsonl,
}

impl Layout {
    /// [`Jsonl`](Self::Jsonl) for a name that ends in `.jsonl` or `.ndjson`, packed or not. Otherwise
    /// [`Text`](Self::Text).
    pub fn for_name(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let name = [".gz", ".zst", ".zstd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
        if name.ends_with(".jsonl") || name.ends_with(".ndjson") { Self::Jsonl } else { Self::Text }
    }
}

/// The settings of a [`Reader`](crate::Reader).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What one document is. The default, `None`, goes by [the file's name](Layout::for_name).
    pub layout: Option<Layout>,
    /// The key that holds a JSON line's text: `text` by default.
    pub field: String,
    /// The encoding of a file that has no byte-order mark: UTF-8 by default.
    pub encoding: Encoding,
    /// Whether invalid bytes, and lone surrogates in JSON, become U+FFFD instead of an error.
    pub lossy: bool,
    /// The longest line to accept, which bounds memory: 256 MiB by default. [`Layout::Text`] has no limit.
    pub max_line_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layout: None,
            field: "text".to_owned(),
            encoding: Encoding::default(),
            lossy: false,
            max_line_bytes: 256 << 20,
        }
    }
}
