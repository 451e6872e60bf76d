//! One model's folder in the hub's standard cache.
//!
//! `refs/main` names a commit, `snapshots/COMMIT/FILE` links to `blobs/ETAG`, and `.no_exist/COMMIT/FILE` notes an absence.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{home, variable};
use crate::error::Fault;
use crate::save::write_whole;

pub(super) struct Repo(PathBuf);

/// Whether `name` can be one part of a path and of a URL, and lead nowhere else.
pub(super) fn is_plain(name: &str) -> bool {
    !name.trim_matches('.').is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

impl Repo {
    pub(super) fn new(repo: &str, file: &str) -> Result<Self, Fault> {
        if !repo.split('/').chain(file.split('/')).all(is_plain) {
            return Err("that is not a hub id and a file name".into());
        }
        let cache = variable("HF_HUB_CACHE").map(PathBuf::from).or_else(|| Some(home()?.join("hub")));
        Ok(Self(
            cache
                .ok_or("there is no home folder for the cache; set HF_HOME")?
                .join(format!("models--{}", repo.replace('/', "--"))),
        ))
    }

    /// The commit that the cached files are from. Later files come from it too, so that they fit together.
    pub(super) fn commit(&self) -> Option<String> {
        Some(fs::read_to_string(self.0.join("refs/main")).ok()?.trim().to_owned())
            .filter(|commit| is_plain(commit))
    }

    /// The file's path, or `Some(None)` if it is known not to exist.
    pub(super) fn get(&self, file: &str) -> Option<Option<PathBuf>> {
        let commit = self.commit()?;
        let [present, absent] =
            ["snapshots", ".no_exist"].map(|folder| self.0.join(folder).join(&commit).join(file));
        if present.exists() { Some(Some(present)) } else { absent.exists().then_some(None) }
    }

    pub(super) fn note_absence(&self, commit: &str, file: &str) -> io::Result<()> {
        fs::write(with_folder(self.0.join(".no_exist").join(commit).join(file))?, "")
    }

    /// Stores what `content` gives, whole or not at all, and returns its path.
    pub(super) fn put(
        &self,
        commit: &str,
        etag: &str,
        file: &str,
        content: impl io::Read,
    ) -> io::Result<PathBuf> {
        let path = with_folder(self.0.join("snapshots").join(commit).join(file))?;
        if cfg!(unix) {
            write_whole(&with_folder(self.0.join("blobs").join(etag))?, content)?;
            link(&Path::new(&"../".repeat(1 + file.split('/').count())).join("blobs").join(etag), &path)?;
        } else {
            write_whole(&path, content)?;
        }
        write_whole(&with_folder(self.0.join("refs/main"))?, commit.as_bytes())?;
        Ok(path)
    }
}

fn with_folder(path: PathBuf) -> io::Result<PathBuf> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    // Another process may have got there first.
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, path)
        .or_else(|error| if path.exists() { Ok(()) } else { Err(error) })?;
    Ok(())
}
