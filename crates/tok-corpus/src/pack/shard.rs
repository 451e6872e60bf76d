//! One shard's two files, in numpy's format or Megatron's. Both are streamed, and get their headers last.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use crc32fast::Hasher;
use tempfile::TempPath;

use super::folder::Folder;
use super::{Dtype, Format, Settings, Shard, ShardFile};
use crate::Error;

pub(super) const NPY_HEADER: usize = 128;
pub(super) const MEGATRON_HEADER: usize = 34;
/// The disk is set to work after every so many bytes, so that little is left to wait for at a file's end.
const SYNC_BYTES: u64 = 16 << 20;

/// A shard that is being written. Dropped before [`commit`](Self::commit), it leaves no trace.
pub(super) struct OpenShard {
    format: Format,
    dtype: Dtype,
    data: Draft,
    index: Draft,
    documents: u64,
    pub tokens: u64,
}

impl OpenShard {
    pub fn create(
        folder: &Folder,
        &Settings { format, dtype, .. }: &Settings,
        number: usize,
    ) -> Result<Self, Error> {
        let [data, index] = folder.shard(format, number).map(|name| folder.path.join(name));
        let (data_header, index_header) = match format {
            Format::Npy => (NPY_HEADER, NPY_HEADER),
            Format::Megatron => (0, MEGATRON_HEADER),
        };
        let data = Draft::create(data, data_header, &folder.work())?;
        let mut index = Draft::create(index, index_header, &folder.work())?;
        if format == Format::Npy {
            index.write(&0u64.to_le_bytes())?;
        }
        Ok(Self { format, dtype, data, index, documents: 0, tokens: 0 })
    }

    /// Adds a document to the index. Its ids follow through [`write_ids`](Self::write_ids).
    pub fn add_document(&mut self, tokens: usize) -> Result<(), Error> {
        self.documents += 1;
        self.tokens += tokens as u64;
        match self.format {
            Format::Npy => self.index.write(&self.tokens.to_le_bytes()),
            Format::Megatron => self.index.write(&(tokens as i32).to_le_bytes()),
        }
    }

    pub fn write_ids(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.data.write(bytes)
    }

    /// Puts both files on the disk and gives them their names. Whoever sees the data finds its index.
    pub fn commit(mut self) -> Result<Shard, Error> {
        let Self { documents, tokens, dtype, .. } = self;
        let (data_header, index_header) = match self.format {
            Format::Npy => {
                let ids = if dtype == Dtype::Uint16 { "<u2" } else { "<u4" };
                (npy_header(ids, tokens), npy_header("<i8", documents + 1))
            }
            Format::Megatron => {
                self.add_megatron_tables()?;
                (Vec::new(), megatron_header(dtype, documents))
            }
        };
        let (data, index) = (self.data.seal(&data_header)?, self.index.seal(&index_header)?);
        self.index.rename()?;
        self.data.rename()?;
        Ok(Shard { documents, tokens, data, index })
    }

    /// After the lengths come each sequence's place in bytes, and each document's first sequence.
    fn add_megatron_tables(&mut self) -> Result<(), Error> {
        let (mut lengths, mut place) = (self.index.read_back(MEGATRON_HEADER)?, 0u64);
        for _ in 0..self.documents {
            self.index.write(&place.to_le_bytes())?;
            let mut length = [0; 4];
            lengths.read_exact(&mut length).map_err(|error| self.index.failure(error))?;
            place += u64::from(u32::from_le_bytes(length)) * self.dtype.bytes() as u64;
        }
        (0..=self.documents).try_for_each(|sequence| self.index.write(&sequence.to_le_bytes()))
    }
}

/// Version 1.0 of the format: its mark, the length of the rest, and a Python literal padded with spaces.
fn npy_header(dtype: &str, len: u64) -> Vec<u8> {
    let rest = NPY_HEADER - 10;
    let literal = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({len},), }}");
    [b"\x93NUMPY\x01\0", &(rest as u16).to_le_bytes()[..], format!("{literal:0$}\n", rest - 1).as_bytes()]
        .concat()
}

/// The mark, the version, the code of the type, and the lengths of the tables of sequences and of documents.
fn megatron_header(dtype: Dtype, documents: u64) -> Vec<u8> {
    let code = if dtype == Dtype::Uint16 { 8 } else { 4 };
    let (version, sequences, documents) =
        (1u64.to_le_bytes(), documents.to_le_bytes(), (documents + 1).to_le_bytes());
    [&b"MMIDIDX\0\0"[..], &version, &[code], &sequences, &documents].concat()
}

/// A file under a temporary name, with the checksum of what follows its header.
struct Draft {
    file: BufWriter<File>,
    temporary: TempPath,
    path: PathBuf,
    body: Hasher,
    bytes: u64,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl Draft {
    fn create(path: PathBuf, header: usize, work: &Path) -> Result<Self, Error> {
        // Made like any other file, so that it gets the usual permissions and not tempfile's private ones.
        let made = tempfile::Builder::new().make_in(work, |path| File::create_new(path));
        let (file, temporary) = made.map_err(|error| Error::io(path.display(), error))?.into_parts();
        let file = BufWriter::with_capacity(32 << 10, file);
        let mut draft = Self { file, temporary, path, body: Hasher::new(), bytes: 0, syncing: None };
        draft.write(&vec![0; header])?;
        draft.body.reset();
        Ok(draft)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.body.update(bytes);
        self.file.write_all(bytes).map_err(|error| self.failure(error))?;
        self.bytes += bytes.len() as u64;
        let is_due = self.bytes % SYNC_BYTES < bytes.len() as u64;
        if is_due && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.start_sync().map_err(|error| self.failure(error))?;
        }
        Ok(())
    }

    fn start_sync(&mut self) -> io::Result<()> {
        self.end_sync()?;
        let file = self.file.get_ref().try_clone()?;
        self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
        Ok(())
    }

    /// The system tells of a failed write only once, so no sync's result may be lost.
    fn end_sync(&mut self) -> io::Result<()> {
        self.syncing
            .take()
            .map_or(Ok(()), |sync| sync.join().unwrap_or_else(|_| Err(io::Error::other("sync failed"))))
    }

    /// What has been written so far, from `start`.
    fn read_back(&mut self, start: usize) -> Result<BufReader<File>, Error> {
        let opened = self.file.flush().and_then(|()| File::open(&self.temporary)).map(BufReader::new);
        let moved = opened.and_then(|mut file| file.seek_relative(start as i64).map(|()| file));
        moved.map_err(|error| self.failure(error))
    }

    fn seal(&mut self, header: &[u8]) -> Result<ShardFile, Error> {
        let mut finish = || {
            self.end_sync()?;
            self.file.rewind()?;
            self.file.get_ref().write_all(header)?;
            self.file.get_ref().sync_all()
        };
        finish().map_err(|error| self.failure(error))?;
        let mut sum = Hasher::new();
        sum.update(header);
        sum.combine(&self.body);
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(ShardFile { name, bytes: self.bytes, crc32: sum.finalize() })
    }

    fn rename(self) -> Result<(), Error> {
        drop(self.file);
        self.temporary.persist(&self.path).map_err(|error| Error::io(self.path.display(), error.into()))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io(self.path.display(), error)
    }
}
