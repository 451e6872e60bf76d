//! `cargo xtask bench scaling [FILTER]`: the command's time and memory at a usual size, and at ten times that.

use anyhow::{Context, Result, ensure};

use crate::{cache, process, python};

pub fn run(args: &[String]) -> Result<()> {
    let build = ["build", "--release", "--package", "tok-cli", "--message-format", "json-render-diagnostics"];
    let messages = process::output(process::cargo(cache::workspace()).args(build))?;
    let executable =
        |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.to_owned());
    let tok = messages.lines().rev().find_map(executable).context("cargo built no program")?;
    ensure!(python::TOOLS.script("scaling.py")?.arg(tok).args(args).status()?.success(), "scaling.py failed");
    Ok(())
}
