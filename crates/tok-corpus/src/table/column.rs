//! A column of strings, as the Parquet and the Arrow reader both give it.

/// Why the rest of a file can't be read.
pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a column has in one row.
pub(super) enum Cell<'a> {
    Text(&'a [u8]),
    Null,
}

/// A column in one of the two formats.
pub(super) trait Column: Send {
    /// The next row's cell, or `None` at the file's end.
    fn next(&mut self) -> Result<Option<Cell<'_>>, Failure>;

    /// How far into the file the rows so far reach, in bytes.
    fn position(&self) -> u64;
}

pub(super) fn no_column(name: &str, names: &[String]) -> Failure {
    format!("no column {name:?}; choose the field from {names:?}").into()
}

pub(super) fn not_strings(name: &str) -> Failure {
    format!("the column {name:?} doesn't hold one string in each row").into()
}
