//! What a file in a folder holds, told by its name and its first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::decode::{self, Stream};
use crate::options::extension;
use crate::{Encoding, Fault, Layout, Options, Reader, head};

/// As many as git looks at to tell a binary file.
const SAMPLE_BYTES: u64 = 8000;

/// The formats of a data set. Where two are equally common, the later one wins, as it does in datasets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Format {
    Csv,
    Json,
    Arrow,
    Parquet,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Data(Format),
    Text,
    Binary,
}

/// A file that can't be opened counts as text, so that reading it names the cause.
pub(super) fn of(path: &Path, options: &Options) -> Content {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // Data that is packed in a way that isn't read must fail, and not be passed over as binary.
    let unpacked = [".xz", ".bz2", ".lz4"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    match (Layout::for_name(unpacked), extension(unpacked).as_str()) {
        (Layout::Parquet, _) => Content::Data(Format::Parquet),
        (Layout::Arrow, _) => Content::Data(Format::Arrow),
        (Layout::Jsonl, _) => Content::Data(Format::Json),
        (_, "csv" | "tsv") => Content::Data(Format::Csv),
        (_, "json") if unpacked != name => Content::Data(Format::Json),
        (_, "json") => of_json(path, options).unwrap_or(Content::Data(Format::Json)),
        _ => by_first_bytes(path, options.encoding).unwrap_or(Content::Text),
    }
}

/// Whether the file's first records have the field.
pub(super) fn has_field(path: &Path, options: &Options) -> bool {
    let first_block = Reader::open(path, options).ok().and_then(|mut reader| reader.next());
    match first_block {
        Some(Ok(block)) => block.documents().any(|document| document.is_ok()),
        Some(Err(error)) => error.fault() == Fault::AmbiguousQuotes,
        None => false,
    }
}

fn of_json(path: &Path, options: &Options) -> io::Result<Content> {
    let (stream, _) = decode::unpack(Box::new(File::open(path)?))?;
    let (mut stream, _) = decode::open(stream, options.encoding)?;
    let head = head::peek(&mut stream, b"{")?;
    let is_data = head::is_json_lines(&head, &options.field)
        || head::is_array_of_records(&head, &mut stream, &options.field)?;
    Ok(if is_data { Content::Data(Format::Json) } else { Content::Text })
}

fn by_first_bytes(path: &Path, encoding: Encoding) -> io::Result<Content> {
    let (stream, _) = decode::unpack(Box::new(File::open(path)?))?;
    let bytes = sample(stream)?;
    match decode::table_layout(&bytes) {
        Some(Layout::Arrow) => return Ok(Content::Data(Format::Arrow)),
        Some(_) => return Ok(Content::Data(Format::Parquet)),
        None => {}
    }
    // Only UTF-16 and UTF-32 need decoding first, since no other text has many zeros.
    let encoding = if encoding.is_wide() { encoding } else { Encoding::default() };
    // The bytes are in memory, so a failure is the refusal of an archive.
    let Ok((text, _)) = decode::open(Box::new(io::Cursor::new(bytes)), encoding) else {
        return Ok(Content::Binary);
    };
    Ok(if is_binary(&sample(text)?) { Content::Binary } else { Content::Text })
}

fn sample(stream: Stream) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(SAMPLE_BYTES as usize);
    stream.take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Text in another encoding isn't binary, and neither is UTF-8 with a stray zero. Neither may be lost.
fn is_binary(sample: &[u8]) -> bool {
    // The sample may end within a character.
    let whole = &sample[..sample.len().min(SAMPLE_BYTES as usize - 4)];
    let is_utf8 = simdutf8::compat::from_utf8(whole).err().is_none_or(|error| error.error_len().is_none());
    if sample.starts_with(b"%PDF-") {
        true
    } else if is_utf8 {
        memchr::memchr_iter(0, sample).count() > 1 + sample.len() / 100
    } else {
        sample.iter().any(|&byte| byte < b'\t')
    }
}
