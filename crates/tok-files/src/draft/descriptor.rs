//! Names such as `/dev/stdout` and `/dev/fd/3`. The shell has opened their files, perhaps to append, so they must be
//! neither replaced nor emptied.

use std::fs::File;
use std::io;
use std::path::Path;

/// The open file that `path` names, if it is such a name or a link to one.
#[cfg(unix)]
pub(super) fn open(path: &Path) -> Option<io::Result<File>> {
    use std::fs;
    use std::os::fd::AsFd;

    use crate::place::{parent, through_links};

    let descriptors = ["/dev/fd", "/proc/self/fd"].map(|folder| fs::canonicalize(folder).ok());
    let name = through_links(path).find(|name| {
        let folder = fs::canonicalize(parent(name)).ok();
        folder.is_some() && descriptors.contains(&folder)
    })?;
    // A copy of the descriptor shares its position with whoever writes there next.
    Some(match name.file_name()?.to_str()? {
        "1" => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        "2" => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(name),
    })
}

#[cfg(not(unix))]
pub(super) fn open(_: &Path) -> Option<io::Result<File>> {
    None
}
