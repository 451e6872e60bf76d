//! The small files that options name: rules, word lists, templates and tools.

use std::io::Read;
use std::path::Path;

use crate::{Error, Options, Reader};

const MAX_BYTES: usize = 64 << 20;

/// A whole file of settings as text, unpacked and decoded as a [`Reader`] does.
///
/// # Errors
///
/// If the file can't be read or decoded, or has more than 64 MiB of text.
pub fn read_small_file(path: impl AsRef<Path>) -> Result<String, Error> {
    let (name, mut bytes) = (path.as_ref().display(), Vec::new());
    let text =
        Reader::open(&path, &Options { max_line_bytes: MAX_BYTES, ..Options::default() })?.into_buf_read();
    let read = text.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| error.downcast().unwrap_or_else(|error| Error::io(&name, error)))?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::unreadable(name, format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| Error::unreadable(name, error))
}
