//! A shard's file, to read at any place. This is the crate's only `unsafe` code.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use memmap2::Mmap;

use crate::Error;

#[derive(Debug)]
pub(super) struct Mapped {
    pub path: PathBuf,
    /// Without one, each read opens the file, so that any number of these can exist at once.
    map: Option<Mmap>,
}

impl Mapped {
    /// Checks that the file has `bytes`, and maps it if that is wanted and possible.
    #[allow(unsafe_code)]
    pub fn open(path: PathBuf, bytes: u64, map: bool) -> Result<Self, Error> {
        let opened = File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (found, file) = opened.map_err(|error| Error::io(path.display(), error))?;
        if found != bytes {
            let reason = format!("it has {found} bytes, and the manifest says {bytes}");
            return Err(Error::unreadable(path.display(), reason));
        }
        // SAFETY: The file must not change while it is mapped. A shard is never written once it has its name: a job
        // that makes it again renames a new file over it. `Shards` tells its users to leave the files alone too.
        Ok(Self { map: map.then(|| unsafe { Mmap::map(&file) }.ok()).flatten(), path })
    }

    pub fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>, Error> {
        let bytes = match &self.map {
            Some(map) => {
                let bytes = map.get(range.start as usize..range.end as usize);
                bytes.map(Cow::from).ok_or(io::ErrorKind::UnexpectedEof.into())
            }
            None => File::open(&self.path).and_then(|mut file| {
                let mut bytes = vec![0; (range.end - range.start) as usize];
                file.seek(SeekFrom::Start(range.start))?;
                file.read_exact(&mut bytes).map(|()| bytes.into())
            }),
        };
        bytes.map_err(|error| Error::io(self.path.display(), error))
    }
}
