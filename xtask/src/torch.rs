//! A Python with torch, transformers, and the libraries that people use with them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cache, fetch, process};

const PACKAGES: &[&str] = &[
    "transformers==5.27.1",
    "tokenizers==0.23.3",
    "datasets==5.2.0",
    "sentence-transformers==6.3.0",
    "sentencepiece==0.2.3",
    "protobuf",
    "pytest==9.2.0",
    "parameterized",
    "trl==1.21.0",
    "pillow",
    "renderers==0.1.12",
    "httpx",
];

/// `$TOK_TORCH_PYTHON`, or else one made on first use. The wheel of torch brings gigabytes of GPU libraries, so
/// this takes conda-forge's CPU build.
pub fn python() -> Result<PathBuf> {
    if let Some(python) = std::env::var_os("TOK_TORCH_PYTHON") {
        return Ok(python.into());
    }
    let key = cache::sha256(PACKAGES.join(" "));
    let folder = cache::folder(&format!("python/torch-2.13.0-{}", &key[..8]), |folder| {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
        create.arg(folder.join("env")).args(["python=3.12", "pytorch-cpu=2.13.0", "pip"]);
        let created = process::output(&mut create)
            .context("install micromamba, or set TOK_TORCH_PYTHON to a Python with torch and transformers");
        fetch::or_unavailable("torch", created)?;
        let mut pip = Command::new(folder.join("env/bin/python"));
        process::output(pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]).args(PACKAGES))
            .map(drop)
    })?;
    Ok(folder.join("env/bin/python"))
}
