//! Running other programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs a command to its end and returns what it printed. A failure quotes the command and its messages.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("couldn't start {:?}", command.get_program()))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed ({}):\n{}", output.status, messages.trim_end());
    Ok(String::from_utf8(output.stdout)?)
}
