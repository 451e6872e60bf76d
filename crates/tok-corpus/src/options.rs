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
    /// One column of each row under a header. Commas, semicolons, tabs or bars separate the columns: whichever
    /// gives the header that column, or the one that Excel's `sep=` line names.
    Csv,
    /// The same, with tabs. The file's rows show whether it has quoting, and it is an error if they leave that open.
    Tsv,
    /// The same, with no quoting: a quote is a character like any other.
    PlainTsv,
    /// One column of each row of an Arrow stream or file. All else is as for [`Parquet`](Self::Parquet).
    Arrow,
    /// Each of the [documents that a program gives](crate::pack::Input::documents). They count as lines.
    Documents,
}

impl Layout {
    /// [`Jsonl`](Self::Jsonl) for a name that ends in `.jsonl` or `.ndjson`, packed or not,
    /// [`Parquet`](Self::Parquet) for `.parquet`, and [`Arrow`](Self::Arrow) for `.arrow`. Otherwise
    /// [`Text`](Self::Text), though [a reader](Options::layout) has more to say of `.json`, `.csv` and `.tsv`.
    pub fn for_name(name: &str) -> Self {
        match extension(name).as_str() {
            "jsonl" | "ndjson" => Self::Jsonl,
            "parquet" => Self::Parquet,
            "arrow" => Self::Arrow,
            _ => Self::Text,
        }
    }

    /// Whether it is read from a file's own bytes, and not from text.
    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow)
    }
}

/// The layout of a file whose name says that it has columns.
fn with_columns(name: &str) -> Option<Layout> {
    match extension(name).as_str() {
        "csv" => Some(Layout::Csv),
        "tsv" => Some(Layout::Tsv),
        _ => None,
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
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What one document is. The default, `None`, goes by [the file's name](Layout::for_name), but a
    /// `.json` file is JSON Lines if it has an object on each of several lines, or is one line that has the field.
    /// A `.csv` or `.tsv` file gives its rows, unless it was found in a folder of documents. An input that is left as
    /// one text, and looks like JSON records, is an [error](crate::Fault::LooksLikeJsonLines).
    pub layout: Option<Layout>,
    /// The key that holds a JSON line's text, which may be [nested](crate::json_field), or the column: `text` by
    /// default.
    pub field: String,
    /// The encoding of a file that has no byte-order mark: UTF-8 by default.
    pub encoding: Encoding,
    /// Whether invalid bytes, and lone surrogates in JSON, become U+FFFD instead of an error.
    pub lossy: bool,
    /// The longest line, CSV row, or Parquet or Arrow value to accept, which bounds memory: 256 MiB by default.
    pub max_line_bytes: usize,
    /// The longest input to accept as one document, once unpacked: 1 GiB by default.
    pub max_text_bytes: usize,
    /// If there are any, a [folder](crate::Listing) gives only the files that match one of these patterns, which are
    /// written as in .gitignore. One that ends in a name or an ending, as `*.md` does, also keeps files of a kind that
    /// would be passed over.
    pub include: Vec<String>,
    /// A folder gives no file that matches one of these.
    pub exclude: Vec<String>,
    /// Whether the layout only follows from a field's being named.
    pub(crate) is_layout_implied: bool,
    /// Whether the input was found in a folder of documents.
    pub(crate) is_among_documents: bool,
    /// Whether bad records are skipped, so that reading must go on after a line that is too long.
    pub(crate) skips_bad_records: bool,
    /// Whether the input belongs to a pack job that began with version 0 of the defaults. Then a folder gives all its
    /// files, TSV has quoting, and CSV, Arrow and whatever only looks like JSON Lines are one text.
    pub(crate) has_first_defaults: bool,
}

impl Options {
    /// Sets the layout and the field as a user gave them. A field with no layout asks for JSON Lines, or
    /// for a column of a `.csv` or `.tsv` file.
    pub fn choose(&mut self, layout: Option<Layout>, field: Option<&str>) {
        self.layout = layout.or(field.map(|_| Layout::Jsonl));
        field.into_iter().for_each(|field| field.clone_into(&mut self.field));
        self.is_layout_implied = layout.is_none() && field.is_some();
    }

    /// The layout of an input, as far as it can be told without reading.
    pub(crate) fn layout_of(&self, name: &str) -> Layout {
        match self.layout {
            Some(Layout::Jsonl) if self.is_layout_implied => with_columns(name).unwrap_or(Layout::Jsonl),
            Some(layout) => layout,
            None => match Layout::for_name(name) {
                Layout::Text | Layout::Arrow if self.has_first_defaults => Layout::Text,
                Layout::Text if !self.is_among_documents => with_columns(name).unwrap_or(Layout::Text),
                layout => layout,
            },
        }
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
            include: Vec::new(),
            exclude: Vec::new(),
            is_layout_implied: false,
            is_among_documents: false,
            skips_bad_records: false,
            has_first_defaults: false,
        }
    }
}
