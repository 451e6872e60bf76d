//! Downloads from the Hugging Face hub, once, into its standard cache.
//!
//! A model's id is `owner/name` or `name`, and may end in `@revision`. The hub's environment variables mean what
//! they do to its own clients. A file that is in the cache is used without asking whether there is a newer one.

// hf-hub 1.0 has no switch for Xet, and brings tokio and reqwest for the few small requests that are made here.

mod cache;
mod client;
mod environment;
mod id;
mod version;

use std::path::PathBuf;

use self::cache::{Cache, Listing};
use self::client::Client;
use self::id::{Id, is_plain_path};
use crate::error::{Error, Fault};
use crate::folder::names;

const OFFLINE: &str = "it is not in the cache, and HF_HUB_OFFLINE is set";

/// The path of one file of a model, downloaded if the cache doesn't have it.
///
/// # Errors
///
/// [`Error::Hub`] if the model or the file doesn't exist, access is denied, the hub can't be reached, or the
/// cache can't be written.
pub fn fetch(repo: &str, file: &str) -> Result<PathBuf, Error> {
    let fetched = Model::new(repo).and_then(|model| model.file(model.cache.commit().as_deref(), file));
    fetched.map_err(|reason| failure(repo, file, reason))
}

/// The folder in the cache that holds a model's tokenizer and its configs.
pub(crate) fn fetch_tokenizer(repo: &str) -> Result<PathBuf, Error> {
    let failed = |reason| failure(repo, "the tokenizer", reason);
    let model = Model::new(repo).map_err(failed)?;
    let commit = model.cache.commit();
    let (listing, is_new) = match commit.as_deref().and_then(|commit| model.cache.listing(commit)) {
        Some(listing) => (listing, false),
        None => match model.list(commit.as_deref()) {
            Ok(listing) => (listing, true),
            Err(reason) => return model.left_by_others(commit.as_deref()).ok_or_else(|| failed(reason)),
        },
    };
    let wanted = names::wanted(&listing.files);
    if !wanted.iter().any(|file| names::MAIN.contains(file)) {
        return Err(failed(format!("the model has none of {}", names::MAIN.join(", "))));
    }
    for file in wanted {
        let commit = Some(listing.commit.as_str());
        let is_damaged = is_new && model.cache.is_damaged(&listing.commit, file);
        let fetched = if is_damaged { model.download(commit, file) } else { model.file(commit, file) };
        fetched.map_err(|reason| failure(repo, file, reason))?;
    }
    if is_new {
        // Only a shortcut for next time, so a cache that can't be written is no failure here.
        let _ = model.cache.put_listing(&listing);
    }
    Ok(model.cache.snapshot(&listing.commit))
}

fn failure(repo: &str, file: &str, reason: Fault) -> Error {
    Error::Hub { repo: repo.to_owned(), file: file.to_owned(), reason }
}

/// One revision of a model, in the cache and on the hub.
struct Model<'a> {
    id: Id<'a>,
    cache: Cache,
}

impl<'a> Model<'a> {
    fn new(repo: &'a str) -> Result<Self, Fault> {
        let id = Id::parse(repo)?;
        Ok(Self { id, cache: Cache::new(id)? })
    }

    /// Once one file has come from a commit, the others come from it too, so that they fit together.
    fn client(&self, commit: Option<&str>) -> Result<Client, Fault> {
        if environment::is_offline() {
            return Err(OFFLINE.into());
        }
        Client::new(self.id.repo, commit.unwrap_or(self.id.revision))
    }

    fn file(&self, commit: Option<&str>, file: &str) -> Result<PathBuf, Fault> {
        if !is_plain_path(file) {
            return Err("that is not a file's name on the hub".into());
        }
        if let Some(path) =
            commit.map(|commit| self.cache.snapshot(commit).join(file)).filter(|path| path.is_file())
        {
            return Ok(path);
        }
        self.download(commit, file)
    }

    fn download(&self, commit: Option<&str>, file: &str) -> Result<PathBuf, Fault> {
        let client = self.client(commit)?;
        let version = client.version(file)?.ok_or("there is no such model, or it has no such file")?;
        let commit = commit.unwrap_or(&version.commit);
        let download = || client.content(file).map(|content| self.cache.put(commit, file, &version, content));
        client::retry_broken_body(download)?.map_err(|error| format!("the download failed: {error}"))
    }

    /// Asks which files the model has.
    fn list(&self, commit: Option<&str>) -> Result<Listing, Fault> {
        let client = self.client(commit)?;
        let (found, files) = match client.files()? {
            Some(listed) => listed,
            None => {
                client.files_among(names::all())?.ok_or("there is no such model, or it has no tokenizer")?
            }
        };
        Ok(Listing { commit: commit.map_or(found, String::from), files })
    }

    /// What another client has cached, for when the hub can't say whether that is all. It may have wanted only
    /// one file, so that takes the tokenizer's config, or the user's word that we are offline.
    fn left_by_others(&self, commit: Option<&str>) -> Option<PathBuf> {
        let commit = commit?;
        let snapshot = self.cache.snapshot(commit);
        let has = |file: &str| snapshot.join(file).is_file();
        let is_usable = names::MAIN.into_iter().any(has) && (environment::is_offline() || has(names::CONFIG));
        let is_sound = !names::all().any(|file| self.cache.is_damaged(commit, file));
        (is_usable && is_sound).then_some(snapshot)
    }
}
