//! Files that have no name until they are whole, so that not even a kill leaves one behind. Only Linux has them.

use std::fs::File;
use std::io;
use std::path::Path;

/// `None` where the system or the folder's file system can't do it.
#[cfg(target_os = "linux")]
pub(super) fn create(folder: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
    Path::new(&in_proc(&file)).exists().then_some(file)
}

#[cfg(target_os = "linux")]
pub(super) fn link(file: &File, to: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD};
    if rustix::fs::linkat(CWD, in_proc(file), CWD, to, AtFlags::SYMLINK_FOLLOW).is_ok() {
        return Ok(());
    }
    // The work isn't lost on a file system that has no links.
    let mut copy = File::create_new(to)?;
    let copied = File::open(in_proc(file)).and_then(|mut file| io::copy(&mut file, &mut copy));
    let done = copied
        .and_then(|_| copy.set_permissions(file.metadata()?.permissions()))
        .and_then(|()| copy.sync_all());
    done.inspect_err(|_| _ = std::fs::remove_file(to))
}

#[cfg(target_os = "linux")]
fn in_proc(file: &File) -> String {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn create(_: &Path) -> Option<File> {
    None
}

#[cfg(not(target_os = "linux"))]
pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
