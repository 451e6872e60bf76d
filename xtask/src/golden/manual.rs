//! Runs the `console` blocks of docs/, and compares what each command prints with what the page shows.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Run;
use crate::{cache, process};

pub fn run(run: &mut Run) -> Result<()> {
    let tok = process::build_tok("dev")?;
    for page in pages(cache::workspace())? {
        let text = std::fs::read_to_string(&page)?;
        if !commands(&text).is_empty() {
            run.check(&page.file_name().unwrap_or_default().to_string_lossy(), || check(&tok, &text));
        }
    }
    Ok(())
}

/// The pages of the manual in a checkout.
pub fn pages(tree: &Path) -> Result<Vec<PathBuf>> {
    let pages = std::fs::read_dir(tree.join("docs"))?.map(|entry| Ok(entry?.path()));
    let mut pages = pages.collect::<Result<Vec<_>>>()?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    Ok(pages)
}

/// Each command of a page, with the output shown under it.
fn commands(page: &str) -> Vec<(&str, &str)> {
    let blocks = page.split("```console").skip(1).filter_map(|rest| rest.split("\n```").next());
    let commands = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    commands.map(|command| command.split_once('\n').unwrap_or((command, ""))).collect()
}

/// A page's commands share a folder, so that one can use what an earlier one wrote.
pub fn check(tok: &Path, page: &str) -> Result<String> {
    let commands = commands(page);
    let (folder, path) = (tempfile::tempdir()?, std::env::var_os("PATH").unwrap_or_default());
    let first = tok.parent().context("the command is in no folder")?.to_owned();
    let path = std::env::join_paths([first].into_iter().chain(std::env::split_paths(&path)))?;
    for (command, shown) in &commands {
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", command]).current_dir(&folder).env("PATH", &path);
        let printed = process::output(shell.env("HF_HUB_CACHE", cache::root()?.join("manual")))?;
        ensure!(
            lines(&printed) == lines(shown),
            "`{command}` printed\n{printed}\nand the page shows\n{shown}"
        );
    }
    Ok(format!("{} commands", commands.len()))
}

/// A page can't show the blanks at a line's end.
fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}
