//! `cargo xtask bench scaling [FILTER]`: the command's time and memory at a usual size, and at ten times that.

use anyhow::{Result, ensure};

use crate::{process, python};

pub fn run(args: &[String]) -> Result<()> {
    let tok = process::build_tok("release")?;
    ensure!(python::TOOLS.script("scaling.py")?.arg(tok).args(args).status()?.success(), "scaling.py failed");
    Ok(())
}
