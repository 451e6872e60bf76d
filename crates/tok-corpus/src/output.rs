//! Output files that appear whole or not at all.

mod descriptor;
mod unnamed;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Error;

/// A file that takes its name only on [`commit`](Self::commit). Dropped before that, it leaves no trace, and
/// any earlier file of that name stays as it was. On Linux's local file systems that holds even if the process is
/// killed; elsewhere a kill leaves a file whose name starts with `.tok-`.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ids.txt");
/// let mut file = tok_corpus::OutputFile::create(&path)?;
/// writeln!(file, "1 2 3")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert!(path.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    file: BufWriter<File>,
    path: PathBuf,
    draft: Draft,
}

/// Where the bytes are until they are committed.
#[derive(Debug)]
enum Draft {
    /// A device, a pipe or an open descriptor can't be replaced, and is written directly.
    None,
    Unnamed,
    Named(TempPath),
}

impl OutputFile {
    /// Starts a file beside `path`. A symbolic link is followed, and an earlier file's permissions are kept.
    /// A name such as `/dev/stdout` stands for a file that is already open, which is written where it stands.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if no file can be made there, or the earlier one is read-only.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::start(path).map_err(|error| Error::io(path.display(), error))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let direct = |file| Self { file: BufWriter::new(file), path: path.into(), draft: Draft::None };
        if let Some(file) = descriptor::open(path) {
            return file.map(direct);
        }
        let earlier = fs::metadata(path).ok();
        if let Some(metadata) = &earlier {
            if !metadata.is_file() {
                return File::create(path).map(direct);
            }
            // Renaming asks only for the right to write the folder.
            File::options().write(true).open(path)?;
            if metadata.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
            }
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (file, draft) = match unnamed::create(path.parent().unwrap_or(&path)) {
            Some(file) => (file, Draft::Unnamed),
            // Made like any other file, so that it gets the usual permissions and not tempfile's private ones.
            None => {
                beside(&path, |path| File::create_new(path)).map(|(file, name)| (file, Draft::Named(name)))?
            }
        };
        if let Some(metadata) = earlier {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file: BufWriter::new(file), path, draft })
    }

    /// Whether the bytes go to a terminal.
    pub fn is_terminal(&self) -> bool {
        self.file.get_ref().is_terminal()
    }

    /// Writes everything to the disk and gives the file its name.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if writing or renaming fails.
    pub fn commit(mut self) -> Result<(), Error> {
        let mut finish = || {
            self.file.flush()?;
            let file = self.file.get_ref();
            let temporary = match std::mem::replace(&mut self.draft, Draft::None) {
                Draft::None => return Ok(()),
                Draft::Named(name) => file.sync_all().map(|()| name)?,
                // A link can't replace a file, so it has a temporary name for a moment.
                Draft::Unnamed => {
                    file.sync_all().and_then(|()| beside(&self.path, |to| unnamed::link(file, to)))?.1
                }
            };
            temporary.persist(&self.path).map_err(io::Error::from)
        };
        finish().map_err(|error| Error::io(self.path.display(), error))
    }
}

/// Calls `make` with an unused, hidden name in the folder of `path`.
fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".tok-").make_in(path.parent().unwrap_or(path), make)?.into_parts())
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
