//! One model's folder in the hub's standard cache, which other clients share.
//!
//! `refs/REVISION` names a commit, and `snapshots/COMMIT/FILE` links to `blobs/ETAG`. Other clients note an absent
//! file as `.no_exist/COMMIT/FILE`, and never ask for it again. A false note would silently change their ids, so
//! none is written or trusted here. What files a commit has is kept in `.tok/COMMIT.checked`, which only we
//! read, and which is written once the tokenizer's files are all there and sound.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tok_files::Draft;

use super::environment;
use super::id::{Id, is_plain, is_plain_path};
use super::version::{Version, copy_checked};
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
        self.folder.join(".tok").join(format!("{commit}.checked"))
    }

    pub(super) fn listing(&self, commit: &str) -> Option<Listing> {
        let files = serde_json::from_slice(&fs::read(self.listing_path(commit)).ok()?).ok()?;
        Some(Listing { commit: commit.into(), files })
    }

    /// Keeps a listing, and takes back the notes of absence that it proves false.
    pub(super) fn put_listing(&self, Listing { commit, files }: &Listing) -> io::Result<()> {
        files.iter().filter(|file| is_plain_path(file)).for_each(|file| self.forget_absence(commit, file));
        tok_files::write(&with_folder(self.listing_path(commit))?, &serde_json::to_vec(files)?)?;
        self.set_ref(commit)
    }

    fn forget_absence(&self, commit: &str, file: &str) {
        // There is seldom such a note.
        let _ = fs::remove_file(self.folder.join(".no_exist").join(commit).join(file));
    }

    /// Never moves a ref, which would change the model under another client.
    fn set_ref(&self, commit: &str) -> io::Result<()> {
        match &self.revision {
            Revision::Ref(path) if self.commit().is_none() => {
                tok_files::write(&with_folder(path.clone())?, commit.as_bytes())
            }
            _ => Ok(()),
        }
    }

    /// Whether a file's content is not what its blob's name promises, as another client may have left it.
    pub(super) fn is_damaged(&self, commit: &str, file: &str) -> bool {
        let path = self.snapshot(commit).join(file);
        let (Ok(blob), Ok(content)) = (fs::read_link(&path), fs::File::open(&path)) else { return false };
        let etag = blob.file_name().unwrap_or_default().to_string_lossy();
        let size = content.metadata().ok().map(|metadata| metadata.len());
        is_plain_path(file) && copy_checked(&etag, size, content, &mut io::sink()).is_err()
    }

    /// Stores what `content` gives, if it is the promised version, and returns its path.
    pub(super) fn put(
        &self,
        commit: &str,
        file: &str,
        version: &Version,
        content: impl io::Read,
    ) -> io::Result<PathBuf> {
        let path = with_folder(self.snapshot(commit).join(file))?;
        let blob = self.folder.join("blobs").join(&version.etag);
        let uses_links = cfg!(unix) && !environment::disables_links();
        let mut draft = Draft::create(&with_folder(if uses_links { blob.clone() } else { path.clone() })?)?;
        copy_checked(&version.etag, version.size, content, &mut draft)?;
        draft.commit()?;
        if uses_links {
            let to_top = "../".repeat(1 + file.split('/').count());
            let is_linked = link(&Path::new(&to_top).join("blobs").join(&version.etag), &path).is_ok();
            // Another process may have got there first. Or else this file system has no links.
            if !is_linked && !path.exists() {
                fs::rename(blob, &path)?;
            }
        }
        self.forget_absence(commit, file);
        self.set_ref(commit)?;
        Ok(path)
    }
}

fn with_folder(path: PathBuf) -> io::Result<PathBuf> {
    fs::create_dir_all(tok_files::parent(&path))?;
    Ok(path)
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
