//! transformers and tiktoken on tok, and the package's own calls. The scripts run the races, on one core.

use std::ffi::OsStr;
use std::fs;

use anyhow::{Context, Result, ensure};

use crate::python::Environment;
use crate::{catalog, corpora, package, process};

const PEERS: Environment = Environment {
    name: "drop-ins",
    packages: &[
        "transformers==5.27.1",
        "tokenizers==0.23.3",
        "jinja2==3.1.6",
        "tiktoken==0.14.0",
        "fastokens==0.3.5",
        "gigatoken==0.10.0",
        "nanotoken==0.1.0",
        "datasets==5.2.0",
        "polars==2.2.0",
    ],
};

/// `cargo xtask bench drop-ins [MODEL]`: beside the stock backends and the peers.
pub fn run(args: &[String]) -> Result<()> {
    let deepseek = tempfile::tempdir()?;
    fs::copy(catalog::fetch("deepseek-v4")?, deepseek.path().join("tokenizer.json"))?;
    let only = args.first().map_or("", String::as_str);
    race("drop_in_speed.py", &[deepseek.path().as_ref(), only.as_ref()])?;
    println!();
    if args.is_empty() { race("drop_in_calls.py", &[catalog::fetch("mistral-v1")?.as_ref()]) } else { Ok(()) }
}

/// `cargo xtask bench calls`: each call of the package and of the command beside the engine's own speed.
pub fn calls(_: &[String]) -> Result<()> {
    let (file, command) = (catalog::fetch("gpt2/tokenizer.json")?, process::build_tok("release")?);
    race("python_calls.py", &[file.as_ref(), command.as_ref()])
}

/// Runs a script, whose first argument is the English corpus.
fn race(name: &str, args: &[&OsStr]) -> Result<()> {
    let (site, corpora) = (package::build("release")?, corpora::benchmark()?);
    let english = corpora.iter().find(|corpus| corpus.name == "english").context("a corpus is missing")?;
    let (file, mut script) = (site.path().join("english.txt"), PEERS.script(name)?);
    fs::write(&file, &english.text)?;
    ensure!(script.env("PYTHONPATH", site.path()).arg(file).args(args).status()?.success(), "{name} failed");
    Ok(())
}
