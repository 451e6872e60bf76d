//! Reads one column of strings from a Parquet file, a page at a time.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{Compression, Type};
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::ByteArrayType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::block::{BLOCK_BYTES, Row};
use crate::{Block, Error, Options};

/// Rows to ask for at once. Each keeps its page in memory, and a long text may have a page to itself.
const STEP: usize = 16;

pub(crate) struct Table {
    file: SerializedFileReader<File>,
    column: usize,
    /// The definition level of a value that isn't null.
    defined: i16,
    /// The column in the row group before `next_group`.
    values: Option<ColumnReaderImpl<ByteArrayType>>,
    next_group: usize,
    rows_read: u64,
    file_bytes: u64,
    advance: Box<dyn FnMut(u64) + Send>,
}

impl Table {
    pub(crate) fn open(
        name: &str,
        file: File,
        options: &Options,
        advance: Box<dyn FnMut(u64) + Send>,
    ) -> Result<Self, Error> {
        let file_bytes = file.metadata().map_err(|error| Error::io(name, error))?.len();
        let file = guarded(name, || SerializedFileReader::new(file))?;
        let column = find_column(&file, &options.field).map_err(|reason| Error::unreadable(name, reason))?;
        let defined = file.metadata().file_metadata().schema_descr().column(column).max_def_level();
        Ok(Self { file, column, defined, values: None, next_group: 0, rows_read: 0, file_bytes, advance })
    }

    /// Adds the next rows to an empty block. At the file's end there are none.
    pub(crate) fn fill(&mut self, block: &mut Block) -> Result<(), Error> {
        let (origin, before) = (block.origin.clone(), self.position());
        guarded(&origin.name, || {
            while block.size() < BLOCK_BYTES && self.step(block)? {}
            Ok(())
        })?;
        self.rows_read += block.rows.len() as u64;
        let stated: i128 =
            self.file.metadata().row_groups().iter().map(|group| i128::from(group.num_rows())).sum();
        if block.rows.is_empty() && i128::from(self.rows_read) != stated {
            let reason = format!("damaged Parquet: it has {} rows, and claims {stated}", self.rows_read);
            return Err(Error::unreadable(&origin.name, reason));
        }
        let step = self.position() - before;
        (self.advance)(step);
        Ok(())
    }

    /// How far into the file the rows so far would reach if all were equally long.
    fn position(&self) -> u64 {
        let rows = self.file.metadata().file_metadata().num_rows().max(1) as f64;
        (self.file_bytes as f64 * (self.rows_read as f64 / rows).min(1.0)) as u64
    }

    /// Adds a few rows, or moves to the next row group. Returns whether there may be more.
    fn step(&mut self, block: &mut Block) -> Result<bool, ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let rows = match &mut self.values {
            Some(column) => column.read_records(STEP, Some(&mut levels), None, &mut values)?.0,
            None => 0,
        };
        if rows == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(false);
            }
            let column = self.file.get_row_group(self.next_group)?.get_column_reader(self.column)?;
            self.values = Some(get_typed_column_reader(column));
            self.next_group += 1;
        }
        let mut values = values.iter().map(|value| value.data());
        for row in 0..rows {
            // A column that can't be null has no levels.
            let is_defined = levels.get(row).is_none_or(|&level| level == self.defined);
            let (line, options) = (block.first_line + block.rows.len() as u64, &block.origin.options);
            let row = match is_defined.then(|| values.next()).flatten() {
                None => Row::Bad(format!("the column {:?} is null in this row", options.field)),
                Some(text) if text.len() > options.max_line_bytes => Row::TooLong,
                Some(text) => block.store(text),
            };
            block.rows.push((line, row));
        }
        Ok(true)
    }
}

/// The index of the column, or why it can't be read. A struct's field is named as in `meta.text`.
fn find_column(file: &SerializedFileReader<File>, name: &str) -> Result<usize, String> {
    let columns = file.metadata().file_metadata().schema_descr().columns();
    let names: Vec<String> = columns.iter().map(|column| column.path().string()).collect();
    let index = names.iter().position(|known| known == name);
    let index = index.ok_or_else(|| format!("no column {name:?}; choose the field from {names:?}"))?;
    if columns[index].physical_type() != Type::BYTE_ARRAY || columns[index].max_rep_level() > 0 {
        return Err(format!("the column {name:?} doesn't hold one string in each row"));
    }
    let chunks = file.metadata().row_groups().iter().filter_map(|group| group.columns().get(index));
    let is_rare = |codec: Compression| matches!(codec, Compression::BROTLI(_) | Compression::LZO);
    if chunks.map(|chunk| chunk.compression()).any(is_rare) {
        return Err("Parquet with Brotli or LZO isn't read; write it with snappy, zstd, gzip or lz4".into());
    }
    Ok(index)
}

/// The parquet crate answers some damaged files with a panic.
fn guarded<T>(name: &str, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Error> {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(result) => result.map_err(|error| Error::unreadable(name, error)),
        Err(_) => Err(Error::unreadable(name, "damaged Parquet")),
    }
}
