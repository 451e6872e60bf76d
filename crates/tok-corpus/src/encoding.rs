//! From a stream in any encoding to UTF-8.
//!
//! Nothing is validated here. What can't be transcoded becomes a byte that UTF-8 never has, so that one later
//! check finds every fault and knows its line.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::str::FromStr;

use encoding_rs::DecoderResult;
use tok_files::Mark;

use crate::Error;

pub(crate) type Stream = Box<dyn Read + Send>;

const INVALID: u8 = 0xFF;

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
    pub(crate) fn name(self) -> &'static str {
        match self.0 {
            Kind::Utf8 => "UTF-8",
            Kind::Latin1 => "Latin-1",
            Kind::Utf32 { .. } => "UTF-32",
            Kind::Web(encoding) => encoding.name(),
        }
    }

    /// Whether this is UTF-16 or UTF-32.
    pub(crate) fn is_wide(self) -> bool {
        matches!(self.name(), "UTF-16LE" | "UTF-16BE" | "UTF-32")
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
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
                None => {
                    let usual = "utf-16le, latin-1, windows-1252, shift_jis or gbk";
                    return Err(Error::Options(format!(
                        "unknown encoding `{name}`; try a name such as {usual}"
                    )));
                }
            },
        }))
    }
}

/// A stream as UTF-8, and its encoding: that of its byte-order mark, or else `default`. `head` has been read of it already.
pub(crate) fn to_utf8(head: &[u8], rest: Stream, default: Encoding) -> (Stream, Encoding) {
    let (mark, head) = Mark::split(head);
    let kind = match mark {
        None => default.0,
        Some(Mark::Utf8) => Kind::Utf8,
        Some(Mark::Utf16Le) => Kind::Web(encoding_rs::UTF_16LE),
        Some(Mark::Utf16Be) => Kind::Web(encoding_rs::UTF_16BE),
        Some(Mark::Utf32Le) => Kind::Utf32 { big_endian: false },
        Some(Mark::Utf32Be) => Kind::Utf32 { big_endian: true },
    };
    let stream: Stream = Box::new(Cursor::new(head.to_vec()).chain(rest));
    let step: Step = match kind {
        Kind::Utf8 => return (stream, Encoding(kind)),
        Kind::Latin1 => Box::new(|bytes, out| out.extend(encoding_rs::mem::decode_latin1(bytes).bytes())),
        Kind::Utf32 { big_endian } => utf32_step(big_endian),
        Kind::Web(encoding) => web_step(encoding),
    };
    let transcoder =
        Transcoder { input: BufReader::new(stream), step, output: Cursor::default(), ended: false };
    (Box::new(transcoder), Encoding(kind))
}

/// Appends the UTF-8 for the next bytes of a stream. No bytes means that the stream has ended.
type Step = Box<dyn FnMut(&[u8], &mut Vec<u8>) + Send>;

fn web_step(encoding: &'static encoding_rs::Encoding) -> Step {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    Box::new(move |mut bytes, out| {
        let last = bytes.is_empty();
        let mut buffer = [0; 4096];
        loop {
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut buffer, last);
            out.extend_from_slice(&buffer[..written]);
            bytes = &bytes[read..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => out.push(INVALID),
            }
        }
    })
}

fn utf32_step(big_endian: bool) -> Step {
    let value = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let mut pending = Vec::new();
    Box::new(move |bytes, out| {
        pending.extend_from_slice(bytes);
        let (units, rest) = pending.as_chunks();
        for &unit in units {
            match char::from_u32(value(unit)) {
                Some(c) => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                None => out.push(INVALID),
            }
        }
        if bytes.is_empty() && !rest.is_empty() {
            out.push(INVALID);
        }
        pending = rest.to_vec();
    })
}

struct Transcoder {
    input: BufReader<Stream>,
    step: Step,
    output: Cursor<Vec<u8>>,
    ended: bool,
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty() && !self.ended {
            let bytes = self.input.fill_buf()?;
            let len = bytes.len();
            self.output.get_mut().clear();
            self.output.set_position(0);
            (self.step)(bytes, self.output.get_mut());
            self.input.consume(len);
            self.ended = len == 0;
        }
        self.output.read(buffer)
    }
}
