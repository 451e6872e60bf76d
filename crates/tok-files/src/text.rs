//! From a file's bytes to text. This is the one place that reads a byte-order mark.

use std::borrow::Cow;
use std::io;

/// The encoding that a byte-order mark names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the encodings' names")]
pub enum Mark {
    Utf8,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
}

impl Mark {
    /// The mark of a file that starts with `head`, if it has one, and the bytes after it.
    pub fn split(head: &[u8]) -> (Option<Self>, &[u8]) {
        match head {
            [0xEF, 0xBB, 0xBF, rest @ ..] => (Some(Self::Utf8), rest),
            [0xFF, 0xFE, 0, 0, rest @ ..] => (Some(Self::Utf32Le), rest),
            [0, 0, 0xFE, 0xFF, rest @ ..] => (Some(Self::Utf32Be), rest),
            [0xFF, 0xFE, rest @ ..] => (Some(Self::Utf16Le), rest),
            [0xFE, 0xFF, rest @ ..] => (Some(Self::Utf16Be), rest),
            _ => (None, head),
        }
    }
}

/// A whole file as text: UTF-8, or what its byte-order mark says. The mark is dropped.
///
/// # Errors
///
/// [`io::ErrorKind::InvalidData`] with the line, if the bytes aren't valid.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match Mark::split(bytes) {
        (None | Some(Mark::Utf8), rest) => utf8(rest).map(Cow::Borrowed),
        (Some(Mark::Utf16Le), rest) => utf16(rest, u16::from_le_bytes).map(Cow::Owned),
        (Some(Mark::Utf16Be), rest) => utf16(rest, u16::from_be_bytes).map(Cow::Owned),
        (Some(Mark::Utf32Le), rest) => utf32(rest, u32::from_le_bytes).map(Cow::Owned),
        (Some(Mark::Utf32Be), rest) => utf32(rest, u32::from_be_bytes).map(Cow::Owned),
    }
}

fn utf8(bytes: &[u8]) -> io::Result<&str> {
    str::from_utf8(bytes).map_err(|error| {
        let (valid, invalid) = bytes.split_at(error.valid_up_to());
        let cause =
            if error.error_len().is_none() { "the file is cut short" } else { "save the file as UTF-8" };
        fault(valid, &format!("the byte 0x{:02X} is not UTF-8; {cause}", invalid[0]))
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> io::Result<String> {
    let (units, left_over) = bytes.as_chunks();
    collect(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), left_over, "UTF-16")
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> io::Result<String> {
    let (units, left_over) = bytes.as_chunks();
    collect(units.iter().copied().map(unit).map(char::from_u32), left_over, "UTF-32")
}

/// `None` is an invalid character, and `left_over` is what follows the last whole code unit.
fn collect(
    characters: impl Iterator<Item = Option<char>>,
    left_over: &[u8],
    name: &str,
) -> io::Result<String> {
    let mut text = String::new();
    for character in characters {
        text.push(character.ok_or_else(|| fault(text.as_bytes(), &format!("not valid {name}")))?);
    }
    if left_over.is_empty() { Ok(text) } else { Err(fault(text.as_bytes(), "the file is cut short")) }
}

/// A fault that comes after the text `before`.
fn fault(before: &[u8], reason: &str) -> io::Error {
    let line = 1 + memchr::memchr_iter(b'\n', before).count();
    io::Error::new(io::ErrorKind::InvalidData, format!("line {line}: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn each_mark_of_the_unicode_standard_is_obeyed() {
        let files: [&[u8]; 6] = [
            b"\xC3\xA9",
            b"\xEF\xBB\xBF\xC3\xA9",
            b"\xFF\xFE\xE9\0",
            b"\xFE\xFF\0\xE9",
            b"\xFF\xFE\0\0\xE9\0\0\0",
            b"\0\0\xFE\xFF\0\0\0\xE9",
        ];
        for file in files {
            assert_eq!(decode(file).unwrap(), "é");
        }
        let lone_surrogate = decode(b"\xFF\xFE\n\0\0\xD8").unwrap_err();
        assert_eq!(lone_surrogate.to_string(), "line 2: not valid UTF-16");
    }
}
