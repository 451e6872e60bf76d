//! `cargo xtask bench large [memory|retrieve|unpacking]`: the command on large inputs.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::{corpora, process, python};

pub fn run(args: &[String]) -> Result<()> {
    let (corpora, folder) = (corpora::benchmark()?, tempfile::tempdir()?);
    let mut script = python::TOOLS.script("large.py")?;
    script.arg(process::build_tok("release")?);
    for name in ["english", "multi"] {
        let corpus = corpora.iter().find(|corpus| corpus.name == name).context("a corpus is missing")?;
        fs::write(folder.path().join(name), &corpus.text)?;
        script.arg(folder.path().join(name));
    }
    ensure!(script.args(args).status()?.success(), "large.py failed");
    Ok(())
}
