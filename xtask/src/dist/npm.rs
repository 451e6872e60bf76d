//! The npm package, and the playground that is built on it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::output::{Dist, add_licences, build_library, copy_into};
use crate::{cache, node, process, toolchain};

const TARGET: &str = "wasm32-unknown-unknown";
/// The playground's columns start with the first and the last.
const VOCABULARIES: [&str; 3] = ["o200k_base", "cl100k_base", "r50k_base"];

/// Each module's name, and its features in tok-wasm.
pub const MODULES: [(&str, &str); 3] = [("tok_encode", ""), ("tok", "documents"), ("tok_chat", "chat")];
const BUNDLER: &str = "esbuild@0.25";
const BINARYEN: &str = "binaryen@132";

/// Builds a module, with the JavaScript that calls it, into `folder`.
fn module(dist: &Dist, name: &str, features: &str, folder: &Path) -> Result<()> {
    let mut cargo = process::cargo(cache::workspace());
    toolchain::select(&mut cargo, TARGET)?;
    // Its own folder, since the compiler may be another one.
    cargo.env("CARGO_TARGET_DIR", cache::root()?.join("wasm")).env("RUSTFLAGS", "-Ctarget-feature=+simd128");
    cargo.args(["build", "--package", "tok-wasm", "--message-format=json", "--target", TARGET]);
    cargo.args(["--no-default-features", "--features", features]);
    let (files, _) = build_library(cargo.args(["--profile", if dist.is_release { "wasm" } else { "dev" }]))?;

    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings.input_path(files.first().context("cargo built no module")?).out_name(name).web(true)?;
    bindings.omit_default_module_path(true).typescript(true).remove_name_section(!dist.is_release);
    bindings.generate(folder)?;
    if dist.is_release {
        // That puts the copies of a generic function side by side, where gzip finds what they share. Binaryen's
        // optimizations gain next to nothing after LLVM's.
        let (mut npm, file) = (node::npm(folder), format!("{name}_bg.wasm"));
        npm.args(["exec", "--yes", "--prefer-offline", "--package", BINARYEN, "--", "wasm-opt", &file]);
        process::output(npm.args(["--reorder-functions-by-name", "--strip-debug", "--output", &file]))?;
    }
    Ok(())
}

pub fn package(dist: &Dist) -> Result<PathBuf> {
    let (source, staging) = (cache::workspace().join("crates/tok-wasm"), tempfile::tempdir()?);
    for (name, features) in MODULES {
        module(dist, name, features, staging.path())?;
    }
    add_licences(staging.path())?;
    ["package", "README.md"].iter().try_for_each(|it| copy_into(&source.join(it), staging.path()))?;
    fs::write(staging.path().join("node.cjs"), common_js(staging.path())?)?;
    let name = process::output(
        node::npm(staging.path()).args(["pack", "--silent", "--pack-destination"]).arg(&dist.folder),
    )?;
    Ok(dist.folder.join(name.trim()))
}

/// Node's entry for the loaders that can't `require` an ES module, such as Jest's and that of Node before 20.19.
fn common_js(package: &Path) -> Result<String> {
    let mut bundle = node::npm(package);
    bundle.args([
        "exec",
        "--yes",
        "--prefer-offline",
        "--",
        BUNDLER,
        "node.js",
        "--bundle",
        "--platform=node",
    ]);
    let url = "--banner:js=const moduleUrl = require('node:url').pathToFileURL(__filename);";
    process::output(bundle.args(["--define:import.meta.url=moduleUrl", url]))
}

pub fn playground(dist: &Dist, package: &Path) -> Result<PathBuf> {
    let (project, page) = (node::project(package, &[BUNDLER])?, dist.folder.join("playground.html"));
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
