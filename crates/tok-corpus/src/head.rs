//! The first lines of an input, and what they say of its layout.

use std::io::{self, Cursor, Read};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tok_files::mask_non_finite;

use crate::block::BLOCK_BYTES;
use crate::decode::{Stream, read_some};
use crate::{Fault, Options, json};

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
    put_back(head, stream);
    Ok(copy)
}

fn put_back(head: Vec<u8>, stream: &mut Stream) {
    let rest = std::mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(head).chain(rest));
}

/// The form in which an input has JSON records, if it has, as a fault and by its name. Everything is put back.
pub(crate) fn form_of_records(
    stream: &mut Stream,
    options: &Options,
) -> io::Result<Option<(Fault, &'static str)>> {
    let Options { field, is_among_documents, .. } = options;
    let head = peek(stream, b"{")?;
    // Among documents, a log or a sample is a document too, unless it has texts to give.
    if is_json_lines(&head, field) && (!is_among_documents || starts_with_record(&head, field)) {
        return Ok(Some((Fault::LooksLikeJsonLines, "JSON Lines")));
    }
    let is_array = !is_among_documents && is_array_of_records(&head, stream, field)?;
    Ok(is_array.then_some((Fault::LooksLikeJsonArray, "a JSON array of records")))
}

/// Whether an input that starts with `start` is a JSON array whose first item has the field. Everything is put back.
pub(crate) fn is_array_of_records(start: &[u8], stream: &mut Stream, field: &str) -> io::Result<bool> {
    if !start.trim_ascii_start().starts_with(b"[") {
        return Ok(false);
    }
    let mut head = Vec::new();
    stream.take(BLOCK_BYTES as u64).read_to_end(&mut head)?;
    let text = String::from_utf8_lossy(&head).into_owned();
    put_back(head, stream);
    let text = mask_non_finite(&text).unwrap_or(text);
    let items = text.trim_start().strip_prefix('[').unwrap_or_default();
    let first = serde_json::Deserializer::from_str(items).into_iter::<&RawValue>().next();
    Ok(matches!(first, Some(Ok(record)) if json::has_text(record.get(), field)))
}

/// Whether the first line that isn't blank is a record with the field.
fn starts_with_record(head: &[u8], field: &str) -> bool {
    let first = head.trim_ascii_start().split(is_line_end).next().unwrap_or_default();
    first.starts_with(b"{") && json::has_text(&String::from_utf8_lossy(first), field)
}

/// Whether an input that starts so is JSON Lines, and neither one JSON value nor other text.
pub(crate) fn is_json_lines(head: &[u8], field: &str) -> bool {
    let lines: Vec<&[u8]> =
        head.split(is_line_end).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).take(2).collect();
    let parse = |bytes: &[u8]| {
        let masked = str::from_utf8(bytes).ok().and_then(mask_non_finite);
        serde_json::from_slice::<IgnoredAny>(masked.as_ref().map_or(bytes, String::as_bytes))
    };
    match lines[..] {
        // A single record is also a single value. What tells them apart is whether it has a text to give.
        [only] => starts_with_record(only, field),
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
