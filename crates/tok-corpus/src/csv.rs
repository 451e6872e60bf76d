//! Reads one column of a CSV or TSV file.
//!
//! The parser accepts any bytes, and so would join or cut rows that are quoted wrongly. Each cell is therefore
//! held to the bytes that it came from, and each row to the header's width.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::block::{BLOCK_BYTES, Origin, Row, count_line_ends};
use crate::decode::Stream;
use crate::{Block, Error, Layout, head};

const BAD_QUOTE: &str = "a quote opens a cell and doesn't close at its end; write each quote in it twice";

pub(crate) struct Csv {
    rows: Rows,
    column: usize,
    width: usize,
}

impl Csv {
    /// Reads the header.
    pub(crate) fn open(mut stream: Stream, Origin { name, layout, options }: &Origin) -> Result<Self, Error> {
        let failure = |error| Error::io(name, error);
        let head = head::peek(&mut stream, &[]).map_err(failure)?;
        let stated = match *head.trim_ascii_start().strip_prefix(b"\"").unwrap_or(head.trim_ascii_start()) {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] => Some(separator),
            _ => None,
        };
        let header = |separator| {
            let mut rows = Rows::new(Box::new(Cursor::new(head.clone())), separator, usize::MAX);
            (0..=usize::from(stated.is_some())).for_each(|_| _ = rows.advance());
            rows.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect::<Vec<_>>()
        };
        let usual: &[u8] = if *layout == Layout::Tsv { b"\t" } else { b"|\t;," };
        let fit = |&separator: &u8| (header(separator).contains(&options.field), header(separator).len());
        let separator = stated.or(usual.iter().copied().max_by_key(fit)).unwrap_or(b',');

        let (names, field) = (header(separator), &options.field);
        let column = match names.iter().filter(|&name| name == field).count() {
            // An empty file has no rows to lack the column.
            0 if !names.is_empty() => Err(format!("no column {field:?}; choose the field from {names:?}")),
            2.. => Err(format!("several columns are called {field:?}")),
            _ => Ok(names.iter().position(|name| name == field).unwrap_or(0)),
        };
        let column = column.map_err(|reason| Error::unreadable(name, reason))?;
        let mut rows = Rows::new(stream, separator, BLOCK_BYTES);
        for _ in 0..=usize::from(stated.is_some()) {
            if let Some((line, Some(_))) = rows.advance().map_err(failure)? {
                return Err(Error::unreadable(
                    name,
                    format!("line {line}: the header is malformed or too long"),
                ));
            }
        }
        rows.limit = options.max_line_bytes;
        Ok(Self { rows, column, width: names.len() })
    }

    /// Adds the next rows to an empty block. At the file's end there are none.
    pub(crate) fn fill(&mut self, block: &mut Block) -> Result<(), Error> {
        while block.size() < BLOCK_BYTES
            && let Some((line, fault)) =
                self.rows.advance().map_err(|error| Error::io(block.name(), error))?
        {
            let (rows, width) = (&self.rows, self.width);
            let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
            let row = match (fault, rows.cells().nth(self.column)) {
                (Some(fault), _) => fault,
                // Spreadsheets write the rows and columns that were once in use.
                _ if width > 1 && rows.cells().all(is_blank) => continue,
                (_, Some(text)) if rows.ends.len() >= width && rows.cells().skip(width).all(is_blank) => {
                    block.store(text)
                }
                _ => Row::Bad(format!("the row has {} cells, and the header {width}", rows.ends.len())),
            };
            block.rows.push((line, row));
            // The row that is too long may never end, and a pipe may have no more to give yet.
            if self.rows.is_skipping || self.rows.input.buffer().trim_ascii().is_empty() {
                break;
            }
        }
        Ok(())
    }
}

struct Rows {
    input: BufReader<Stream>,
    parser: csv_core::Reader,
    separator: u8,
    limit: usize,
    /// The current row's cells, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    /// The current cell as the file has it.
    raw: Vec<u8>,
    /// The line of the next byte, and whether a CR came before that.
    line: u64,
    after_cr: bool,
    /// Whether the stream is in the middle of a row that is too long.
    is_skipping: bool,
}

impl Rows {
    fn new(stream: Stream, separator: u8, limit: usize) -> Self {
        // With a line end after the last row, a row that is still open at the end has an open quote.
        let input = BufReader::with_capacity(BLOCK_BYTES, Box::new(stream.chain(&b"\n"[..])) as Stream);
        let (parser, (text, ends, raw)) =
            (ReaderBuilder::new().delimiter(separator).build(), Default::default());
        Self {
            input,
            parser,
            separator,
            limit,
            text,
            ends,
            raw,
            line: 1,
            after_cr: false,
            is_skipping: false,
        }
    }

    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.text[std::mem::replace(start, end)..end]))
    }

    /// Moves to the next row, and returns its line and any fault.
    fn advance(&mut self) -> io::Result<Option<(u64, Option<Row>)>> {
        let (mut line, mut fault, mut length, mut buffer) = (None, None, 0, [0; 1024]);
        self.clear();
        loop {
            let input = self.input.fill_buf()?;
            if input.is_empty() {
                return Ok(line.map(|line| (line, Some(Row::Bad(BAD_QUOTE.into())))));
            }
            let (result, read, written) = self.parser.read_field(input, &mut buffer);
            let mut raw = &input[..read];
            let lines = count_line_ends(raw) - u64::from(self.after_cr && raw.starts_with(b"\n"));
            self.after_cr = raw.last().map_or(self.after_cr, |&last| last == b'\r');
            self.line += lines;
            if line.is_none() {
                raw = &raw[raw.iter().take_while(|byte| b"\r\n".contains(byte)).count()..];
                line = (!raw.is_empty() && !self.is_skipping).then(|| self.line - count_line_ends(raw));
            }
            length += raw.len();
            self.raw.extend_from_slice(raw);
            self.text.extend_from_slice(&buffer[..written]);
            self.input.consume(read);

            let ends_row = result == ReadFieldResult::Field { record_end: true };
            if self.is_skipping {
                (self.is_skipping, length) = (!ends_row, 0);
                self.clear();
                continue;
            }
            if length - usize::from(ends_row) > self.limit {
                self.is_skipping = !ends_row;
                return Ok(Some((line.unwrap_or(self.line), Some(Row::TooLong))));
            }
            if matches!(result, ReadFieldResult::Field { .. }) && !self.end_cell() {
                fault = Some(Row::Bad(BAD_QUOTE.into()));
            }
            if ends_row {
                return Ok(Some((line.unwrap_or(self.line), fault)));
            }
        }
    }

    fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.raw.clear();
    }

    /// Returns whether the cell has only one reading.
    fn end_cell(&mut self) -> bool {
        let start = self.ends.last().copied().unwrap_or(0);
        let (raw, text) = (&self.raw[..self.raw.len().saturating_sub(1)], &self.text[start..]);
        let quotes = memchr::memchr_iter(b'"', text).count();
        let is_whole = raw.ends_with(b"\"") && raw.len() == text.len() + quotes + 2;
        let mut is_clear = true;
        if raw.starts_with(b"\"") && !is_whole {
            // As in `"Hi," she said`, from a program that quotes nothing. Unless the quote has swallowed a separator
            // or a line end, the cell is just what the file has.
            is_clear = memchr::memchr3(self.separator, b'\n', b'\r', raw).is_none();
            self.text.splice(start.., raw.iter().copied());
        }
        self.ends.push(self.text.len());
        self.raw.clear();
        is_clear
    }
}
