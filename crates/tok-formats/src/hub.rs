//! Downloads from the Hugging Face hub, once, into its standard cache.
//!
//! `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE` mean what they do to the hub's own
//! clients. A file that is in the cache is used without asking the hub whether there is a newer one.

// hf-hub's blocking client reads a file's identity from a ranged GET, on which caching mirrors leave it out.
// The Python client asks with HEAD, and so does this one.

mod cache;
mod client;

use std::path::PathBuf;

use self::cache::Repo;
use crate::{Error, config, folder};

const OFFLINE: &str = "it is not in the cache, and HF_HUB_OFFLINE is set";

/// The path of one file of a model, downloaded if the cache doesn't have it.
pub fn fetch(repo: &str, file: &str) -> Result<PathBuf, Error> {
    fetch_if_present(repo, file)?
        .ok_or_else(|| failure(repo, file, "there is no such model, or it has no such file"))
}

/// The same, with `None` for a file that the model doesn't have. The cache remembers that too.
fn fetch_if_present(repo: &str, file: &str) -> Result<Option<PathBuf>, Error> {
    let fetched = Repo::new(repo, file).and_then(|cached| match cached.get(file) {
        Some(known) => Ok(known),
        None if is_offline() => Err(OFFLINE.into()),
        None => client::download(repo, file, &cached),
    });
    fetched.map_err(|reason| failure(repo, file, &reason))
}

/// The folder in the cache that holds a model's tokenizer and its config.
pub(crate) fn fetch_tokenizer(repo: &str) -> Result<PathBuf, Error> {
    // Offline, what is in the cache is all there is.
    let get = |file: &str| {
        fetch_if_present(repo, file).or_else(|error| if is_offline() { Ok(None) } else { Err(error) })
    };
    // The config comes first because most models have one, which tells the commit that absences are noted under.
    for file in config::FILES {
        get(file)?;
    }
    let candidates = folder::MAIN_FILES.into_iter().filter(|file| !file.ends_with(".tok"));
    let main = candidates.map(get).find_map(Result::transpose).transpose()?;
    let reason = if is_offline() { OFFLINE } else { "there is no such model, or it has no tokenizer" };
    let main = main.ok_or_else(|| failure(repo, "the tokenizer", reason))?;
    if main.ends_with("vocab.json") && get("merges.txt")?.is_none() {
        get("source.spm")?;
    }
    Ok(main.parent().unwrap_or(&main).to_owned())
}

fn failure(repo: &str, file: &str, reason: &str) -> Error {
    Error::Hub { repo: repo.to_owned(), file: file.to_owned(), reason: reason.to_owned() }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_offline() -> bool {
    variable("HF_HUB_OFFLINE")
        .is_some_and(|value| matches!(value.to_ascii_lowercase().as_str(), "1" | "on" | "yes" | "true"))
}

/// `HF_HOME`, or where it is by default.
fn home() -> Option<PathBuf> {
    let caches = || {
        variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")))
    };
    variable("HF_HOME").map(PathBuf::from).or_else(|| Some(caches()?.join("huggingface")))
}
