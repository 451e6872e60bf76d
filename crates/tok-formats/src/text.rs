//! Reads files, and turns text files as people save them into plain UTF-8 lines.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use memmap2::MmapMut;

use crate::error::{Error, Fault, InFile};

/// The largest tokenizer file, about fifteen times the largest in use.
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file's content.
pub(crate) enum FileBytes<'a> {
    /// On huge pages, which spares a large file thousands of page faults.
    Sized(MmapMut),
    Streamed(Vec<u8>),
    Given(&'a [u8]),
}

impl std::ops::Deref for FileBytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Sized(bytes) => bytes,
            Self::Streamed(bytes) => bytes,
            Self::Given(bytes) => bytes,
        }
    }
}

pub(crate) fn open(path: &Path) -> Result<BufReader<File>, Error> {
    File::open(path).map(BufReader::new).map_err(|error| Error::Io { path: path.to_owned(), error })
}

pub(crate) fn read_whole(mut file: BufReader<File>, path: &Path) -> Result<FileBytes<'static>, Error> {
    let io = |error| Error::Io { path: path.to_owned(), error };
    let too_large = || {
        Err(format!("it is over {} MiB, the limit for a tokenizer file", MAX_FILE_BYTES >> 20)).in_file(path)
    };
    match file.get_ref().metadata().map_err(io)?.len() {
        len if len > MAX_FILE_BYTES => too_large(),
        len if len > 1 << 20 && cfg!(target_os = "linux") => {
            let mut bytes = MmapMut::map_anon(len as usize).map_err(io)?;
            // Only advice: reading works without it.
            #[cfg(target_os = "linux")]
            let _ = bytes.advise(memmap2::Advice::HugePage);
            file.read_exact(&mut bytes).map(|()| FileBytes::Sized(bytes)).map_err(io)
        }
        // A pipe states no length.
        _ => {
            let mut bytes = Vec::new();
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(io)?;
            if bytes.len() as u64 > MAX_FILE_BYTES { too_large() } else { Ok(FileBytes::Streamed(bytes)) }
        }
    }
}

/// UTF-8, or what a byte-order mark says. The mark is dropped.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    tok_files::decode(bytes).map_err(|error| error.to_string())
}

/// The lines with their numbers from 1. They end in LF or CRLF, or in CR if the file has no LF.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split_terminator(ending).map(|line| line.trim_end_matches('\r')))
}

/// Refuses what a failed download leaves behind.
pub(crate) fn refuse_stand_ins(text: &str) -> Result<(), Fault> {
    let start = text.trim_start().chars().take(40).collect::<String>().to_ascii_lowercase();
    Err(match start {
        _ if start.is_empty() => "the file is empty",
        _ if start.starts_with("version https://git-lfs") => {
            "it is a Git LFS pointer, and not the file itself; run `git lfs pull`"
        }
        _ if is_html(text) => "it is an HTML page, and not the file itself; download the raw file",
        _ => return Ok(()),
    }
    .into())
}

pub(crate) fn is_html(text: &str) -> bool {
    let start = text.trim_start().chars().take(20).collect::<String>().to_ascii_lowercase();
    start.starts_with("<!doctype html") || start.starts_with("<html")
}
