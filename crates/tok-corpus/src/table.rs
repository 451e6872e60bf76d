//! Reads one column of strings from a Parquet or Arrow file.

mod arrow;
mod column;
mod pages;
mod panics;
mod parquet;

use std::fs::File;

use self::arrow::ArrowColumn;
use self::column::{Cell, Column, Failure};
use self::parquet::ParquetColumn;
use crate::block::{BLOCK_BYTES, Row};
use crate::{Block, Error, Fault, Layout, Options};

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
