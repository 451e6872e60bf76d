//! Cuts a stream into rows and cells.
//!
//! The parser accepts any bytes, and so would join or cut rows that are quoted wrongly. Each cell is therefore
//! held to the bytes that it came from, and each row to the header's width.

use std::io::{self, Read};
use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::block::{BLOCK_BYTES, Row, count_line_ends};
use crate::decode::{Stream, read_some};

const BAD_QUOTE: &str = "a quote opens a cell and doesn't close at its end; write each quote in it twice";

pub(super) struct Rows {
    input: Buffered,
    parser: csv_core::Reader,
    separator: u8,
    has_quoting: bool,
    /// The longest row to accept.
    pub limit: usize,
    /// The header's number of cells. Those past it are counted and not kept, since a row may have millions.
    pub width: usize,
    /// The current row's cells, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    cell_count: usize,
    has_text_past_width: bool,
    /// The current cell as the file has it.
    raw: Vec<u8>,
    /// How the current row uses quotes.
    pub quotes: Quotes,
    /// The line of the next byte, and whether a CR came before that.
    line: u64,
    after_cr: bool,
    /// How many bytes have been parsed.
    pub offset: u64,
    /// Whether the stream is in the middle of a row that is too long.
    pub is_skipping: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Quotes {
    /// A quote stands in a cell that isn't in quotes, as in `6 feet 2"`.
    pub has_bare: bool,
    /// A cell is in quotes and has doubled ones, as in `"6 feet 2"""`.
    pub has_doubled: bool,
}

impl Rows {
    pub fn new(stream: Stream, separator: u8, has_quoting: bool) -> Self {
        // With a line end after the last row, a row that is still open at the end has an open quote.
        let stream: Stream = Box::new(stream.chain(&b"\n"[..]));
        Self {
            input: Buffered { stream, buffer: Vec::new(), unread: 0..0 },
            parser: parser(separator, has_quoting),
            separator,
            has_quoting,
            limit: usize::MAX,
            width: usize::MAX,
            text: Vec::new(),
            ends: Vec::new(),
            cell_count: 0,
            has_text_past_width: false,
            raw: Vec::new(),
            quotes: Quotes::default(),
            line: 1,
            after_cr: false,
            offset: 0,
            is_skipping: false,
        }
    }

    /// From the next row on, a quote is a character like any other.
    pub fn stop_quoting(&mut self) {
        self.parser = parser(self.separator, false);
        self.has_quoting = false;
    }

    /// The line of the next byte.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the next byte is the LF of a CRLF.
    pub fn is_amid_crlf(&self) -> bool {
        self.after_cr && self.input.unread().starts_with(b"\n")
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.text[std::mem::replace(start, end)..end]))
    }

    /// Whether this is one of the empty rows that spreadsheets write where cells were once in use.
    pub fn is_filler(&self) -> bool {
        self.width > 1 && !self.has_text_past_width && self.cells().all(is_blank)
    }

    /// The current row's cell in a column, or why the row doesn't fit the header.
    pub fn cell(&self, column: usize) -> Result<&[u8], String> {
        let fits = self.cell_count >= self.width && !self.has_text_past_width;
        let misfit = || format!("the row has {} cells, and the header {}", self.cell_count, self.width);
        self.cells().nth(column).filter(|_| fits).ok_or_else(misfit)
    }

    /// Whether the next row would have to wait for a read.
    pub fn is_drained(&self) -> bool {
        self.input.unread().trim_ascii_start().is_empty()
    }

    /// The next `length` bytes, or all that are left. They are still parsed afterwards.
    pub fn look_ahead(&mut self, length: usize) -> io::Result<&[u8]> {
        self.input.fill_to(length)?;
        let unread = self.input.unread();
        Ok(&unread[..length.min(unread.len())])
    }

    /// Moves to the next row, and returns its line and any fault.
    pub fn advance(&mut self) -> io::Result<Option<(u64, Option<Row>)>> {
        let (mut line, mut fault, mut length, mut buffer) = (None, None, 0, [0; 1024]);
        self.clear();
        loop {
            if self.input.unread.is_empty() {
                self.input.fill_to(1)?;
            }
            let input = self.input.unread();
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
            self.raw.try_reserve(raw.len())?;
            self.raw.extend_from_slice(raw);
            self.text.try_reserve(written)?;
            self.text.extend_from_slice(&buffer[..written]);
            self.input.unread.start += read;
            self.offset += read as u64;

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
        self.cell_count = 0;
        self.has_text_past_width = false;
        self.quotes = Quotes::default();
    }

    /// Returns whether the cell has only one reading.
    fn end_cell(&mut self) -> bool {
        let start = self.ends.last().copied().unwrap_or(0);
        let is_clear = !self.has_quoting || self.check_quotes(start);
        self.cell_count += 1;
        if self.cell_count <= self.width {
            self.ends.push(self.text.len());
        } else {
            self.has_text_past_width |= !is_blank(&self.text[start..]);
            self.text.truncate(start);
        }
        self.raw.clear();
        is_clear
    }

    /// Notes how the cell at `start` uses quotes, and returns whether it has only one reading.
    fn check_quotes(&mut self, start: usize) -> bool {
        let raw = &self.raw[..self.raw.len().saturating_sub(1)];
        let text = &self.text[start..];
        let quotes = memchr::memchr_iter(b'"', text).count();
        if !raw.starts_with(b"\"") {
            self.quotes.has_bare |= quotes > 0;
            return true;
        }
        if raw.ends_with(b"\"") && raw.len() == text.len() + quotes + 2 {
            self.quotes.has_doubled |= quotes > 0;
            return true;
        }
        // As in `"Hi," she said`, from a program that quotes nothing. Unless the quote has swallowed a separator
        // or a line end, the cell is just what the file has.
        self.quotes.has_bare = true;
        self.text.splice(start.., raw.iter().copied());
        memchr::memchr3(self.separator, b'\n', b'\r', raw).is_none()
    }
}

/// A buffered stream that can look further ahead than one read.
struct Buffered {
    stream: Stream,
    buffer: Vec<u8>,
    unread: Range<usize>,
}

impl Buffered {
    fn unread(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// Reads until `length` bytes are unread, or the stream ends.
    fn fill_to(&mut self, length: usize) -> io::Result<()> {
        if self.unread.len() >= length {
            return Ok(());
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        let size = length.max(BLOCK_BYTES);
        self.buffer.try_reserve_exact(size.saturating_sub(self.buffer.len()))?;
        self.buffer.resize(size, 0);
        while self.unread.len() < length {
            match read_some(&mut self.stream, &mut self.buffer[self.unread.end..])?.len() {
                0 => break,
                fresh => self.unread.end += fresh,
            }
        }
        Ok(())
    }
}

fn parser(separator: u8, has_quoting: bool) -> csv_core::Reader {
    ReaderBuilder::new().delimiter(separator).quoting(has_quoting).build()
}

fn is_blank(cell: &[u8]) -> bool {
    cell.trim_ascii().is_empty()
}
