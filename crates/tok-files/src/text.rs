//! From a file's bytes to UTF-8. This is the one place that reads a byte-order mark.

mod transcoder;

use std::borrow::Cow;
use std::io::{self, Cursor, Read};
use std::str::FromStr;

use self::transcoder::Transcoder;

/// A file's character encoding. Parse one from its name: those that browsers know, and UTF-32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding(Kind);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Utf8,
    Latin1,
    Utf32 {
        big_endian: bool,
    },
    Web(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Utf8 => "UTF-8",
            Kind::Latin1 => "Latin-1",
            Kind::Utf32 { .. } => "UTF-32",
            Kind::Web(encoding) => encoding.name(),
        }
    }

    /// Whether this is UTF-16 or UTF-32.
    pub fn is_wide(self) -> bool {
        matches!(self.name(), "UTF-16LE" | "UTF-16BE" | "UTF-32")
    }
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, UnknownEncoding> {
        let web = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        Ok(Self(match name.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "utf8" | "utf8sig" | "ascii" | "usascii" => Kind::Utf8,
            // Browsers take these names for Windows-1252.
            "latin1" | "iso88591" => Kind::Latin1,
            "utf16" | "utf16le" => Kind::Web(encoding_rs::UTF_16LE),
            "utf16be" => Kind::Web(encoding_rs::UTF_16BE),
            "utf32" | "utf32le" => Kind::Utf32 { big_endian: false },
            "utf32be" => Kind::Utf32 { big_endian: true },
            bare => match web(name).or_else(|| web(bare)) {
                Some(encoding) if encoding == encoding_rs::UTF_8 => Kind::Utf8,
                Some(encoding) => Kind::Web(encoding),
                None => return Err(UnknownEncoding(name.to_owned())),
            },
        }))
    }
}

/// A name that no encoding has.
#[derive(Debug, thiserror::Error)]
#[error("unknown encoding `{0}`; try a name such as utf-16le, latin-1, windows-1252, shift_jis or gbk")]
pub struct UnknownEncoding(String);

/// A whole file as text: UTF-8, or what its byte-order mark says. The mark is dropped.
///
/// # Errors
///
/// [`io::ErrorKind::InvalidData`] with the line, if the bytes aren't valid.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    let (encoding, rest) = split_mark(bytes, Encoding::default());
    let fault = |valid: &[u8], reason: String| {
        let line = 1 + memchr::memchr_iter(b'\n', valid).count();
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line}: {reason}"))
    };
    let Some(step) = transcoder::step(encoding.0) else {
        return str::from_utf8(rest).map(Cow::Borrowed).map_err(|error| {
            let (valid, invalid) = rest.split_at(error.valid_up_to());
            let cause =
                if error.error_len().is_none() { "the file is cut short" } else { "save the file as UTF-8" };
            fault(valid, format!("the byte 0x{:02X} is not UTF-8; {cause}", invalid[0]))
        });
    };
    let mut transcoded = Vec::new();
    Transcoder::new(rest, step).read_to_end(&mut transcoded)?;
    String::from_utf8(transcoded).map(Cow::Owned).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        fault(valid, format!("not valid {}", encoding.name()))
    })
}

/// A stream as UTF-8 with no byte-order mark, and its encoding: that of its mark, or else `default`. `head` is what has
/// been read of it already, which must be at least four bytes if it has that many.
///
/// Nothing is validated here. What can't be transcoded becomes a byte that UTF-8 never has, so that one later check
/// finds every fault and knows its line.
pub fn decode_stream(
    head: &[u8],
    rest: impl Read + Send + 'static,
    default: Encoding,
) -> (Box<dyn Read + Send>, Encoding) {
    let (encoding, head) = split_mark(head, default);
    let stream = Cursor::new(head.to_vec()).chain(rest);
    match transcoder::step(encoding.0) {
        Some(step) => (Box::new(Transcoder::new(stream, step)), encoding),
        None => (Box::new(stream), encoding),
    }
}

/// The encoding of a file that starts with `head`, and the bytes after any mark.
fn split_mark(head: &[u8], default: Encoding) -> (Encoding, &[u8]) {
    // encoding_rs doesn't know UTF-32, whose little-endian mark starts as that of UTF-16 does.
    let (kind, rest) = match (head, encoding_rs::Encoding::for_bom(head)) {
        ([0xFF, 0xFE, 0, 0, rest @ ..], _) => (Kind::Utf32 { big_endian: false }, rest),
        ([0, 0, 0xFE, 0xFF, rest @ ..], _) => (Kind::Utf32 { big_endian: true }, rest),
        (_, Some((found, length))) if found == encoding_rs::UTF_8 => (Kind::Utf8, &head[length..]),
        (_, Some((found, length))) => (Kind::Web(found), &head[length..]),
        (_, None) => (default.0, head),
    };
    (Encoding(kind), rest)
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
        assert_eq!(lone_surrogate.to_string(), "line 2: not valid UTF-16LE");
    }
}
