//! The Python package, installed into fresh environments.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::outside::{HELLO, Outside, expect};
use crate::process::output;
use crate::python::TOOLS;

/// A wheel built in a checkout, and installed from its file.
pub fn wheel(outside: &Outside) -> Result<()> {
    let (python, wheels) = (environment(outside, "wheel")?, outside.folder.path().join("wheels"));
    let mut build = pip_command(outside, &python);
    output(
        build
            .args(["wheel", "--no-deps", "--wheel-dir"])
            .arg(&wheels)
            .arg(outside.repository.join("crates/tok-python")),
    )?;
    let wheel = fs::read_dir(wheels)?.next().context("no wheel was built")??.path();
    output(pip_command(outside, &python).arg("install").arg(wheel))?;
    says_hello(outside, &python)
}

/// `pip install` from the git URL.
pub fn pip(outside: &Outside) -> Result<()> {
    let python = environment(outside, "pip")?;
    let url = format!("git+{}#subdirectory=crates/tok-python", outside.url());
    output(pip_command(outside, &python).args(["install", &url]))?;
    says_hello(outside, &python)
}

fn environment(outside: &Outside, name: &str) -> Result<PathBuf> {
    let folder = outside.folder.path().join(name);
    output(TOOLS.python()?.args(["-m", "venv"]).arg(&folder))?;
    Ok(folder.join("bin/python"))
}

fn pip_command(outside: &Outside, python: &Path) -> Command {
    let mut pip = outside.shared(Command::new(python));
    pip.env("MATURIN_PEP517_ARGS", "--profile dev").args(["-m", "pip"]);
    pip
}

fn says_hello(outside: &Outside, python: &Path) -> Result<()> {
    let script = "import tok; print(*tok.load('o200k_base').encode('Hello, world'))";
    expect(&output(Command::new(python).current_dir(outside.folder.path()).args(["-c", script]))?, HELLO)
}
