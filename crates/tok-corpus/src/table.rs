//! Reads one column of strings from a Parquet or Arrow file.

mod arrow;
mod pages;
mod panics;
mod parquet;

use std::fs::File;

use self::arrow::ArrowColumn;
use self::parquet::ParquetColumn;
use crate::block::{BLOCK_BYTES, Row};
use crate::{Block, Error, Fault, Layout, Options};

/// Why the rest of a file can't be read.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a column has in one row.
enum Cell<'a> {
    Text(&'a [u8]),
    Null,
}

/// A column in one of the two formats.
trait Column: Send {
    /// The next row's cell, or `None` at the file's end.
    fn next(&mut self) -> Result<Option<Cell<'_>>, Failure>;

    /// How far into the file the rows so far reach, in bytes.
    fn position(&self) -> u64;
}

pub(crate) struct Table {
    column: Box<dyn Column>,
    /// The position that `advance` has last heard of.
    position: u64,
    advance: Box<dyn FnMut(u64) + Send>,
}

impl Table {
    pub(crate) fn open(
        name: &str,
        file: File,
        layout: Layout,
        options: &Options,
        advance: Box<dyn FnMut(u64) + Send>,
    ) -> Result<Self, Error> {
        let column = guarded(name, layout, || -> Result<Box<dyn Column>, Failure> {
            Ok(match layout {
                Layout::Arrow => Box::new(ArrowColumn::open(file, &options.field)?),
                _ => Box::new(ParquetColumn::open(file, options)?),
            })
        })?;
        Ok(Self { column, position: 0, advance })
    }

    /// Adds the next rows to an empty block. At the file's end there are none.
    pub(crate) fn fill(&mut self, block: &mut Block) -> Result<(), Error> {
        let input = block.input.clone();
        let options = &input.options;
        guarded(&input.name, input.layout, || {
            while block.size() < BLOCK_BYTES
                && let Some(cell) = self.column.next()?
            {
                let row = match cell {
                    Cell::Null => Row::Bad(format!("the column {:?} is null in this row", options.field)),
                    Cell::Text(text) if text.len() > options.max_line_bytes => Row::TooLong,
                    Cell::Text(text) => block.store(text)?,
                };
                block.rows.push((block.first_line + block.rows.len() as u64, row));
            }
            Ok(())
        })?;
        let position = self.column.position().max(self.position);
        (self.advance)(position - self.position);
        self.position = position;
        Ok(())
    }
}

/// The libraries answer some damaged files with a panic, which becomes an error like their others.
fn guarded<T>(name: &str, layout: Layout, read: impl FnOnce() -> Result<T, Failure>) -> Result<T, Error> {
    match panics::catch_quietly(read) {
        Ok(result) => result.map_err(|failure| match pages::ValueTooLong::behind(&failure) {
            Some(too_long) => Fault::LineTooLong.in_file(name, too_long),
            None => Error::unreadable(name, failure),
        }),
        Err(message) => Err(Error::unreadable(name, format!("damaged {layout:?}: {message}"))),
    }
}

fn no_column(name: &str, names: &[String]) -> Failure {
    format!("no column {name:?}; choose the field from {names:?}").into()
}

fn not_strings(name: &str) -> Failure {
    format!("the column {name:?} doesn't hold one string in each row").into()
}
