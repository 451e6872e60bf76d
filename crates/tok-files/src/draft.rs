//! Files that appear whole or not at all.

mod descriptor;
mod unnamed;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::place::{destination, parent};

/// A file that takes its name only on [`commit`](Self::commit). Dropped before that, it leaves no trace, and
/// any earlier file of that name stays as it was. On Linux's local file systems that holds even if the process is
/// killed; elsewhere a kill leaves a file whose name starts with `.tok-`.
#[derive(Debug)]
pub struct Draft {
    file: BufWriter<File>,
    path: PathBuf,
    holding: Holding,
}

/// Where the bytes are until they are committed.
#[derive(Debug)]
enum Holding {
    /// A device, a pipe or an open descriptor can't be replaced, and is written directly.
    Nowhere,
    Unnamed,
    Named(TempPath),
}

impl Draft {
    /// Starts a file beside `path`. A symbolic link is followed, and an earlier file's permissions and owner are kept.
    /// A name such as `/dev/stdout` stands for a file that is already open, which is written where it stands.
    ///
    /// # Errors
    /// If no file can be made there, or the earlier one is read-only.
    pub fn create(path: &Path) -> io::Result<Self> {
        let direct = |file| Self { file: BufWriter::new(file), path: path.into(), holding: Holding::Nowhere };
        if let Some(file) = descriptor::open(path) {
            return file.map(direct);
        }
        let earlier = fs::metadata(path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return File::create(path).map(direct);
        }
        check_writable(path)?;

        let path = destination(path)?;
        let (file, holding) = match unnamed::create(parent(&path)) {
            Some(file) => (file, Holding::Unnamed),
            None => {
                // Made like any other file, so that it gets the usual permissions and not tempfile's private ones.
                let (file, name) = beside(&path, |path| File::create_new(path))?;
                (file, Holding::Named(name))
            }
        };
        if let Some(earlier) = earlier {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away. For anyone else it stays their own.
                let _ = fchown(&file, Some(earlier.uid()), Some(earlier.gid()));
            }
            file.set_permissions(earlier.permissions())?;
        }
        Ok(Self { file: BufWriter::new(file), path, holding })
    }

    /// Whether the bytes go to a terminal.
    pub fn is_terminal(&self) -> bool {
        self.file.get_ref().is_terminal()
    }

    /// Writes everything to the disk and gives the file its name.
    ///
    /// # Errors
    /// If writing or renaming fails.
    pub fn commit(mut self) -> io::Result<()> {
        self.flush()?;
        let file = self.file.get_ref();
        let temporary = match self.holding {
            Holding::Nowhere => return Ok(()),
            Holding::Named(name) => {
                file.sync_all()?;
                name
            }
            Holding::Unnamed => {
                file.sync_all()?;
                // A link can't replace a file, so it has a temporary name for a moment.
                beside(&self.path, |name| unnamed::link(file, name))?.1
            }
        };
        Ok(temporary.persist(&self.path)?)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Writes a whole file by way of a [`Draft`].
///
/// # Errors
/// As for [`Draft::create`] and [`Draft::commit`].
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = Draft::create(path)?;
    draft.write_all(content)?;
    draft.commit()
}

/// Checks that a file at `path`, if there is one, may be replaced or removed. The system asks only for the right to
/// write its folder.
///
/// # Errors
/// If the file is read-only.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let Some(file) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    // Root could open it all the same.
    if file.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    File::options().write(true).open(path).map(drop)
}

/// Calls `make` with an unused, hidden name in the folder of `path`.
fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".tok-").make_in(parent(path), make)?.into_parts())
}
