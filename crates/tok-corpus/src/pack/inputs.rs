//! A job's inputs: what each is, and their blocks from a given place on.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::journal::Position;
use super::{Counts, InputEntry, Monitor, PackOptions, checksum};
use crate::input::{InTurn, Input};
use crate::{Block, Error, Layout, Reader};

/// A regular file as it was before its checksum was taken.
#[derive(PartialEq)]
struct Stamp {
    path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(path: &Path) -> Result<Option<Self>, Error> {
        let found = fs::metadata(path).map_err(|error| Error::io(path.display(), error))?;
        if found.is_dir() {
            return Err(Error::unreadable(path.display(), "this is a folder, and a part is one file"));
        }
        let stamp = Self { path: path.to_owned(), bytes: found.len(), modified: found.modified().ok() };
        Ok(found.is_file().then_some(stamp))
    }

    fn check(&self) -> Result<(), Error> {
        match Self::of(&self.path)?.as_ref() == Some(self) {
            true => Ok(()),
            false => Err(Error::unreadable(self.path.display(), "it changed while it was being packed")),
        }
    }
}

/// A block or a failure to read one, with the index of its input.
pub(super) type Item = (usize, Result<Block, Error>);

pub(super) struct Inputs<'a> {
    options: &'a PackOptions,
    unopened: InTurn,
    stamps: Vec<Option<Stamp>>,
    /// The input that is being read, or else the next one.
    index: usize,
    reader: Option<Reader>,
    bytes_read: Arc<AtomicU64>,
}

impl<'a> Inputs<'a> {
    /// Looks at every input, so that a missing or unreadable one is found before any work is done.
    pub fn survey(
        inputs: Vec<Input>,
        options: &'a PackOptions,
        monitor: Monitor<'_>,
    ) -> Result<(Self, Vec<InputEntry>), Error> {
        let (mut stamps, mut entries) = (Vec::new(), Vec::new());
        for input in &inputs {
            let (name, stamp) = (&input.name, input.path().map(Stamp::of).transpose()?.flatten());
            let (skips, options) = (options.skip_bad_lines, &input.options(&options.input));
            let layout = match &stamp {
                Some(stamp) => {
                    let reader = Reader::open(&stamp.path, options)?;
                    reader.check_length(if skips { 0 } else { reader.length })?;
                    let layout = reader.layout();
                    reader.check_start()?;
                    layout
                }
                None => options.layout_of(name),
            };
            entries.push(InputEntry {
                path: name.clone(),
                layout: layout_name(layout),
                bytes: stamp.as_ref().map(|stamp| stamp.bytes),
                crc32: None,
                counts: Counts::default(),
                first_skipped: None,
            });
            stamps.push(stamp);
        }
        let files: Vec<_> = stamps.iter().flatten().map(|stamp| (&*stamp.path, stamp.bytes)).collect();
        let of_files = entries.iter_mut().filter(|entry| entry.bytes.is_some());
        of_files.zip(checksum::of_files(&files, monitor)?).for_each(|(entry, sum)| entry.crc32 = Some(sum));
        let bytes_read = Arc::<AtomicU64>::default();
        let counter = bytes_read.clone();
        let unopened =
            InTurn::new(inputs, &options.input, move |bytes| _ = counter.fetch_add(bytes, Ordering::Relaxed));
        Ok((Self { options, unopened, stamps, index: 0, reader: None, bytes_read }, entries))
    }

    /// Leaves out the inputs before a place. The lines before it are still read, since packed files can't seek.
    pub fn skip_to(&mut self, start: Position) {
        self.unopened.leave_out(start.input);
        for stamp in self.stamps.iter().take(start.input) {
            self.bytes_read.fetch_add(stamp.as_ref().map_or(0, |stamp| stamp.bytes), Ordering::Relaxed);
            self.index += 1;
        }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The next blocks, with about `bytes` in all. There are none at the end.
    pub fn read(&mut self, bytes: usize) -> Vec<Item> {
        let (mut items, mut held, first) = (Vec::new(), 0, self.index);
        while held < bytes
            && let Some(block) = self.next_block()
        {
            // An empty file or an error takes some memory too.
            held += 1024 + block.as_ref().map_or(0, Block::size);
            let is_fatal = block.as_ref().is_err_and(|error| !self.options.skips(error));
            items.push((self.index, block));
            if is_fatal {
                self.reader = None;
                self.unopened.leave_out(usize::MAX);
            }
        }
        // Whatever reaches a shard must be what the checksum was taken of.
        let mut touched = self.stamps.iter().take(self.index + 1).skip(first).flatten();
        touched.try_for_each(Stamp::check).map_or_else(|error| vec![(first, Err(error))], |()| items)
    }

    fn next_block(&mut self) -> Option<Result<Block, Error>> {
        loop {
            if let Some(reader) = &mut self.reader {
                if let Some(block) = reader.next() {
                    return Some(block);
                }
                (self.reader, self.index) = (None, self.index + 1);
            }
            match self.unopened.next()? {
                Ok(reader) => self.reader = Some(reader),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl PackOptions {
    /// Whether to count this error and go on. One that loses the rest of a file always stops the job.
    pub(super) fn skips(&self, error: &Error) -> bool {
        self.skip_bad_lines && matches!(error, Error::Record { .. })
    }
}

/// As a manifest spells it.
pub(super) fn layout_name(layout: Layout) -> String {
    match layout {
        Layout::PlainTsv => "plain-tsv".to_owned(),
        layout => format!("{layout:?}").to_lowercase(),
    }
}
