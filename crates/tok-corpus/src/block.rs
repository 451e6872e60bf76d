//! From a block's bytes to its documents: the part of reading that can run on any thread.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr_iter, memchr2, memrchr2};

use crate::{Encoding, Error, Fault, Layout, Options, json};

/// Large enough to be worth a hand-over between threads, small enough to stay in cache.
pub(crate) const BLOCK_BYTES: usize = 256 << 10;

/// The input that a block came from.
#[derive(Debug)]
pub(crate) struct InputInfo {
    pub(crate) name: String,
    pub(crate) layout: Layout,
    /// With the encoding that the input turned out to have.
    pub(crate) options: Options,
}

/// Some whole documents, read but not yet checked or parsed.
#[derive(Debug)]
pub struct Block {
    pub(crate) input: Arc<InputInfo>,
    pub(crate) bytes: Vec<u8>,
    /// 1 if the first byte finishes the CRLF of the block before, and otherwise 0.
    pub(crate) start: usize,
    pub(crate) first_line: u64,
    /// The bytes and characters of that line in earlier blocks. There are some only in a stretch of a text.
    pub(crate) column: [usize; 2],
    /// For a file with columns, each row's line, and its place in `bytes` or why it has none.
    pub(crate) rows: Vec<(u64, Row)>,
}

#[derive(Debug)]
pub(crate) enum Row {
    Text(Range<usize>),
    Bad(String),
    TooLong,
}

/// A text, and where it was found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document<'a> {
    /// The text, borrowed from its block where possible.
    pub text: Cow<'a, str>,
    /// The line that it starts on, or its row in a Parquet or Arrow file, from 1.
    pub line: u64,
}

impl Block {
    /// The name of the input.
    pub fn name(&self) -> &str {
        &self.input.name
    }

    /// What one document of the input is.
    pub fn layout(&self) -> Layout {
        self.input.layout
    }

    /// The documents, in order. A faulty one gives an error, and those after it still follow.
    pub fn documents(&self) -> impl Iterator<Item = Result<Document<'_>, Error>> {
        self.unchecked().map(|(line, bytes)| Ok(Document { text: self.parse(bytes?, line)?, line }))
    }

    /// Like [`documents`](Self::documents), but a JSON line is given whole, for the caller to parse.
    pub fn records(&self) -> impl Iterator<Item = Result<Document<'_>, Error>> {
        self.unchecked().map(|(line, bytes)| Ok(Document { text: self.check(bytes?, line)?, line }))
    }

    /// The bytes of memory that it holds.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.rows[..])
    }

    /// Keeps the text of a row.
    pub(crate) fn store(&mut self, text: &[u8]) -> io::Result<Row> {
        self.bytes.try_reserve(text.len())?;
        self.bytes.extend_from_slice(text);
        Ok(Row::Text(self.bytes.len() - text.len()..self.bytes.len()))
    }

    /// Lends `visit` each of the [`documents`](Self::documents) in turn, which is quicker for JSON Lines.
    ///
    /// # Errors
    ///
    /// The fault of the first document that has one, or the first error of `visit`.
    pub fn visit<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Document<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut quick = json::Quick::default();
        for (line, bytes) in self.unchecked() {
            visit(&Document { text: self.parse_with(&mut quick, bytes?, line)?, line })?;
        }
        Ok(())
    }

    /// Lends `visit` each document from a line on, or its fault, with its line. Those before it aren't parsed.
    pub(crate) fn visit_from(&self, first: u64, mut visit: impl FnMut(u64, Result<Cow<'_, str>, Error>)) {
        let mut quick = json::Quick::default();
        for (line, bytes) in self.unchecked().filter(|&(line, _)| line >= first) {
            visit(line, bytes.and_then(|bytes| self.parse_with(&mut quick, bytes, line)));
        }
    }

    fn parse_with<'a>(
        &self,
        quick: &'a mut json::Quick,
        bytes: &'a [u8],
        line: u64,
    ) -> Result<Cow<'a, str>, Error> {
        if self.layout() == Layout::Jsonl
            && bytes.len() >= json::Quick::WORTHWHILE
            && let Some(text) = quick.field(bytes, &self.input.options.field)
        {
            return Ok(text.into());
        }
        self.parse(bytes, line)
    }

    fn parse<'a>(&self, bytes: &'a [u8], line: u64) -> Result<Cow<'a, str>, Error> {
        let options = &self.input.options;
        let text = match self.check(bytes, line)? {
            text if self.layout() != Layout::Jsonl => Ok(text),
            Cow::Borrowed(record) => json::text(record, options),
            Cow::Owned(record) => json::text(&record, options).map(|text| text.into_owned().into()),
        };
        text.map_err(|(fault, reason)| fault.in_record(self.name(), line, &reason))
    }

    /// Each record's line and bytes.
    fn unchecked(&self) -> impl Iterator<Item = (u64, Result<&[u8], Error>)> {
        let layout = self.layout();
        let whole = (layout == Layout::Text).then_some(&self.bytes[..]);
        let by_line = matches!(layout, Layout::Lines | Layout::Jsonl);
        let lines = lines(if by_line { &self.bytes[self.start..] } else { &[] });
        let numbered = (self.first_line..).zip(whole.into_iter().chain(lines));
        let texts = numbered.filter_map(move |(line, mut bytes)| {
            if layout == Layout::Jsonl {
                // Joining files leaves their byte-order marks between the records.
                bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
                if bytes.trim_ascii_start().is_empty() {
                    return None;
                }
            }
            Some((line, Ok(bytes)))
        });
        texts.chain(self.rows.iter().map(|(line, row)| (*line, self.row(row, *line))))
    }

    fn row(&self, row: &Row, line: u64) -> Result<&[u8], Error> {
        match row {
            Row::Text(range) => Ok(&self.bytes[range.clone()]),
            Row::TooLong => Err(Error::line_too_long(self.name(), line, self.input.options.max_line_bytes)),
            Row::Bad(reason) => Err(Fault::Other.in_record(self.name(), line, reason)),
        }
    }

    /// The whole block as text.
    pub(crate) fn text(&self) -> Result<String, Error> {
        if self.layout().is_binary() {
            let reason = format!("this is {:?}, where text is expected", self.layout());
            return Err(Error::unreadable(self.name(), reason));
        }
        let text = self.check(&self.bytes[self.start..], self.first_line)?;
        Ok(["\n".repeat(self.start).as_str(), &text].concat())
    }

    /// `bytes`, which start on `line`, as text.
    fn check<'a>(&self, bytes: &'a [u8], line: u64) -> Result<Cow<'a, str>, Error> {
        let position = match simdutf8::compat::from_utf8(bytes) {
            Ok(text) => return Ok(text.into()),
            Err(_) if self.input.options.lossy => return Ok(String::from_utf8_lossy(bytes)),
            Err(error) => error.valid_up_to(),
        };
        let valid = &bytes[..position];
        let error = |line, rest: String| Error::Record {
            line,
            fault: Fault::Encoding,
            message: format!("{}: line {line}, {rest}", self.name()),
        };
        let not_utf8 =
            |byte: usize| format!("byte {byte}: 0x{:02X} is not valid UTF-8 here", bytes[position]);
        if !self.rows.is_empty() {
            return Err(error(line, not_utf8(position + 1)));
        }
        let line = line + count_line_ends(valid);
        let before = &valid[memrchr2(b'\n', b'\r', valid).map_or(0, |end| end + 1)..];
        let [earlier_bytes, earlier_chars] = if before.len() == valid.len() { self.column } else { [0; 2] };
        let encoding = self.input.options.encoding;
        Err(if encoding == Encoding::default() {
            error(line, not_utf8(earlier_bytes + before.len() + 1))
        } else {
            let character = earlier_chars + String::from_utf8_lossy(before).chars().count() + 1;
            error(line, format!("character {character}: not valid {}", encoding.name()))
        })
    }
}

/// Each line without its LF, CRLF or CR.
fn lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, ending) = rest.split_at(memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        rest = ending.strip_prefix(b"\r\n").or(ending.get(1..)).unwrap_or_default();
        Some(line)
    })
}

pub(crate) fn count_line_ends(bytes: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}
