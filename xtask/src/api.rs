//! `cargo xtask api`: checks that a program which follows the release's docs still works.
//!
//! It takes those docs from git, and runs their examples on today's code. `.ci/python` runs their Python.

mod command;
mod rust;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::golden::manual;
use crate::python::Environment;
use crate::{cache, process};

/// The latest release. It kept all that the earlier ones had.
const RELEASE: &str = "5390bce613d1e00c73fa54adf48f17bf2a70e8bc";

/// What this check prints for each change that CHANGELOG.md has an upgrade step for. One that isn't printed fails.
const UPGRADED: &[&str] = &[
    "no longer so: `tok pack` has none as the default of --bos-id",
    "no longer so: `tok generate` has 0 as the default of --seed",
    "tok._tok.Chat.encode_batch: Parameter default was changed: [keyword-only] pad_side: _Side = 'right'",
    "tok._tok.Pipeline.apply: Parameter default was changed: [keyword-only] seed: int = 0",
    "tok._tok.Pipeline.apply: Parameter default was changed: [keyword-only] index: int = 0",
    // These need no step. It is called as before, on the class or on a packer, and is now a descriptor.
    "tok._tok.Packer.files: Public object points to a different kind of object: function",
    "tok.Packer.files is gone",
];

const GRIFFE: Environment = Environment { name: "griffe", packages: &["griffe==2.4.1"] };

pub fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "it takes no arguments");
    let release = release()?;
    let tok = process::build_tok("dev")?;

    let mut breaks = rust::breaks(&release)?;
    breaks.extend(command::breaks(&tok)?);
    for page in manual::pages(&release)? {
        let outcome = manual::check(&tok, &fs::read_to_string(&page)?);
        breaks.extend(outcome.err().map(|error| format!("{}: {error:#}", rust::name_in(&release, &page))));
    }
    // The docs send readers to the stubs for every signature.
    let mut python = GRIFFE.script("python_api.py")?;
    python.args([&release, cache::workspace()].map(|tree| tree.join("crates/tok-python/python")));
    breaks.extend(process::output(&mut python)?.lines().map(String::from));

    for line in UPGRADED {
        ensure!(breaks.iter().any(|it| it == line), "`{line}` is listed as upgraded, and no longer comes up");
        breaks.retain(|it| it != line);
    }
    breaks.iter().for_each(|line| println!("{line}"));
    ensure!(
        breaks.is_empty(),
        "{} changes would break a program that follows the docs of {RELEASE}",
        breaks.len()
    );
    println!("what the docs of {RELEASE} show still works");
    Ok(())
}

/// The released commit's files.
fn release() -> Result<PathBuf> {
    cache::folder(&format!("release/{RELEASE}"), |folder| {
        let archive = folder.join("tree.tar");
        let mut git = Command::new("git");
        git.current_dir(cache::workspace()).args(["archive", RELEASE, "--output"]).arg(&archive);
        process::output(&mut git).context("in a shallow clone, run `git fetch --unshallow` first")?;
        process::output(Command::new("tar").arg("-xf").arg(&archive).current_dir(folder))?;
        Ok(fs::remove_file(archive)?)
    })
}
