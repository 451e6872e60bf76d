//! Writes files that appear whole or not at all.

use std::path::Path;

pub(crate) fn write_whole(path: &Path, mut content: impl std::io::Read) -> std::io::Result<()> {
    // Made like any other file, so that it gets the usual permissions and not a temporary file's.
    let mut file = tempfile::Builder::new().make_in(parent(path), |path| std::fs::File::create_new(path))?;
    std::io::copy(&mut content, &mut file)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// The folder that `path` is in, which is `.` for a bare name.
pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
