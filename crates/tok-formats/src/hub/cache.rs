//! One model's folder in the hub's standard cache, which other clients share.
//!
//! `refs/REVISION` names a commit, and `snapshots/COMMIT/FILE` links to `blobs/ETAG`. Other clients note an absent
//! file as `.no_exist/COMMIT/FILE`, and never ask for it again. A false note would silently change their ids, so
//! none is written or trusted here. What files a commit has is kept in `.tok/COMMIT.json`, which only we read.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::environment;
use super::id::{Id, is_plain, is_plain_path};
use crate::atomic::write_whole;
use crate::error::Fault;

/// The files of one commit.
pub(super) struct Listing {
    pub(super) commit: String,
    pub(super) files: Vec<String>,
}

pub(super) struct Cache {
    folder: PathBuf,
    revision: Revision,
}

enum Revision {
    Commit(String),
    /// The file that names the commit.
    Ref(PathBuf),
}

impl Cache {
    pub(super) fn new(id: Id<'_>) -> Result<Self, Fault> {
        let root = environment::cache().ok_or("there is no home folder for the cache; set HF_HOME")?;
        let folder = root.join(format!("models--{}", id.repo.replace('/', "--")));
        let revision = match id.commit() {
            Some(commit) => Revision::Commit(commit.into()),
            None => Revision::Ref(folder.join("refs").join(id.revision)),
        };
        Ok(Self { folder, revision })
    }

    /// The commit that the revision stands for, if that is known.
    pub(super) fn commit(&self) -> Option<String> {
        match &self.revision {
            Revision::Commit(commit) => Some(commit.clone()),
            Revision::Ref(path) => {
                Some(fs::read_to_string(path).ok()?.trim().to_owned()).filter(|it| is_plain(it))
            }
        }
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    fn listing_path(&self, commit: &str) -> PathBuf {
        self.folder.join(".tok").join(format!("{commit}.json"))
    }

    pub(super) fn listing(&self, commit: &str) -> Option<Listing> {
        let files = serde_json::from_slice(&fs::read(self.listing_path(commit)).ok()?).ok()?;
        Some(Listing { commit: commit.into(), files })
    }

    /// Keeps a listing, and takes back the notes of absence that it proves false.
    pub(super) fn put_listing(&self, Listing { commit, files }: &Listing) -> io::Result<()> {
        files.iter().filter(|file| is_plain_path(file)).for_each(|file| self.forget_absence(commit, file));
        write_whole(&with_folder(self.listing_path(commit))?, &serde_json::to_vec(files)?[..])?;
        // With no snapshot yet, the first file to arrive sets the ref.
        if self.snapshot(commit).exists() { self.set_ref(commit) } else { Ok(()) }
    }

    fn forget_absence(&self, commit: &str, file: &str) {
        // There is seldom such a note.
        let _ = fs::remove_file(self.folder.join(".no_exist").join(commit).join(file));
    }

    /// Never moves a ref, which would change the model under another client.
    fn set_ref(&self, commit: &str) -> io::Result<()> {
        match &self.revision {
            Revision::Ref(path) if self.commit().is_none() => {
                write_whole(&with_folder(path.clone())?, commit.as_bytes())
            }
            _ => Ok(()),
        }
    }

    /// Stores what `content` gives, whole or not at all, and returns its path.
    pub(super) fn put(
        &self,
        commit: &str,
        etag: &str,
        file: &str,
        content: impl io::Read,
    ) -> io::Result<PathBuf> {
        let path = self.snapshot(commit).join(file);
        if cfg!(unix) {
            write_whole(&with_folder(self.folder.join("blobs").join(etag))?, content)?;
            let blob = Path::new(&"../".repeat(1 + file.split('/').count())).join("blobs").join(etag);
            link(&blob, &with_folder(path.clone())?)?;
        } else {
            write_whole(&with_folder(path.clone())?, content)?;
        }
        self.forget_absence(commit, file);
        self.set_ref(commit).map(|()| path)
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
