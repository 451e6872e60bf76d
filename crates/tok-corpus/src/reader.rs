//! Cuts a stream into blocks of whole lines.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use memchr::{memchr_iter, memchr2, memrchr2};

use crate::block::Origin;
use crate::decode::{self, Stream};
use crate::text_reader::TextReader;
use crate::{Block, Error, Layout, Options};

/// Large enough to be worth a hand-over between threads, small enough to stay in cache.
const BLOCK_BYTES: usize = 256 << 10;

/// One input, as an iterator of [`Block`]s. It ends after its first error.
pub struct Reader {
    origin: Arc<Origin>,
    /// `None` once the stream has ended.
    stream: Option<Stream>,
    /// Whether blocks end at line ends. If not, the whole stream is one.
    by_line: bool,
    buffer: Vec<u8>,
    /// The start of a line whose end hasn't been read yet.
    partial: Vec<u8>,
    /// The number of that line.
    line: u64,
    /// Whether the last block ended in a CR, so that an LF now would belong to it.
    after_cr: bool,
}

impl Reader {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|error| Error::io(&name, error))?;
        Self::new(&name, file, options)
    }

    /// Reads any stream, such as standard input. `name` appears in errors and picks the default layout.
    pub fn new(name: &str, stream: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let (stream, encoding) =
            decode::open(Box::new(stream), options.encoding).map_err(|error| Error::io(name, error))?;
        Ok(Self::decoded(name, stream, Options { encoding, ..options.clone() }))
    }

    /// Reads text that is already in memory. It is taken as it is, even a leading U+FEFF.
    pub fn from_text(name: &str, text: String, options: &Options) -> Self {
        Self::decoded(name, Box::new(io::Cursor::new(text)), options.clone())
    }

    fn decoded(name: &str, stream: Stream, options: Options) -> Self {
        let layout = options.layout.unwrap_or_else(|| Layout::for_name(name));
        Self {
            origin: Arc::new(Origin { name: name.to_owned(), layout, options }),
            stream: Some(stream),
            by_line: layout != Layout::Text,
            buffer: Vec::new(),
            partial: Vec::new(),
            line: 1,
            after_cr: false,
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
        let limit = self.origin.options.max_line_bytes;
        loop {
            // Reading no more than the limit at once means that only the first line can exceed it.
            let fresh = match stream.read(&mut self.buffer[..BLOCK_BYTES.min(limit.max(1))]) {
                Ok(0) => break,
                Ok(len) => &self.buffer[..len],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(Error::io(&self.origin.name, error)),
            };
            if bytes.len() + memchr2(b'\n', b'\r', fresh).unwrap_or(fresh.len()) > limit {
                return Err(Error::LineTooLong { file: self.origin.name.clone(), line: self.line, limit });
            }
            if let Some(last_end) = memrchr2(b'\n', b'\r', fresh) {
                bytes.extend_from_slice(&fresh[..=last_end]);
                self.partial.extend_from_slice(&fresh[last_end + 1..]);
                self.stream = Some(stream);
                break;
            }
            bytes.extend_from_slice(fresh);
        }
        let start = usize::from(self.after_cr && bytes.first() == Some(&b'\n'));
        let first_line = self.line;
        self.line += count_line_ends(&bytes[start..]);
        self.after_cr = bytes.last() == Some(&b'\r');
        Ok((!bytes.is_empty()).then(|| Block { origin: self.origin.clone(), bytes, start, first_line }))
    }

    fn read_whole(&mut self, mut stream: Stream) -> Result<Block, Error> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map_err(|error| Error::io(&self.origin.name, error))?;
        Ok(Block { origin: self.origin.clone(), bytes, start: 0, first_line: 1 })
    }
}

impl Iterator for Reader {
    type Item = Result<Block, Error>;

    fn next(&mut self) -> Option<Self::Item> {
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

pub(crate) fn count_line_ends(bytes: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}
