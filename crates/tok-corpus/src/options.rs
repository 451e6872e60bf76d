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
    /// One column of each row of a Parquet file, with the feature `parquet`. Rows count as lines. A file that
    /// starts as Parquet does is read as Parquet, whatever layout was asked for.
    Parquet,
}

impl Layout {
    /// [`Jsonl`](Self::Jsonl) for a name that ends in `.jsonl` or `.ndjson`, packed or not, and
    /// [`Parquet`](Self::Parquet) for `.parquet`. Otherwise [`Text`](Self::Text).
    pub fn for_name(name: &str) -> Self {
        match extension(name).as_str() {
            "jsonl" | "ndjson" => Self::Jsonl,
            "parquet" => Self::Parquet,
            _ => Self::Text,
        }
    }
}

/// In lowercase, and from before that of gzip or zstd.
pub(crate) fn extension(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let name = [".gz", ".zst", ".zstd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    name.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

/// The settings of a [`Reader`](crate::Reader).
///
/// ```
/// use tok_corpus::{Layout, Options, Reader};
///
/// let mut options = Options::default();
/// options.layout = Some(Layout::Lines);
/// options.encoding = "latin-1".parse()?;
/// let reader = Reader::new("menu.txt", &b"caf\xE9\r\nth\xE9"[..], &options)?;
/// assert_eq!(reader.documents().collect::<Result<Vec<_>, _>>()?, ["café", "thé"]);
/// # Ok::<(), tok_corpus::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What one document is. The default, `None`, goes by [the file's name](Layout::for_name).
    pub layout: Option<Layout>,
    /// The key that holds a JSON line's text, or the Parquet column: `text` by default.
    pub field: String,
    /// The encoding of a file that has no byte-order mark: UTF-8 by default.
    pub encoding: Encoding,
    /// Whether invalid bytes, and lone surrogates in JSON, become U+FFFD instead of an error.
    pub lossy: bool,
    /// The longest line or Parquet value to accept, which bounds memory: 256 MiB by default.
    pub max_line_bytes: usize,
    /// The longest input to accept as one document, once unpacked: 1 GiB by default.
    pub max_text_bytes: usize,
}

impl Options {
    /// Sets the layout and the field as a user gave them. A field with no layout asks for JSON Lines.
    pub fn choose(&mut self, layout: Option<Layout>, field: Option<&str>) {
        self.layout = layout.or(field.map(|_| Layout::Jsonl));
        field.into_iter().for_each(|field| field.clone_into(&mut self.field));
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layout: None,
            field: "text".to_owned(),
            encoding: Encoding::default(),
            lossy: false,
            max_line_bytes: 256 << 20,
            max_text_bytes: 1 << 30,
        }
    }
}
