//! Where the built files go, and how they get there.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cache, process};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where the files go, and whether they are built with the optimizations of a release.
pub struct Dist {
    pub folder: PathBuf,
    pub is_release: bool,
}

impl Dist {
    pub(super) fn profile(&self) -> &'static str {
        if self.is_release { "release" } else { "dev" }
    }

    /// Packs a folder that `fill` fills and that has the licences. Returns the archive.
    pub(super) fn archive(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let (staging, name) = (tempfile::tempdir()?, format!("{name}-{VERSION}-{ARCH}-{OS}"));
        let (folder, archive) = (staging.path().join(&name), self.folder.join(format!("{name}.tar.gz")));
        add_licences(&folder)?;
        fill(&folder)?;
        process::output(
            Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(staging.path()).arg(name),
        )?;
        Ok(archive)
    }
}

pub(super) fn add_licences(folder: &Path) -> Result<()> {
    ["LICENSE-APACHE", "LICENSE-MIT"]
        .iter()
        .try_for_each(|name| copy_into(&cache::workspace().join(name), folder))
}

/// Copies a file, or each file of a folder, into `folder`.
pub fn copy_into(from: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| copy_into(&entry?.path(), folder));
    }
    let to = folder.join(from.file_name().context("a file has a name")?);
    fs::copy(from, to).map(drop).with_context(|| from.display().to_string())
}

/// Runs a cargo command that builds a library. Returns its files, and all of cargo's messages.
pub(super) fn build_library(cargo: &mut Command) -> Result<(Vec<PathBuf>, Vec<serde_json::Value>)> {
    let messages: Vec<serde_json::Value> =
        process::output(cargo)?.lines().flat_map(serde_json::from_str).collect();
    let files =
        messages.iter().rev().find_map(|it| serde_json::from_value(it.get("filenames")?.clone()).ok());
    Ok((files.context("cargo built nothing")?, messages))
}
