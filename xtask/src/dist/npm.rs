//! The npm package, and the playground that is built on it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::output::{Dist, add_licences, build_library, copy_into};
use crate::{cache, node, process, toolchain};

const TARGET: &str = "wasm32-unknown-unknown";
/// The playground's columns start with the first and the last.
const VOCABULARIES: [&str; 3] = ["o200k_base", "cl100k_base", "r50k_base"];

pub fn package(dist: &Dist) -> Result<PathBuf> {
    let (source, mut cargo) =
        (cache::workspace().join("crates/tok-wasm"), process::cargo(cache::workspace()));
    toolchain::select(&mut cargo, TARGET)?;
    // Its own folder, since the compiler may be another one.
    cargo.env("CARGO_TARGET_DIR", cache::root()?.join("wasm")).env("RUSTFLAGS", "-Ctarget-feature=+simd128");
    cargo.args(["build", "--package", "tok-wasm", "--message-format=json", "--target", TARGET]);
    let (files, _) = build_library(cargo.args(["--profile", if dist.is_release { "wasm" } else { "dev" }]))?;

    let (staging, mut bindings) = (tempfile::tempdir()?, wasm_bindgen_cli_support::Bindgen::new());
    bindings.input_path(files.first().context("cargo built no module")?).out_name("tok").web(true)?;
    bindings.typescript(true).remove_name_section(true).generate(staging.path())?;
    add_licences(staging.path())?;
    ["package", "README.md"].iter().try_for_each(|it| copy_into(&source.join(it), staging.path()))?;
    let name = process::output(
        node::npm(staging.path()).args(["pack", "--silent", "--pack-destination"]).arg(&dist.folder),
    )?;
    Ok(dist.folder.join(name.trim()))
}

pub fn playground(dist: &Dist, package: &Path) -> Result<PathBuf> {
    let (project, page) = (node::project(package, &["esbuild@0.25"])?, dist.folder.join("playground.html"));
    let mut build = node::node(project.path());
    build
        .arg("playground.mjs")
        .arg(&page)
        .arg(cache::workspace().join("crates/tok-cli/src/commands/show/tokens.css"));
    for name in VOCABULARIES {
        let file = project.path().join(format!("{name}.tok"));
        tok::save(&tok::load(name)?, &file)?;
        build.arg(file);
    }
    process::output(&mut build)?;
    Ok(page)
}
