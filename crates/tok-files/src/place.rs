//! Where a path leads.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// The folder that `path` is in, which is `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path`, and then what each link leads to in turn.
pub(crate) fn through_links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(parent(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}

/// The one name of the file that writing to `path` makes or replaces. Neither the file nor its folder need exist.
///
/// # Errors
/// If the current folder is gone, or links lead in a circle.
pub fn destination(path: &Path) -> io::Result<PathBuf> {
    let last = through_links(path).last().unwrap_or_else(|| path.to_owned());
    if last.is_symlink() {
        return Err(io::Error::other("its links lead in a circle"));
    }
    let absolute = std::path::absolute(last)?;
    let resolved = absolute.ancestors().find_map(|ancestor| {
        let rest = absolute.strip_prefix(ancestor).ok()?;
        let existing = fs::canonicalize(ancestor).ok()?;
        Some(existing.components().chain(rest.components()).collect())
    });
    Ok(resolved.unwrap_or(absolute))
}
