//! Where a tokenizer's files are: in a folder on the disk, or in memory. Whatever reads several files reads them here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile};
use crate::text::{self, FileBytes};

/// Each file's content, by its path within the folder that it would be in.
pub(crate) type Files<'a> = BTreeMap<&'a Path, &'a [u8]>;

#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Disk(&'a Path),
    Memory(&'a Files<'a>),
}

impl<'a> Place<'a> {
    /// What errors call the folder as a whole.
    pub(crate) fn name(self) -> &'a Path {
        match self {
            Self::Disk(folder) => folder,
            Self::Memory(_) => Path::new("the given files"),
        }
    }

    /// The path of a file here, as the other methods take it.
    pub(crate) fn join(self, name: impl AsRef<Path>) -> PathBuf {
        match self {
            Self::Disk(folder) => folder.join(name),
            Self::Memory(_) => name.as_ref().to_owned(),
        }
    }

    pub(crate) fn has(self, path: &Path) -> bool {
        match self {
            Self::Disk(_) => is_there(path),
            Self::Memory(files) => files.contains_key(path),
        }
    }

    /// The files of a folder within this one, or with `""` its own, in order. A folder that isn't there has none.
    pub(crate) fn list(self, within: &str) -> Result<Vec<PathBuf>, Error> {
        let folder = self.join(within);
        let mut paths: Vec<PathBuf> = match self {
            Self::Disk(_) if !folder.is_dir() => Vec::new(),
            Self::Disk(_) => std::fs::read_dir(&folder)
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
                .map_err(|error| Error::Io { path: folder, error })?,
            Self::Memory(files) => {
                files.keys().filter(|path| path.parent() == Some(&folder)).map(PathBuf::from).collect()
            }
        };
        paths.sort();
        Ok(paths)
    }

    pub(crate) fn read(self, path: &Path) -> Result<FileBytes<'a>, Error> {
        match self {
            Self::Disk(_) => text::read_whole(text::open(path)?, path),
            Self::Memory(files) => files
                .get(path)
                .map(|bytes| FileBytes::Given(bytes))
                .ok_or("there is no such file")
                .in_file(path),
        }
    }

    /// Reads a file that must be text.
    pub(crate) fn read_text(self, path: &Path) -> Result<String, Error> {
        let bytes = self.read(path)?;
        let text = text::decode(&bytes).in_file(path)?;
        text::refuse_stand_ins(&text).in_file(path)?;
        Ok(text.into_owned())
    }

    /// The text of a file, if it is there.
    pub(crate) fn optional(self, path: &Path) -> Result<Option<String>, Error> {
        self.has(path).then(|| self.read_text(path)).transpose()
    }

    /// The folder that a file on the disk is in.
    pub(crate) fn around(file: &'a Path) -> Self {
        Self::Disk(tok_files::parent(file))
    }
}

/// A link to nothing is a file that failed to arrive, and not one that the model lacks.
pub(crate) fn is_there(path: &Path) -> bool {
    path.is_file() || path.is_symlink()
}
