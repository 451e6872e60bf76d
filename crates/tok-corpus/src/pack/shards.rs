//! Reads a finished job's shards, for a training loop.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::mapped::Mapped;
use super::shard::{MEGATRON_HEADER, NPY_HEADER};
use super::{Dtype, Format, Manifest, Shard};
use crate::Error;

/// Linux gives a process 65,530 maps. Any further shards are read without one.
const MOST_MAPPED: usize = 8192;

/// All the shards of a job as one list of documents, in either format.
///
/// The files are mapped into memory, so only what is read is loaded, and processes share it. Nothing may write to
/// them meanwhile. A clone is cheap, and any number of threads can read at once.
///
/// ```no_run
/// let shards = tok_corpus::pack::Shards::open("shards")?;
/// let first_document: Vec<u32> = shards.document(0)?;
/// // Each window has one id more than the model sees, for the last label.
/// let windows = shards.windows(2049, 2048)?;
/// for index in 0..windows.len() {
///     let ids: Vec<u32> = windows.get(index)?;
/// }
/// # Ok::<(), tok_corpus::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shards(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    manifest: Manifest,
    shards: Vec<Opened>,
}

#[derive(Debug)]
struct Opened {
    data: Mapped,
    index: Mapped,
    /// Among those of the whole job.
    documents: Range<u64>,
    tokens: Range<u64>,
}

impl Shards {
    /// Opens the folder of a finished job. It checks the files' lengths, and not their checksums.
    ///
    /// # Errors
    ///
    /// Those of [`Manifest::read`], [`Error::Io`] for a shard that can't be opened, and [`Error::Unreadable`] for
    /// one that doesn't fit the manifest.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(folder.as_ref(), Manifest::read(&folder)?, MOST_MAPPED)
    }

    /// Maps only the first `mapped` shards.
    pub(super) fn new(folder: &Path, manifest: Manifest, mapped: usize) -> Result<Self, Error> {
        let (format, width) = (manifest.settings.format, manifest.settings.dtype.bytes() as u128);
        let (mut shards, mut documents, mut tokens) = (Vec::new(), 0..0, 0..0);
        for shard in &manifest.shards {
            let Shard { data, index, .. } = shard;
            let (count, ids) = (u128::from(shard.documents), width * u128::from(shard.tokens));
            let lengths = match format {
                Format::Npy => [NPY_HEADER as u128 + ids, NPY_HEADER as u128 + 8 * count + 8],
                Format::Megatron => [ids, MEGATRON_HEADER as u128 + 20 * count + 8],
            };
            if lengths != [data.bytes, index.bytes].map(u128::from) {
                let reason = format!("the manifest's counts don't fit the length of {}", data.name);
                return Err(Error::unreadable(folder.display(), reason));
            }
            let [data, index] = [data, index]
                .map(|file| Mapped::open(folder.join(&file.name), file.bytes, shards.len() < mapped));
            let (data, index) = (data?, index?);
            documents = documents.end..documents.end + shard.documents;
            tokens = tokens.end..tokens.end + shard.tokens;
            shards.push(Opened { data, index, documents: documents.clone(), tokens: tokens.clone() });
        }
        if (documents.end, tokens.end) != (manifest.total.documents, manifest.total.tokens) {
            return Err(Error::unreadable(
                folder.display(),
                "the manifest's totals aren't those of its shards",
            ));
        }
        Ok(Self(Arc::new(Inner { manifest, shards })))
    }

    /// The job's manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// The number of documents.
    pub fn len(&self) -> u64 {
        self.manifest().total.documents
    }

    /// Whether there are no documents.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A document's ids, with the start id, if the job had one, and the end id.
    ///
    /// # Errors
    ///
    /// [`Error::Options`] if there is no such document, and [`Error::Unreadable`] or [`Error::Io`] if its shard
    /// is damaged.
    pub fn document(&self, index: u64) -> Result<Vec<u32>, Error> {
        self.ids(self.locate(index)?)
    }

    /// The documents laid end to end, and cut into windows of `length` ids that start `stride` apart. Windows run
    /// across documents and shards, and the ids after the last whole one are left out.
    ///
    /// # Errors
    ///
    /// [`Error::Options`] if either number is 0.
    pub fn windows(&self, length: u64, stride: u64) -> Result<Windows, Error> {
        let stride = NonZeroU64::new(stride).filter(|_| length > 0);
        let stride =
            stride.ok_or_else(|| Error::Options("`length` and `stride` must be at least 1".into()))?;
        Ok(Windows { shards: self.clone(), length, stride })
    }

    /// Where a document lies among all ids.
    pub(super) fn locate(&self, index: u64) -> Result<Range<u64>, Error> {
        let Inner { manifest, shards } = &*self.0;
        let shard = shards.get(shards.partition_point(|shard| shard.documents.end <= index));
        let Opened { index: file, documents, tokens, .. } =
            shard.ok_or_else(|| out_of_range(index, self.len()))?;
        let (table, unit) = match manifest.settings.format {
            Format::Npy => (NPY_HEADER as u64, 1),
            Format::Megatron => (
                MEGATRON_HEADER as u64 + 4 * (documents.end - documents.start),
                manifest.settings.dtype.bytes() as u64,
            ),
        };
        let at = table + 8 * (index - documents.start);
        let pair = file.read(at..at + 16)?;
        let [start, next] =
            [0, 1].map(|at| tokens.start.saturating_add(u64::from_le_bytes(pair.as_chunks().0[at]) / unit));
        // Megatron's table has no entry for the end of the last document.
        let end = if index + 1 == documents.end { tokens.end } else { next };
        if start >= end || end > tokens.end {
            return Err(Error::unreadable(file.path.display(), "this index is damaged"));
        }
        Ok(start..end)
    }

    /// The stored form of some ids, in a piece for each shard that they touch.
    pub(super) fn bytes(&self, ids: Range<u64>) -> impl Iterator<Item = Result<Cow<'_, [u8]>, Error>> {
        let Inner { manifest, shards } = &*self.0;
        let header = if manifest.settings.format == Format::Npy { NPY_HEADER as u64 } else { 0 };
        let from = &shards[shards.partition_point(|shard| shard.tokens.end <= ids.start)..];
        from.iter().take_while(move |shard| shard.tokens.start < ids.end).map(
            move |Opened { data, tokens, .. }| {
                let place = |id: u64| {
                    header
                        + (id.clamp(tokens.start, tokens.end) - tokens.start)
                            * manifest.settings.dtype.bytes() as u64
                };
                data.read(place(ids.start)..place(ids.end))
            },
        )
    }

    fn ids(&self, range: Range<u64>) -> Result<Vec<u32>, Error> {
        let mut ids = Vec::with_capacity((range.end - range.start) as usize);
        for bytes in self.bytes(range) {
            match self.manifest().settings.dtype {
                Dtype::Uint16 => {
                    ids.extend(bytes?.as_chunks().0.iter().map(|&id| u32::from(u16::from_le_bytes(id))))
                }
                Dtype::Uint32 | Dtype::Int32 => {
                    ids.extend(bytes?.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id)))
                }
            }
        }
        Ok(ids)
    }
}

/// A job's ids in windows of one length: see [`Shards::windows`].
#[derive(Clone, Debug)]
pub struct Windows {
    shards: Shards,
    length: u64,
    stride: NonZeroU64,
}

impl Windows {
    /// The number of windows.
    pub fn len(&self) -> u64 {
        let last_start = self.shards.manifest().total.tokens.checked_sub(self.length);
        last_start.map_or(0, |last_start| last_start / self.stride + 1)
    }

    /// Whether there are too few ids for one window.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A window's ids.
    ///
    /// # Errors
    ///
    /// [`Error::Options`] if there is no such window, and [`Error::Io`] if a shard can't be read.
    pub fn get(&self, index: u64) -> Result<Vec<u32>, Error> {
        if index >= self.len() {
            return Err(out_of_range(index, self.len()));
        }
        let start = index * self.stride.get();
        self.shards.ids(start..start + self.length)
    }
}

fn out_of_range(index: u64, len: u64) -> Error {
    Error::Options(format!("the index {index} is out of range, since there are {len}"))
}
