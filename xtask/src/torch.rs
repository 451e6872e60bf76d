//! A Python with torch and transformers.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cache, process};

/// `$TOK_TORCH_PYTHON`, or else one made on first use. The wheel of torch brings gigabytes of GPU libraries, so
/// this takes conda-forge's CPU build.
pub fn python() -> Result<PathBuf> {
    if let Some(python) = std::env::var_os("TOK_TORCH_PYTHON") {
        return Ok(python.into());
    }
    let folder = cache::folder("python/torch-2.13.0-transformers-4.55.4", |folder| {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
        process::output(create.arg(folder.join("env")).args(["python=3.12", "pytorch-cpu=2.13.0", "pip"]))
            .context("install micromamba, or set TOK_TORCH_PYTHON to a Python with torch and transformers")?;
        let mut pip = Command::new(folder.join("env/bin/python"));
        process::output(pip.args(["-m", "pip", "install", "--quiet", "transformers==4.55.4"])).map(drop)
    })?;
    Ok(folder.join("env/bin/python"))
}
