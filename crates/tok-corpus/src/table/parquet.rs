//! A column of a Parquet file, read a page at a time.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{Compression, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::serialized_reader::SerializedPageReader;

use super::column::{Cell, Column, Failure, no_column, not_strings};
use super::pages::CheckedPages;
use crate::Options;

/// Rows to ask for at once. Each keeps its page in memory, and a long text may have a page to itself.
const STEP: usize = 16;

pub(super) struct ParquetColumn {
    pages: Arc<CheckedPages>,
    metadata: ParquetMetaData,
    file_bytes: u64,
    index: usize,
    /// The definition level of a value that isn't null.
    defined: i16,
    /// The column in the row group before `next_group`.
    group: Option<ColumnReaderImpl<ByteArrayType>>,
    next_group: usize,
    step: Step,
    rows_read: u64,
}

/// The rows that were last decoded, and how many of them have been handed out.
#[derive(Default)]
struct Step {
    rows: usize,
    /// One for each row, or none in a column that can't be null.
    levels: Vec<i16>,
    /// One for each row that isn't null.
    values: Vec<ByteArray>,
    next_row: usize,
    next_value: usize,
}

impl ParquetColumn {
    pub fn open(file: File, options: &Options) -> Result<Self, Failure> {
        let file_bytes = file.metadata()?.len();
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&file)?;
        let index = find_column(&metadata, &options.field)?;
        let defined = metadata.file_metadata().schema_descr().column(index).max_def_level();
        // To go on after a value that is too long, its page has to be unpacked all the same.
        let longest_value = if options.skips_bad_records { usize::MAX } else { options.max_line_bytes };
        Ok(Self {
            pages: Arc::new(CheckedPages { file, longest_value }),
            metadata,
            file_bytes,
            index,
            defined,
            group: None,
            next_group: 0,
            step: Step::default(),
            rows_read: 0,
        })
    }

    /// Decodes a few more rows. Returns whether there were any.
    fn take_step(&mut self) -> Result<bool, Failure> {
        let Step { rows, levels, values, next_row, next_value } = &mut self.step;
        (*rows, *next_row, *next_value) = (0, 0, 0);
        levels.clear();
        values.clear();
        loop {
            if let Some(group) = &mut self.group {
                *rows = group.read_records(STEP, Some(levels), None, values)?.0;
            }
            if *rows > 0 {
                return Ok(true);
            }
            let Some(group) = self.metadata.row_groups().get(self.next_group) else { return Ok(false) };
            let chunk = group.column(self.index);
            let pages =
                SerializedPageReader::new(self.pages.clone(), chunk, group.num_rows().try_into()?, None)?;
            self.group = Some(ColumnReaderImpl::new(chunk.column_descr_ptr(), Box::new(pages)));
            self.next_group += 1;
        }
    }

    fn check_row_count(&self) -> Result<(), Failure> {
        let stated: i128 = self.metadata.row_groups().iter().map(|group| i128::from(group.num_rows())).sum();
        if i128::from(self.rows_read) != stated {
            return Err(
                format!("damaged Parquet: it has {} rows, and claims {stated}", self.rows_read).into()
            );
        }
        Ok(())
    }
}

impl Column for ParquetColumn {
    fn next(&mut self) -> Result<Option<Cell<'_>>, Failure> {
        if self.step.next_row == self.step.rows && !self.take_step()? {
            return self.check_row_count().map(|()| None);
        }
        let step = &mut self.step;
        let is_defined = step.levels.get(step.next_row).is_none_or(|&level| level == self.defined);
        let value = step.values.get(step.next_value).filter(|_| is_defined);
        step.next_row += 1;
        step.next_value += usize::from(is_defined);
        self.rows_read += 1;
        Ok(Some(value.map_or(Cell::Null, |value| Cell::Text(value.data()))))
    }

    /// As if all rows were equally long.
    fn position(&self) -> u64 {
        let rows = self.metadata.file_metadata().num_rows().max(1) as f64;
        (self.file_bytes as f64 * (self.rows_read as f64 / rows).min(1.0)) as u64
    }
}

/// The index of the column, or why it can't be read. A struct's field is named as in `meta.text`.
fn find_column(metadata: &ParquetMetaData, name: &str) -> Result<usize, Failure> {
    let columns = metadata.file_metadata().schema_descr().columns();
    let names: Vec<String> = columns.iter().map(|column| column.path().string()).collect();
    let index = names.iter().position(|known| known == name).ok_or_else(|| no_column(name, &names))?;
    if columns[index].physical_type() != Type::BYTE_ARRAY || columns[index].max_rep_level() > 0 {
        return Err(not_strings(name));
    }
    let chunks = metadata.row_groups().iter().filter_map(|group| group.columns().get(index));
    let is_rare = |codec: Compression| matches!(codec, Compression::BROTLI(_) | Compression::LZO);
    if chunks.map(|chunk| chunk.compression()).any(is_rare) {
        return Err("Parquet with Brotli or LZO isn't read; write it with snappy, zstd, gzip or lz4".into());
    }
    Ok(index)
}
