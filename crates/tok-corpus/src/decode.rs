//! From a file's bytes to a stream of UTF-8: unpacking it, and refusing what isn't text.

use std::io::{self, Cursor, Read};

pub(crate) use crate::encoding::Stream;
use crate::gzip::Members;
use crate::{Encoding, Layout, encoding};

/// An unpacked stream as UTF-8, and the encoding that it turned out to have.
pub(crate) fn open(mut stream: Stream, default: Encoding) -> io::Result<(Stream, Encoding)> {
    let mut head = read_head(&mut stream)?;
    refuse_foreign(&mut head, &mut stream)?;
    refuse_tar(&mut head, &mut stream)?;
    Ok(encoding::to_utf8(&head, stream, default))
}

/// The stream's content, and whether it was packed. That is told by its start, so that it works on a pipe too.
pub(crate) fn unpack(mut stream: Stream) -> io::Result<(Stream, bool)> {
    let head = read_head(&mut stream)?;
    let whole = Cursor::new(head.clone()).chain(stream);
    Ok(match Compression::of(&head) {
        Some(Compression::Gzip) => (Box::new(Members::new(whole)), true),
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::new(whole)?;
            // Large dumps are often packed with `--long=31`.
            decoder.window_log_max(if usize::BITS > 32 { 31 } else { 30 })?;
            (Box::new(decoder), true)
        }
        None => (Box::new(whole), false),
    })
}

pub(crate) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    /// By a file's first four bytes.
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            // A frame, or the skippable frame that pzstd starts with.
            [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// The start of a Parquet file: its mark, and the first byte of a page's header.
const PARQUET: &[u8] = b"PAR1\x15";
/// The starts of Arrow's two formats.
pub(crate) const ARROW_FILE: &[u8] = b"ARROW1\0\0";
const ARROW_STREAM: &[u8] = b"\xFF\xFF\xFF\xFF";

/// How many bytes [`table_layout`] needs.
pub(crate) const TABLE_MARK_BYTES: u64 = 8;

/// The layout of a file that starts as Parquet or Arrow does.
pub(crate) fn table_layout(head: &[u8]) -> Option<Layout> {
    // A stream's mark is followed by the length of its schema: a multiple of 8, and far below 16 MiB.
    let is_stream = matches!(head.strip_prefix(ARROW_STREAM), Some([low, _, _, 0, ..]) if low % 8 == 0);
    if head.starts_with(PARQUET) {
        Some(Layout::Parquet)
    } else {
        (is_stream || head.starts_with(ARROW_FILE)).then_some(Layout::Arrow)
    }
}

const ARROW_NEEDS_FILE: &str = "Arrow is read only from a file, and not from a pipe or an archive";

/// Refuses an unpacked stream that starts as Arrow's do, and as no text does.
pub(crate) fn refuse_arrow_stream(mut stream: Stream) -> io::Result<Stream> {
    let head = read_head(&mut stream)?;
    if head == ARROW_STREAM {
        return Err(io::Error::new(io::ErrorKind::InvalidData, ARROW_NEEDS_FILE));
    }
    Ok(Box::new(Cursor::new(head).chain(stream)))
}

/// How files start that aren't text, and what to say of each.
const FOREIGN: &[(&[u8], &str)] = &[
    (PARQUET, "Parquet is read only from a file, and not from a pipe or an archive"),
    (b"\xFD7zXZ\0", "this is packed with xz; unpack it, or pack it with gzip or zstd"),
    (b"BZh91AY&SY", "this is packed with bzip2; unpack it, or pack it with gzip or zstd"),
    (b"\x04\x22\x4D\x18", "this is packed with lz4; unpack it, or pack it with gzip or zstd"),
    (b"PK\x03\x04", "this is a zip archive or an office document, and not text"),
    (ARROW_FILE, ARROW_NEEDS_FILE),
];

/// It reads on only after a likely start, since a terminal may have no more to give yet.
fn refuse_foreign(head: &mut Vec<u8>, stream: &mut Stream) -> io::Result<()> {
    let Some((mark, reason)) = FOREIGN.iter().find(|(mark, _)| mark[..4] == head[..]) else { return Ok(()) };
    stream.take(mark.len() as u64 - 4).read_to_end(head)?;
    if head == mark { Err(io::Error::new(io::ErrorKind::InvalidData, *reason)) } else { Ok(()) }
}

/// A tar archive has no mark at its start, and the oldest have none at all, but each header holds its own sum.
fn refuse_tar(head: &mut Vec<u8>, stream: &mut Stream) -> io::Result<()> {
    let mut buffer = [0; 512];
    // The header starts with a file's name, so a line that ends first is text, and a pipe needn't give more.
    let ends_line =
        |head: &[u8]| head.iter().take_while(|&&byte| byte != 0).any(|byte| b"\n\r".contains(byte));
    while head.len() < buffer.len() && !ends_line(head) {
        match read_some(stream, &mut buffer[head.len()..])? {
            [] => break,
            fresh => head.extend_from_slice(fresh),
        }
    }
    let Some(header) = head.first_chunk::<512>() else { return Ok(()) };
    let digits = String::from_utf8_lossy(&header[148..156]);
    let stated = u32::from_str_radix(digits.trim_matches([' ', '\0']), 8);
    let sum = header[..148].iter().chain(&[b' '; 8]).chain(&header[156..]).map(|&byte| u32::from(byte)).sum();
    if stated == Ok(sum) && header.contains(&0) {
        let reason = "this is a tar archive; unpack it, and name its folder or files";
        return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
    }
    Ok(())
}

/// What one read gives, which is nothing only at the end.
pub(crate) fn read_some<'a>(stream: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    loop {
        match stream.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map(|len| &buffer[..len]),
        }
    }
}

fn read_head(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(4).read_to_end(&mut head)?;
    Ok(head)
}
