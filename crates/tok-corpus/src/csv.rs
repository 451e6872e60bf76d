//! Reads one column of a CSV or TSV file.

mod quoting;
mod rows;

use std::io::Cursor;

use self::quoting::Verdict;
use self::rows::Rows;
use crate::block::{BLOCK_BYTES, InputInfo, Row};
use crate::decode::Stream;
use crate::{Block, Error, Fault, Layout, head};

pub(crate) struct Csv {
    rows: Rows,
    column: usize,
    /// In a TSV file that hasn't yet shown whether it has quoting, the offset up to which that makes no difference.
    alike_until: Option<u64>,
}

impl Csv {
    /// Reads the header.
    pub(crate) fn open(
        mut stream: Stream,
        InputInfo { name, layout, options }: &InputInfo,
    ) -> Result<Self, Error> {
        let failure = |error| Error::io(name, error);
        let head = head::peek(&mut stream, &[]).map_err(failure)?;
        let start = head.trim_ascii_start();
        let stated = match *start.strip_prefix(b"\"").unwrap_or(start) {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] => Some(separator),
            _ => None,
        };
        let header_rows = 1 + usize::from(stated.is_some());
        let has_quoting = *layout != Layout::PlainTsv;
        let header = |separator| {
            let mut rows = Rows::new(Box::new(Cursor::new(head.clone())), separator, has_quoting);
            (0..header_rows).for_each(|_| _ = rows.advance());
            rows.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect::<Vec<_>>()
        };
        let usual: &[u8] = if *layout == Layout::Csv { b"|\t;," } else { b"\t" };
        let fit = |&separator: &u8| (header(separator).contains(&options.field), header(separator).len());
        let separator = stated.or(usual.iter().copied().max_by_key(fit)).unwrap_or(b',');
        let names = header(separator);
        let column = find_column(name, &names, &options.field)?;

        let mut rows = Rows::new(stream, separator, has_quoting);
        rows.limit = BLOCK_BYTES;
        for _ in 0..header_rows {
            if let Some((line, Some(_))) = rows.advance().map_err(failure)? {
                let reason = format!("line {line}: the header is malformed or too long");
                return Err(Error::unreadable(name, reason));
            }
        }
        rows.limit = options.max_line_bytes;
        rows.width = names.len();
        // A spreadsheet's `sep=` line, or a name in quotes, shows that the file has quoting.
        let shows_quoting = stated.is_some() || start.starts_with(b"\"");
        let is_in_doubt = *layout == Layout::Tsv && !shows_quoting && !options.has_first_defaults;
        Ok(Self { rows, column, alike_until: is_in_doubt.then_some(0) })
    }

    /// Adds the next rows to an empty block. At the file's end there are none.
    pub(crate) fn fill(&mut self, block: &mut Block) -> Result<(), Error> {
        let input = block.input.clone();
        let failure = |error| Error::io(&input.name, error);
        while block.size() < BLOCK_BYTES {
            if self.alike_until.is_some_and(|end| self.rows.offset >= end) {
                // The rows so far are handed out before any fault.
                if !block.rows.is_empty() {
                    break;
                }
                self.settle_quoting(&input.name)?;
            }
            let Some((line, fault)) = self.rows.advance().map_err(failure)? else { break };
            let row = match fault {
                Some(fault) => fault,
                None if self.rows.is_filler() => continue,
                None => match self.rows.cell(self.column) {
                    Ok(text) => block.store(text).map_err(failure)?,
                    Err(reason) => Row::Bad(reason),
                },
            };
            block.rows.push((line, row));
            // The row that is too long may never end, and a pipe may have no more to give yet.
            if self.rows.is_skipping || self.rows.is_drained() {
                break;
            }
        }
        Ok(())
    }

    fn settle_quoting(&mut self, name: &str) -> Result<(), Error> {
        let verdict = quoting::judge(&mut self.rows, self.column).map_err(|error| Error::io(name, error))?;
        self.alike_until = None;
        match verdict {
            Verdict::Quoted => {}
            Verdict::Plain => self.rows.stop_quoting(),
            Verdict::Alike(bytes) => self.alike_until = Some(self.rows.offset + bytes),
            Verdict::Ambiguous(line) => {
                let reason = format!(
                    "line {line}: a cell starts with a quote, and nothing shows whether that is part of its text"
                );
                return Err(Fault::AmbiguousQuotes.in_file(name, reason));
            }
        }
        Ok(())
    }
}

fn find_column(file: &str, names: &[String], field: &str) -> Result<usize, Error> {
    if names.iter().filter(|&name| name == field).count() > 1 {
        return Err(Error::unreadable(file, format!("several columns are called {field:?}")));
    }
    match names.iter().position(|name| name == field) {
        Some(column) => Ok(column),
        // An empty file has no rows to lack the column.
        None if names.is_empty() => Ok(0),
        None => {
            Err(Fault::NoColumn
                .in_file(file, format!("no column {field:?}; choose the field from {names:?}")))
        }
    }
}
