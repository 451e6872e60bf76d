//! The first lines of an input, and what they say of its layout.

use std::io::{self, Cursor, Read};

use serde::de::IgnoredAny;

use crate::Options;
use crate::block::BLOCK_BYTES;
use crate::decode::{Stream, read_some};

/// Reads until two lines that aren't blank have ended, and puts everything back.
///
/// Only text that starts with one of `openers` is followed far. Any other may have no line ends at all.
pub(crate) fn peek(stream: &mut Stream, openers: &[u8]) -> io::Result<Vec<u8>> {
    let (mut head, mut buffer) = (Vec::new(), vec![0; 64 << 10]);
    let (mut first, mut in_line, mut lines) = (None, false, 0);
    let limit = |first: Option<u8>| match first {
        Some(byte) if openers.contains(&byte) => Options::default().max_line_bytes,
        _ => BLOCK_BYTES,
    };
    while lines < 2 && head.len() < limit(first) {
        let fresh = read_some(stream, &mut buffer)?;
        if fresh.is_empty() {
            break;
        }
        head.try_reserve(fresh.len())?;
        head.extend_from_slice(fresh);
        for &byte in fresh {
            if !byte.is_ascii_whitespace() {
                (first, in_line) = (first.or(Some(byte)), true);
            } else if is_line_end(&byte) && std::mem::take(&mut in_line) {
                lines += 1;
            }
        }
    }
    let whole = if lines < 2 { None } else { head.iter().rposition(is_line_end) };
    let copy = head[..whole.map_or(head.len(), |end| end + 1)].to_vec();
    let rest = std::mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(head).chain(rest));
    Ok(copy)
}

/// Whether an input that starts so is JSON Lines, and neither one JSON value nor other text.
pub(crate) fn is_json_lines(head: &[u8], field: &str) -> bool {
    let lines: Vec<&[u8]> =
        head.split(is_line_end).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).take(2).collect();
    let parse = |json: &[u8]| serde_json::from_slice::<IgnoredAny>(json);
    match lines[..] {
        // A single record is also a single value. What tells them apart is whether it has a text to give.
        [only] => {
            only.starts_with(b"{") && crate::json::field(&String::from_utf8_lossy(only), field, true).is_ok()
        }
        // One of the two may be damaged. But if together they begin one value, the file is that value.
        _ => {
            lines.iter().any(|line| line.starts_with(b"{") && parse(line).is_ok())
                && parse(&lines.join(&b'\n')).is_err_and(|error| !error.is_eof())
        }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
