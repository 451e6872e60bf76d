//! Opens an input, and hands it out in blocks of whole documents.

mod lines;

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use crate::block::InputInfo;
use crate::csv::Csv;
use crate::decode::{self, Stream};
use crate::given::Given;
use crate::table::Table;
use crate::text_reader::TextReader;
use crate::{Block, Encoding, Error, Fault, Layout, Options, ahead, head, options};

/// One input, as an iterator of [`Block`]s. It ends after its first error.
pub struct Reader {
    input: Arc<InputInfo>,
    /// `None` once the stream has ended.
    stream: Option<Stream>,
    /// A Parquet or Arrow file, in place of the stream.
    table: Option<Table>,
    /// Or a program's documents, and who hears of their bytes.
    given: Option<(Box<dyn Given>, Advance)>,
    /// A CSV file, which takes the stream over on the first read.
    csv: Option<Box<Csv>>,
    is_packed: bool,
    /// The input's length if that is known, and otherwise 0.
    pub(crate) length: u64,
    cut: Cut,
    buffer: Vec<u8>,
    /// The start of a line whose end hasn't been read yet.
    partial: Vec<u8>,
    /// The number of that line.
    line: u64,
    /// How much of it earlier blocks had, in bytes and in characters.
    column: [usize; 2],
    /// Whether the last block ended in a CR, so that an LF now would belong to it.
    after_cr: bool,
    /// Whether the stream is in the middle of a line that is too long.
    in_long_line: bool,
}

type Advance = Box<dyn FnMut(u64) + Send>;

/// Where a block may end.
#[derive(Clone, Copy, PartialEq)]
enum Cut {
    /// The whole stream is one.
    Nowhere,
    Line,
    /// After a row of CSV, which may have several lines.
    Row,
    /// After a line or, in a long one, after any character.
    Character,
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
    /// [`Error::Io`] if it can't be opened or its start can't be read, and [`Error::Unreadable`] for Parquet or
    /// Arrow that this build can't read or that lacks the column.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::open_with_progress(path, options, |_| {})
    }

    /// Opens a file, and tells `advance` of each step through it, in the bytes that it has on the disk.
    pub(crate) fn open_with_progress(
        path: impl AsRef<Path>,
        options: &Options,
        advance: impl FnMut(u64) + Send + 'static,
    ) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let (file, head, length) = peek(path.as_ref()).map_err(|error| Error::io(&name, error))?;
        let by_content = decode::table_layout(&head);
        let by_content =
            by_content.filter(|&layout| layout == Layout::Parquet || !options.has_first_defaults);
        let layout = by_content.unwrap_or_else(|| options.layout_of(&name));
        if layout.is_binary() {
            let table = Some(Table::open(&name, file, layout, options, Box::new(advance))?);
            let options = Options { layout: Some(layout), ..options.clone() };
            return Ok(Self { table, ..Self::decoded(&name, None, options) });
        }
        let reader = Self::new(&name, Counted(file, advance), options)?;
        // Unpacking or transcoding changes the length.
        let is_plain = head.is_ascii() && reader.input.options.encoding == Encoding::default();
        Ok(Self { length: if is_plain { length } else { 0 }, ..reader })
    }

    /// Reads any stream, such as standard input. `name` appears in errors and picks the default layout.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if its start can't be read, and [`Error::Unreadable`] for Parquet and Arrow, which need a file.
    pub fn new(name: &str, stream: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let failure = |error| Error::io(name, error);
        let (mut stream, is_packed) = decode::unpack(Box::new(stream)).map_err(failure)?;
        if !options.has_first_defaults {
            stream = decode::refuse_arrow_stream(stream).map_err(failure)?;
        }
        let (mut stream, encoding) = decode::open(stream, options.encoding).map_err(failure)?;
        let mut options = Options { encoding, ..options.clone() };
        if options.layout.is_none() && options::extension(name) == "json" {
            let head = head::peek(&mut stream, b"{").map_err(failure)?;
            let is_lines = head.trim_ascii().is_empty() || head::is_json_lines(&head, &options.field);
            options.layout = is_lines.then_some(Layout::Jsonl);
        }
        let reader = Self { is_packed, ..Self::decoded(name, Some(stream), options) };
        match reader.layout() {
            Layout::Documents => Err(Error::unreadable(name, "the layout `Documents` is not one of a file")),
            layout if layout.is_binary() => {
                Err(Error::unreadable(name, format!("{layout:?} is read only from a file")))
            }
            _ => Ok(reader),
        }
    }

    /// Reads text that is already in memory. It is taken as it is, even a leading U+FEFF.
    pub fn from_text(name: &str, text: String, options: &Options) -> Self {
        let layout = options.layout_of(name);
        let layout =
            Some(if layout.is_binary() || layout == Layout::Documents { Layout::Text } else { layout });
        Self::decoded(name, Some(Box::new(io::Cursor::new(text))), Options { layout, ..options.clone() })
    }

    pub(crate) fn of_given(name: &str, given: Box<dyn Given>, options: Options, advance: Advance) -> Self {
        Self { given: Some((given, advance)), ..Self::decoded(name, None, options) }
    }

    /// What one document of this input is.
    pub fn layout(&self) -> Layout {
        self.input.layout
    }

    fn decoded(name: &str, stream: Option<Stream>, options: Options) -> Self {
        let layout = options.layout_of(name);
        Self {
            input: Arc::new(InputInfo { name: name.to_owned(), layout, options }),
            stream,
            table: None,
            given: None,
            csv: None,
            is_packed: false,
            length: 0,
            cut: match layout {
                Layout::Text => Cut::Nowhere,
                Layout::Csv | Layout::Tsv | Layout::PlainTsv => Cut::Row,
                _ => Cut::Line,
            },
            buffer: Vec::new(),
            partial: Vec::new(),
            line: 1,
            column: [0; 2],
            after_cr: false,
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
        self.cut = Cut::Line;
        TextReader::new(self)
    }

    /// The decoded text in stretches of bounded size, however long it and its lines are.
    pub fn into_stretches(mut self) -> impl Iterator<Item = Result<String, Error>> + Send {
        self.cut = Cut::Character;
        let fault = self.refuse_records().err();
        fault.map(Err).into_iter().chain(self.map(|block| block?.text()))
    }

    /// The first lines, to tell a format by. They are still read afterwards. Parquet and Arrow have none.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if they can't be read.
    pub fn peek(&mut self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.head(b"{[")?).into_owned())
    }

    fn head(&mut self, openers: &[u8]) -> Result<Vec<u8>, Error> {
        let Some(mut stream) = self.stream.take() else { return Ok(Vec::new()) };
        let head = head::peek(&mut stream, openers).map_err(|error| Error::io(&self.input.name, error))?;
        self.stream = Some(stream);
        Ok(head)
    }

    /// Refuses an input that is one text only by default, and looks like many documents.
    fn refuse_records(&mut self) -> Result<(), Error> {
        let InputInfo { name, layout, options } = &*self.input;
        if *layout != Layout::Text || options.layout.is_some() || options.has_first_defaults {
            return Ok(());
        }
        let Some(mut stream) = self.stream.take() else { return Ok(()) };
        if let Some((fault, form)) =
            head::form_of_records(&mut stream, options).map_err(|error| Error::io(name, error))?
        {
            return Err(fault.in_file(name, format!("this looks like {form}, and not like one text")));
        }
        self.stream = Some(stream);
        Ok(())
    }

    /// Finds what the input's start can show to be wrong with all of it.
    pub(crate) fn check_start(mut self) -> Result<(), Error> {
        self.refuse_records()?;
        match self.stream.take().filter(|_| self.cut == Cut::Row) {
            Some(stream) => Csv::open(stream, &self.input).map(drop),
            None => Ok(()),
        }
    }

    /// If the input is packed, starts unpacking it on a thread of its own, until it is read.
    pub(crate) fn unpack_ahead(&mut self) {
        if self.is_packed {
            self.stream = self.stream.take().map(ahead::start);
        }
    }

    fn read_whole(&mut self, stream: Stream) -> Result<Block, Error> {
        self.check_length(self.length)?;
        let (name, limit) = (&self.input.name, self.input.options.max_text_bytes);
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
        let limit = self.input.options.max_text_bytes;
        if self.cut == Cut::Nowhere && length > limit as u64 {
            let message = format!(
                "{}: as one document, it is longer than the limit of {limit} bytes; read it by lines, or raise the limit",
                self.input.name
            );
            return Err(Error::Record { line: 1, fault: Fault::TextTooLong, message });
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

    fn read_given(
        &mut self,
        mut given: Box<dyn Given>,
        mut advance: Advance,
    ) -> Result<Option<Block>, Error> {
        let mut block = self.block(Vec::new(), self.line);
        given.fill(&mut block).map_err(|error| Error::io(&self.input.name, error))?;
        advance(block.bytes.len() as u64);
        self.line += block.rows.len() as u64;
        self.given = (!block.rows.is_empty()).then_some((given, advance));
        Ok(self.given.is_some().then_some(block))
    }

    fn read_csv(&mut self, mut csv: Box<Csv>) -> Result<Option<Block>, Error> {
        let mut block = self.block(Vec::new(), 1);
        csv.fill(&mut block)?;
        self.csv = (!block.rows.is_empty()).then_some(csv);
        Ok(self.csv.is_some().then_some(block))
    }

    fn block(&self, bytes: Vec<u8>, first_line: u64) -> Block {
        Block { input: self.input.clone(), bytes, start: 0, first_line, column: [0; 2], rows: Vec::new() }
    }
}

/// Opens a file. Unless it is a pipe or the like, also gives its first bytes and its length.
fn peek(path: &Path) -> io::Result<(File, Vec<u8>, u64)> {
    let (mut file, mut head) = (File::open(path)?, Vec::new());
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok((file, head, 0));
    }
    (&file).take(decode::TABLE_MARK_BYTES).read_to_end(&mut head)?;
    file.seek_relative(-(head.len() as i64))?;
    Ok((file, head, metadata.len()))
}

impl Iterator for Reader {
    type Item = Result<Block, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(table) = self.table.take() {
            return self.read_rows(table).transpose();
        }
        if let Some((given, advance)) = self.given.take() {
            return self.read_given(given, advance).transpose();
        }
        if let Some(csv) = self.csv.take() {
            return self.read_csv(csv).transpose();
        }
        if self.cut == Cut::Nowhere
            && let Err(error) = self.refuse_records()
        {
            return Some(Err(error));
        }
        let stream = self.stream.take()?;
        match self.cut {
            Cut::Nowhere => Some(self.read_whole(stream)),
            Cut::Row => {
                Csv::open(stream, &self.input).and_then(|csv| self.read_csv(Box::new(csv))).transpose()
            }
            Cut::Line | Cut::Character => self.read_lines(stream).transpose(),
        }
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("input", &self.input).field("line", &self.line).finish_non_exhaustive()
    }
}
