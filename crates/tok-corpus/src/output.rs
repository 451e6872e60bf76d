//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Error;

/// A file that takes its name only on [`commit`](Self::commit). Dropped before that, it leaves no trace, and
/// any earlier file of that name stays as it was.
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
    /// `None` for a device or a pipe, which can't be replaced and is written directly.
    temporary: Option<TempPath>,
}

impl OutputFile {
    /// Starts a file beside `path`. A symbolic link is followed, and an earlier file's permissions are kept.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if no file can be made there.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::start(path).map_err(|error| Error::io(path.display(), error))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let earlier = fs::metadata(path).ok();
        if earlier.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self {
                file: BufWriter::new(File::create(path)?),
                path: path.into(),
                temporary: None,
            });
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        // Made like any other file, so that it gets the usual permissions and not tempfile's private ones.
        let made = tempfile::Builder::new().prefix(".tok-").make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = made.into_parts();
        if let Some(metadata) = earlier {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file: BufWriter::new(file), path, temporary: Some(temporary) })
    }

    /// Writes everything to the disk and gives the file its name.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if writing or renaming fails.
    pub fn commit(mut self) -> Result<(), Error> {
        let mut finish = || {
            self.file.flush()?;
            let Some(temporary) = self.temporary.take() else { return Ok(()) };
            self.file.get_ref().sync_all()?;
            temporary.persist(&self.path).map_err(io::Error::from)
        };
        finish().map_err(|error| Error::io(self.path.display(), error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
