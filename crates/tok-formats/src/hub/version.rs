//! Which content a file should have, and the check that it has.

use std::io::{self, Read, Write};

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256};

use crate::text;

/// What the hub says of a file before sending it.
pub(super) struct Version {
    pub(super) commit: String,
    /// The hub's is git's hash of the file, or the SHA-256 of a large one. A mirror may make up its own.
    pub(super) etag: String,
    pub(super) size: Option<u64>,
}

/// Copies a file's content, and fails if it is not what `etag` and `size` promise.
pub(super) fn copy_checked(
    etag: &str,
    size: Option<u64>,
    content: impl Read,
    copy: &mut impl Write,
) -> io::Result<()> {
    let wrong = |reason: String| Err(io::Error::new(io::ErrorKind::InvalidData, reason));
    let mut hashes = hashes_for(etag, size);
    // One byte more than was promised shows that there are too many.
    let mut content = content.take(size.map_or(u64::MAX, |size| size.saturating_add(1)));
    let mut block = Vec::new();
    let mut copied = 0;
    while content.by_ref().take(1 << 16).read_to_end(&mut block)? > 0 {
        if copied == 0 && text::is_html(&String::from_utf8_lossy(&block)) {
            return wrong("the answer is an HTML page, and not the file".into());
        }
        hashes.iter_mut().for_each(|hash| hash.update(&block));
        copy.write_all(&block)?;
        copied += block.len() as u64;
        block.clear();
    }
    match size {
        Some(size) if copied < size => return wrong(format!("it was cut short at {copied} of {size} bytes")),
        Some(size) if copied > size => return wrong(format!("it has more than its {size} bytes")),
        _ => {}
    }
    let matches_etag = |hash: Context| hexadecimal(hash.finish().as_ref()).eq_ignore_ascii_case(etag);
    if !hashes.is_empty() && !hashes.into_iter().any(matches_etag) {
        return wrong(format!("its content doesn't have the checksum {etag}"));
    }
    Ok(())
}

/// The hashes of which `etag` may be one. There are none if it is only a name.
fn hashes_for(etag: &str, size: Option<u64>) -> Vec<Context> {
    if !etag.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Vec::new();
    }
    match (etag.len(), size) {
        (40, Some(size)) => {
            let mut git = Context::new(&SHA1);
            git.update(format!("blob {size}\0").as_bytes());
            // Some mirrors give the plain SHA-1.
            vec![git, Context::new(&SHA1)]
        }
        (64, _) => vec![Context::new(&SHA256)],
        _ => Vec::new(),
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
