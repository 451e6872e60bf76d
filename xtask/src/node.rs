//! Folders with pinned npm packages, and the scripts in xtask/node.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::{cache, fetch, process};

pub fn npm(folder: &Path) -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(folder);
    npm
}

/// A new project outside the checkout, with our `package` and some others installed, and with the scripts.
pub fn project(package: &Path, others: &[&str]) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("package.json"), r#"{"private": true, "type": "module"}"#)?;
    let mut install = npm(folder.path());
    install.args(["install", "--no-audit", "--no-fund", "--prefer-offline"]).arg(package).args(others);
    fetch::or_unavailable("npm's packages", process::output(&mut install))?;
    for sources in ["xtask/node", "crates/tok-wasm/playground"] {
        crate::dist::copy_into(&cache::workspace().join(sources), folder.path())?;
    }
    Ok(folder)
}

pub fn node(project: &Path) -> Command {
    let mut node = Command::new("node");
    node.current_dir(project);
    node
}
