//! Tells whether a TSV file has quoting.
//!
//! Spreadsheets and pandas put a cell in quotes, as in CSV, if it has a quote, a tab or a line end. Most other
//! programs quote nothing, so that `"Hello` is just a text. The rows ahead are read both ways, and the way that fits
//! them better holds for the rest of the file.

use std::io::{self, Cursor};

use super::rows::Rows;

/// How far to look ahead, unless one row is longer.
const WINDOW: usize = 1 << 20;

pub(super) enum Verdict {
    Quoted,
    Plain,
    /// Both readings give the same texts for so many bytes.
    Alike(u64),
    /// Both fit, and their texts differ from this line on.
    Ambiguous(u64),
}

/// What one reading makes of some rows.
#[derive(Default)]
struct Reading {
    /// Each row's line, counted within these rows, and its text.
    texts: Vec<(u64, Vec<u8>)>,
    /// The rows that a program which writes this way would never write.
    misfits: usize,
    has_doubled_quotes: bool,
    /// The number of bytes, and where the last row starts.
    length: u64,
    last_start: usize,
}

/// Judges the rows that come next.
pub(super) fn judge(rows: &mut Rows, column: usize) -> io::Result<Verdict> {
    let (width, limit, first_line) = (rows.width, rows.limit, rows.line());
    let mut length = WINDOW;
    let window = loop {
        let ahead = rows.look_ahead(length)?;
        if ahead.len() < length {
            break ahead;
        }
        // The last row may be unfinished, and is judged with those after it.
        let whole = match memchr::memchr(b'"', ahead) {
            Some(_) => read(ahead, true, width, column)?.last_start,
            None => memchr::memrchr2(b'\n', b'\r', ahead).unwrap_or(0),
        };
        if whole > 0 {
            break &ahead[..whole];
        }
        if length >= limit {
            break ahead;
        }
        length = length.saturating_mul(2);
    };
    if memchr::memchr(b'"', window).is_none() {
        return Ok(Verdict::Alike(window.len() as u64));
    }
    let quoted = read(window, true, width, column)?;
    let plain = read(window, false, width, column)?;
    if plain.misfits < quoted.misfits {
        return Ok(Verdict::Plain);
    }
    // Lines that each have all their tabs are no accident, whatever quotes stand in them.
    let joins_whole_rows = width > 1 && quoted.texts.len() < plain.texts.len();
    if quoted.misfits < plain.misfits || quoted.has_doubled_quotes && !joins_whole_rows {
        return Ok(Verdict::Quoted);
    }
    let difference = quoted.texts.iter().zip(&plain.texts).find(|(quoted, plain)| quoted != plain);
    // A quote may also swallow the last rows, from a later column.
    let swallowing = quoted.texts.last().filter(|_| quoted.texts.len() < plain.texts.len());
    // The LF of the row before may be the first byte.
    let lines_before = u64::from(rows.is_amid_crlf());
    Ok(match difference.map(|(quoted, _)| quoted).or(swallowing) {
        Some((line, _)) => Verdict::Ambiguous(first_line + line - 1 - lines_before),
        None => Verdict::Alike(quoted.length),
    })
}

fn read(bytes: &[u8], has_quoting: bool, width: usize, column: usize) -> io::Result<Reading> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len())?;
    copy.extend_from_slice(bytes);
    let mut rows = Rows::new(Box::new(Cursor::new(copy)), b'\t', has_quoting);
    rows.width = width;
    let mut reading = Reading { length: bytes.len() as u64, ..Reading::default() };
    let mut start = 0;
    while let Some((line, fault)) = rows.advance()? {
        reading.last_start = start;
        start = rows.offset as usize;
        reading.has_doubled_quotes |= rows.quotes.has_doubled;
        match rows.cell(column) {
            _ if fault.is_some() || rows.quotes.has_bare => reading.misfits += 1,
            _ if rows.is_filler() => {}
            Ok(text) => reading.texts.push((line, text.to_vec())),
            Err(_) => reading.misfits += 1,
        }
    }
    Ok(reading)
}
