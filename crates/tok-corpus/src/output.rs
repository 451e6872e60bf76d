//! Output files, compressed as their names say.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use tok_files::Draft;

use crate::Error;
use crate::decode::Compression;

/// The endings of names that promise a format which isn't written.
const UNWRITTEN: [&str; 9] = ["7z", "arrow", "bz2", "lz4", "parquet", "tar", "tgz", "xz", "zip"];

/// A file of text that appears whole on [`commit`](Self::commit), or not at all: a [`Draft`] that is compressed if
/// its name ends in `.gz` or `.zst`, or if it replaces a file that is compressed.
pub struct OutputFile {
    writer: Writer,
    path: PathBuf,
}

enum Writer {
    Plain(Draft),
    Gzip(GzEncoder<Draft>),
    Zstd(zstd::Encoder<'static, Draft>),
}

impl OutputFile {
    /// Starts the file.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if no file can be made there, the earlier one is read-only, or the name is that of another
    /// binary format, such as `.xz`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let writer = Writer::create(path).map_err(|error| Error::io(path.display(), error))?;
        Ok(Self { writer, path: path.to_owned() })
    }

    /// Whether the bytes go to a terminal.
    pub fn is_terminal(&self) -> bool {
        matches!(&self.writer, Writer::Plain(draft) if draft.is_terminal())
    }

    /// Writes everything to the disk and gives the file its name.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if writing or renaming fails.
    pub fn commit(self) -> Result<(), Error> {
        let draft = match self.writer {
            Writer::Plain(draft) => Ok(draft),
            Writer::Gzip(encoder) => encoder.finish(),
            Writer::Zstd(encoder) => encoder.finish(),
        };
        draft.and_then(Draft::commit).map_err(|error| Error::io(self.path.display(), error))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.writer {
            Writer::Plain(draft) => draft,
            Writer::Gzip(encoder) => encoder,
            Writer::Zstd(encoder) => encoder,
        }
    }
}

impl Writer {
    fn create(path: &Path) -> io::Result<Self> {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        if UNWRITTEN.contains(&ending.as_str()) {
            let reason = format!("the output is text, and not .{ending}; only .gz and .zst are written");
            return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
        }
        let draft = Draft::create(path)?;
        let compression = match ending.as_str() {
            "gz" | "gzip" => Some(Compression::Gzip),
            "zst" | "zstd" => Some(Compression::Zstd),
            _ => compression_of(path),
        };
        Ok(match compression {
            Some(Compression::Gzip) => Self::Gzip(GzEncoder::new(draft, flate2::Compression::default())),
            Some(Compression::Zstd) => {
                Self::Zstd(zstd::Encoder::new(draft, zstd::DEFAULT_COMPRESSION_LEVEL)?)
            }
            None => Self::Plain(draft),
        })
    }
}

/// How the file at `path` is compressed now.
fn compression_of(path: &Path) -> Option<Compression> {
    let mut start = [0; 4];
    File::open(Some(path).filter(|path| path.is_file())?).ok()?.read_exact(&mut start).ok()?;
    Compression::of(&start)
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl std::fmt::Debug for OutputFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("OutputFile").field(&self.path).finish()
    }
}
