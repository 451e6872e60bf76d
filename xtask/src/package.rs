//! The Python package as it is in the checkout, built into a folder for `PYTHONPATH`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{cache, process};

pub fn build(profile: &str) -> Result<TempDir> {
    let (site, mut build) = (tempfile::tempdir()?, process::cargo(cache::workspace()));
    build.env("PYO3_BUILD_EXTENSION_MODULE", "1");
    build.args(["build", "--package", "tok-python", "--message-format=json", "--profile", profile]);
    let library = |line: &str| {
        let message = serde_json::from_str::<serde_json::Value>(line).ok()?;
        Some(message["filenames"][0].as_str()?.to_owned())
    };
    let library =
        process::output(&mut build)?.lines().rev().find_map(library).context("nothing was built")?;
    copy(&cache::workspace().join("crates/tok-python/python"), site.path())?;
    fs::copy(library, site.path().join("tok/_tok.abi3.so"))?;
    Ok(site)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (path, copied) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if path.is_dir() {
            copy(&path, &copied)?;
        } else if path.extension().is_some_and(|extension| extension == "py") {
            fs::copy(path, copied)?;
        }
    }
    Ok(())
}
