//! Several inputs, one after another.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::given::Given;
use crate::reader::Counted;
use crate::{Error, Layout, Options, Reader, ahead};

/// A smaller file is unpacked sooner than a thread is started for it.
const WORTH_A_THREAD: u64 = 32 << 10;

/// A file or a stream of documents. Any path converts into one.
pub struct Input {
    pub(crate) name: String,
    source: Source,
    is_among_documents: bool,
    /// The layout that an earlier run of a pack job gave it.
    pub(crate) layout: Option<Layout>,
}

enum Source {
    Path(PathBuf),
    Stream(Box<dyn Read + Send>),
    Given(Box<dyn Given>),
}

impl Input {
    /// A stream such as standard input. It can be read only once, so a job that has one can't be resumed.
    /// `name` appears in errors and picks the default layout.
    pub fn stream(name: &str, stream: impl Read + Send + 'static) -> Self {
        let source = Source::Stream(Box::new(stream));
        Self { name: name.to_owned(), source, is_among_documents: false, layout: None }
    }

    /// Documents that are made or filtered on the way in. Like a [stream](Self::stream), they can be read only once.
    /// `None` is a null, which is a bad record, and an error always ends the job.
    pub fn documents<T: AsRef<str>>(
        name: &str,
        documents: impl Iterator<Item = io::Result<Option<T>>> + Send + 'static,
    ) -> Self {
        let source = Source::Given(Box::new(documents.fuse()));
        Self { name: name.to_owned(), source, is_among_documents: false, layout: Some(Layout::Documents) }
    }

    /// A file in a folder of documents, as a [`Listing`](crate::Listing) gives it. By default it is one text even if it
    /// is CSV or TSV.
    pub fn among_documents(path: impl AsRef<Path>) -> Self {
        Self { is_among_documents: true, ..path.into() }
    }

    /// Whether it is such a file.
    pub fn is_among_documents(&self) -> bool {
        self.is_among_documents
    }

    /// The options of all inputs, as they apply to this one.
    pub(crate) fn options(&self, shared: &Options) -> Options {
        let layout = self.layout.or(shared.layout);
        Options { layout, is_among_documents: self.is_among_documents, ..shared.clone() }
    }

    /// Its path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        if let Source::Path(path) = &self.source { Some(path) } else { None }
    }

    /// The length of a regular file. Opening anything else may wait for a writer.
    fn length(&self) -> Option<u64> {
        fs::metadata(self.path()?).ok().filter(fs::Metadata::is_file).map(|file| file.len())
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        let name = path.as_ref().display().to_string();
        let source = Source::Path(path.as_ref().to_owned());
        Self { name, source, is_among_documents: false, layout: None }
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}

/// A [`Reader`] for each input, or why it can't be opened. `advance` hears of each step through any of them, in
/// the bytes that they have on the disk.
///
/// While one is read, the next gzip and zstd files are unpacked into nameless temporary files: one for each thread
/// of rayon's current pool if it has several, and at most eight.
pub fn read_in_turn<A: Fn(u64) + Send + Sync + 'static>(
    inputs: Vec<Input>,
    options: &Options,
    advance: A,
) -> impl Iterator<Item = Result<Reader, Error>> + Send + use<A> {
    InTurn::new(inputs, options, advance)
}

pub(crate) struct InTurn {
    /// These come before the unopened ones.
    opened: VecDeque<Result<Reader, Error>>,
    unopened: VecDeque<Input>,
    ahead: usize,
    options: Options,
    advance: Arc<dyn Fn(u64) + Send + Sync>,
}

impl InTurn {
    pub(crate) fn new(
        inputs: Vec<Input>,
        options: &Options,
        advance: impl Fn(u64) + Send + Sync + 'static,
    ) -> Self {
        let threads = if inputs.len() > 1 { rayon::current_num_threads() } else { 1 };
        let ahead = if threads > 1 { threads.min(ahead::MOST_FILES) } else { 0 };
        let (options, advance) = (options.clone(), Arc::new(advance));
        Self { opened: VecDeque::new(), unopened: inputs.into(), ahead, options, advance }
    }

    /// Drops the next inputs unread.
    pub(crate) fn leave_out(&mut self, count: usize) {
        let rest = count - self.opened.drain(..count.min(self.opened.len())).count();
        self.unopened.drain(..rest.min(self.unopened.len()));
    }

    fn open_next(&mut self) -> Option<Result<Reader, Error>> {
        let input = self.unopened.pop_front()?;
        let options = input.options(&self.options);
        let advance = self.advance.clone();
        let advance = move |bytes| advance(bytes);
        Some(match input.source {
            Source::Path(path) => Reader::open_with_progress(path, &options, advance),
            Source::Stream(stream) => Reader::new(&input.name, Counted(stream, advance), &options),
            Source::Given(given) => Ok(Reader::of_given(&input.name, given, options, Box::new(advance))),
        })
    }
}

impl Iterator for InTurn {
    type Item = Result<Reader, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.opened.pop_front().or_else(|| self.open_next())?;
        while self.opened.len() < self.ahead
            && let Some(length) = self.unopened.front().and_then(Input::length)
            && let Some(mut reader) = self.open_next()
        {
            reader.iter_mut().filter(|_| length >= WORTH_A_THREAD).for_each(Reader::unpack_ahead);
            self.opened.push_back(reader);
        }
        Some(next)
    }
}
