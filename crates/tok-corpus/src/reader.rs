//! Cuts a stream into blocks of whole lines.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use memchr::{memchr2, memrchr2};

use crate::block::{BLOCK_BYTES, Origin, count_line_ends};
use crate::decode::{self, Stream};
use crate::parquet::Table;
use crate::text_reader::TextReader;
use crate::{Block, Encoding, Error, Layout, Options};

/// One input, as an iterator of [`Block`]s. It ends after its first error.
pub struct Reader {
    origin: Arc<Origin>,
    /// `None` once the stream has ended.
    stream: Option<Stream>,
    /// A Parquet file, in place of the stream.
    table: Option<Table>,
    /// The input's length if that is known, and otherwise 0.
    pub(crate) length: u64,
    /// Whether blocks end at line ends. If not, the whole stream is one.
    by_line: bool,
    buffer: Vec<u8>,
    /// The start of a line whose end hasn't been read yet.
    partial: Vec<u8>,
    /// The number of that line.
    line: u64,
    /// Whether the last block ended in a CR, so that an LF now would belong to it.
    after_cr: bool,
    /// Whether to go on after a line that is too long.
    pub(crate) passes_long_lines: bool,
    /// Whether the stream is in the middle of such a line.
    in_long_line: bool,
}

/// Tells how many bytes each read took.
pub(crate) struct Counted<R, F>(pub(crate) R, pub(crate) F);

impl<R: Read, F: FnMut(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| (self.1)(len as u64))
    }
}

impl Reader {
    /// Opens a file.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if it can't be opened or its start can't be read, and [`Error::Unreadable`] for Parquet that
    /// this build can't read or that lacks the column.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::open_with_progress(path, options, |_| {})
    }

    /// Opens a file, and tells `advance` of each step through it, in the bytes that it has on the disk.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_with_progress(
        path: impl AsRef<Path>,
        options: &Options,
        advance: impl FnMut(u64) + Send + 'static,
    ) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let (file, head, length) = peek(path.as_ref()).map_err(|error| Error::io(&name, error))?;
        let layout = options.layout.unwrap_or_else(|| Layout::for_name(&name));
        if layout == Layout::Parquet || head.starts_with(decode::PARQUET) {
            let table = Some(Table::open(&name, file, options, Box::new(advance))?);
            let options = Options { layout: Some(Layout::Parquet), ..options.clone() };
            return Ok(Self { table, ..Self::decoded(&name, None, options) });
        }
        let reader = Self::new(&name, Counted(file, advance), options)?;
        // Unpacking or transcoding changes the length.
        let is_plain = head.is_ascii() && reader.origin.options.encoding == Encoding::default();
        Ok(Self { length: if is_plain { length } else { 0 }, ..reader })
    }

    /// Reads any stream, such as standard input. `name` appears in errors and picks the default layout.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if its start can't be read, and [`Error::Unreadable`] for Parquet, which needs a file.
    pub fn new(name: &str, stream: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let (stream, encoding) =
            decode::open(Box::new(stream), options.encoding).map_err(|error| Error::io(name, error))?;
        let reader = Self::decoded(name, Some(stream), Options { encoding, ..options.clone() });
        match reader.layout() {
            Layout::Parquet => Err(Error::unreadable(name, "Parquet is read only from a file")),
            _ => Ok(reader),
        }
    }

    /// Reads text that is already in memory. It is taken as it is, even a leading U+FEFF.
    pub fn from_text(name: &str, text: String, options: &Options) -> Self {
        let layout = options.layout.unwrap_or_else(|| Layout::for_name(name));
        let layout = Some(if layout == Layout::Parquet { Layout::Text } else { layout });
        Self::decoded(name, Some(Box::new(io::Cursor::new(text))), Options { layout, ..options.clone() })
    }

    /// What one document of this input is.
    pub fn layout(&self) -> Layout {
        self.origin.layout
    }

    fn decoded(name: &str, stream: Option<Stream>, options: Options) -> Self {
        let layout = options.layout.unwrap_or_else(|| Layout::for_name(name));
        Self {
            origin: Arc::new(Origin { name: name.to_owned(), layout, options }),
            stream,
            table: None,
            length: 0,
            by_line: layout != Layout::Text,
            buffer: Vec::new(),
            partial: Vec::new(),
            line: 1,
            after_cr: false,
            passes_long_lines: false,
            in_long_line: false,
        }
    }

    /// Every document in order, on this thread.
    pub fn documents(self) -> impl Iterator<Item = Result<String, Error>> {
        self.flat_map(|block| match block {
            Ok(block) => block.documents().map(|document| Ok(document?.text.into_owned())).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// The decoded text as a stream, for formats that this crate doesn't know. It is valid UTF-8, with no
    /// byte-order mark and its line endings as they were. A failure is an [`io::Error`] around an [`Error`].
    pub fn into_buf_read(mut self) -> impl BufRead + Send {
        self.by_line = true;
        TextReader::new(self)
    }

    /// The next whole lines. The stream is put back unless it has ended or failed.
    fn read_lines(&mut self, mut stream: Stream) -> Result<Option<Block>, Error> {
        let mut bytes = std::mem::take(&mut self.partial);
        self.buffer.resize(BLOCK_BYTES, 0);
        let (name, limit) = (&self.origin.name, self.origin.options.max_line_bytes);
        // What follows a line that was too long may hold whole lines.
        let mut last_end = memrchr2(b'\n', b'\r', &bytes);
        while last_end.is_none() {
            // Reading no more than the limit at once means that only the first line can exceed it.
            let mut fresh = match stream.read(&mut self.buffer[..BLOCK_BYTES.min(limit.max(1))]) {
                Ok(0) => break,
                Ok(len) => &self.buffer[..len],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(Error::io(name, error)),
            };
            let first_end = memchr2(b'\n', b'\r', fresh);
            let is_too_long = !self.in_long_line && bytes.len() + first_end.unwrap_or(fresh.len()) > limit;
            let line = self.line;
            if is_too_long || self.in_long_line {
                self.in_long_line = first_end.is_none();
                self.line += u64::from(first_end.is_some());
                self.after_cr = first_end.is_some_and(|end| fresh[end] == b'\r');
                fresh = first_end.map_or(&[], |end| &fresh[end + 1..]);
            }
            if is_too_long {
                (self.partial, self.stream) = (fresh.to_vec(), self.passes_long_lines.then_some(stream));
                return Err(Error::LineTooLong { file: name.clone(), line, limit });
            }
            last_end = memrchr2(b'\n', b'\r', fresh).map(|end| bytes.len() + end);
            bytes.try_reserve(fresh.len()).map_err(|error| Error::io(name, error.into()))?;
            bytes.extend_from_slice(fresh);
        }
        if let Some(end) = last_end {
            (self.partial, self.stream) = (bytes.split_off(end + 1), Some(stream));
        }
        let start = usize::from(self.after_cr && bytes.first() == Some(&b'\n'));
        let first_line = self.line;
        self.line += count_line_ends(&bytes[start..]);
        self.after_cr = bytes.last() == Some(&b'\r');
        Ok((!bytes.is_empty()).then(|| Block { start, ..self.block(bytes, first_line) }))
    }

    fn read_whole(&mut self, stream: Stream) -> Result<Block, Error> {
        self.check_length(self.length)?;
        let (name, limit) = (&self.origin.name, self.origin.options.max_text_bytes);
        let (mut bytes, mut stream) = (Vec::new(), stream.take(limit as u64));
        bytes.try_reserve_exact(self.length as usize).map_err(|error| Error::io(name, error.into()))?;
        stream.read_to_end(&mut bytes).map_err(|error| Error::io(name, error))?;
        stream.set_limit(1);
        let more = io::copy(&mut stream, &mut io::sink()).map_err(|error| Error::io(name, error))?;
        self.check_length(bytes.len() as u64 + more)?;
        Ok(self.block(bytes, 1))
    }

    /// Refuses an input of this length if it is one document and over the limit.
    pub(crate) fn check_length(&self, length: u64) -> Result<(), Error> {
        let limit = self.origin.options.max_text_bytes;
        if !self.by_line && length > limit as u64 {
            return Err(Error::TextTooLong { file: self.origin.name.clone(), limit });
        }
        Ok(())
    }

    fn read_rows(&mut self, mut table: Table) -> Result<Option<Block>, Error> {
        let mut block = self.block(Vec::new(), self.line);
        table.fill(&mut block)?;
        if block.rows.is_empty() {
            return Ok(None);
        }
        self.line += block.rows.len() as u64;
        self.table = Some(table);
        Ok(Some(block))
    }

    fn block(&self, bytes: Vec<u8>, first_line: u64) -> Block {
        Block { origin: self.origin.clone(), bytes, start: 0, first_line, rows: Vec::new() }
    }
}

/// Opens a file. Unless it is a pipe or the like, also gives its first bytes and its length.
fn peek(path: &Path) -> io::Result<(File, Vec<u8>, u64)> {
    let (mut file, mut head) = (File::open(path)?, Vec::new());
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok((file, head, 0));
    }
    (&file).take(decode::PARQUET.len() as u64).read_to_end(&mut head)?;
    file.seek_relative(-(head.len() as i64))?;
    Ok((file, head, metadata.len()))
}

impl Iterator for Reader {
    type Item = Result<Block, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(table) = self.table.take() {
            return self.read_rows(table).transpose();
        }
        let stream = self.stream.take()?;
        if self.by_line { self.read_lines(stream).transpose() } else { Some(self.read_whole(stream)) }
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader")
            .field("origin", &self.origin)
            .field("line", &self.line)
            .finish_non_exhaustive()
    }
}
