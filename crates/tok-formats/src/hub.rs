//! Downloads from the Hugging Face hub, once, into its standard cache.
//!
//! `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE` mean what they do to the hub's own
//! clients. A file that is in the cache is used without asking the hub whether there is a newer one.

use std::path::{Path, PathBuf};

use hf_hub::api::sync::{ApiBuilder, ApiError};
use hf_hub::{Cache, Repo};

use crate::{Error, config, folder};

/// The path of one file of a model, downloaded if the cache doesn't have it.
pub fn fetch(repo: &str, file: &str) -> Result<PathBuf, Error> {
    fetch_if_present(repo, file)?
        .ok_or_else(|| failure(repo, file, "there is no such model, or it has no such file".into()))
}

/// The same, with `None` for a file that the model doesn't have. The cache remembers that too.
pub fn fetch_if_present(repo: &str, file: &str) -> Result<Option<PathBuf>, Error> {
    let cache = cache()
        .ok_or_else(|| failure(repo, file, "there is no home folder for the cache; set HF_HOME".into()))?;
    if let Some(path) = cache.model(repo.to_owned()).get(file) {
        return Ok(Some(path));
    }
    let absence = absence_marker(&cache, repo, file);
    if absence.as_deref().is_some_and(Path::exists) {
        return Ok(None);
    }
    if is_offline() {
        return Err(failure(repo, file, "it is not in the cache, and HF_HUB_OFFLINE is set".into()));
    }

    let mut builder = ApiBuilder::from_cache(cache).with_progress(false);
    if let Some(endpoint) = variable("HF_ENDPOINT") {
        builder = builder.with_endpoint(endpoint.trim_end_matches('/').to_owned());
    }
    if let Some(token) = variable("HF_TOKEN") {
        builder = builder.with_token(Some(token));
    }
    let error = match builder.build().and_then(|api| api.model(repo.to_owned()).download(file)) {
        Ok(path) => return Ok(Some(path)),
        Err(error) => error,
    };
    let reason = match &error {
        ApiError::RequestError(request) => match **request {
            ureq::Error::Status(404, _) => {
                // Only a shortcut for next time, so a cache that can't be written is no failure.
                let _ = absence.map(|marker| {
                    marker.parent().map(std::fs::create_dir_all).map(|_| std::fs::write(&marker, ""))
                });
                return Ok(None);
            }
            ureq::Error::Status(status @ (401 | 403), _) => format!(
                "the hub answered {status}: the model doesn't exist, or is private or gated; \
                 for those, accept its terms and set HF_TOKEN"
            ),
            _ => error.to_string(),
        },
        _ => format!("the download failed or was cut short: {error}"),
    };
    Err(failure(repo, file, reason))
}

/// The folder in the cache that holds a model's tokenizer and its config.
pub(crate) fn fetch_tokenizer(repo: &str) -> Result<PathBuf, Error> {
    // Offline, what is in the cache is all there is.
    let get = |file: &str| {
        fetch_if_present(repo, file).or_else(|error| if is_offline() { Ok(None) } else { Err(error) })
    };
    let mut main = None;
    for file in folder::MAIN_FILES.into_iter().filter(|file| !file.ends_with(".tok")) {
        main = get(file)?;
        if main.is_some() {
            break;
        }
    }
    let reason = if is_offline() {
        "it is not in the cache, and HF_HUB_OFFLINE is set"
    } else {
        "there is no such model, or it has no tokenizer"
    };
    let main = main.ok_or_else(|| failure(repo, "the tokenizer", reason.into()))?;
    if main.ends_with("vocab.json") && get("merges.txt")?.is_none() {
        get("source.spm")?;
    }
    for file in config::FILES {
        get(file)?;
    }
    Ok(main.parent().unwrap_or(&main).to_owned())
}

fn failure(repo: &str, file: &str, reason: String) -> Error {
    Error::Hub { repo: repo.to_owned(), file: file.to_owned(), reason }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_offline() -> bool {
    variable("HF_HUB_OFFLINE")
        .is_some_and(|value| matches!(value.to_ascii_lowercase().as_str(), "1" | "on" | "yes" | "true"))
}

fn cache() -> Option<Cache> {
    let caches = || {
        variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")))
    };
    let home = || variable("HF_HOME").map(PathBuf::from).or_else(|| Some(caches()?.join("huggingface")));
    variable("HF_HUB_CACHE").map(PathBuf::from).or_else(|| Some(home()?.join("hub"))).map(Cache::new)
}

/// Where the cache notes that the model's current commit has no such file.
fn absence_marker(cache: &Cache, repo: &str, file: &str) -> Option<PathBuf> {
    let folder = cache.path().join(Repo::model(repo.to_owned()).folder_name());
    let commit = std::fs::read_to_string(folder.join("refs/main")).ok()?;
    Some(folder.join(".no_exist").join(commit.trim()).join(file))
}
