//! Reads the small files that options name: rules, word lists, templates and tools.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

const MAX_BYTES: usize = 64 << 20;

/// A whole file, in any encoding that has a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let (mut options, mut bytes) = (tok_corpus::Options::default(), Vec::new());
    options.max_line_bytes = MAX_BYTES;
    tok_corpus::Reader::open(path, &options)?
        .into_buf_read()
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "{}: it is over the limit of {} MiB", path.display(), MAX_BYTES >> 20);
    Ok(String::from_utf8(bytes)?)
}
