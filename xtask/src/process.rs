//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs a command to its end and returns what it printed. A failure quotes the command and its messages.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("couldn't start {:?}", command.get_program()))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed ({}):\n{}", output.status, messages.trim_end());
    Ok(String::from_utf8(output.stdout)?)
}

/// Cargo, to be run in `folder`.
pub fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes xtask in these. Build scripts that watch them would take that for a change.
    let inherited = std::env::vars_os().map(|(name, _)| name);
    for name in inherited.filter(|name| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
    }) {
        cargo.env_remove(name);
    }
    cargo.current_dir(folder);
    cargo
}

/// Builds the `tok` command in a profile, and returns where it is.
pub fn build_tok(profile: &str) -> Result<PathBuf> {
    let mut build = cargo(crate::cache::workspace());
    build.args(["build", "--bin", "tok", "--message-format=json", "--profile", profile]);
    // With the examples, the dependencies have the features of `cargo test`, and aren't built a second time.
    let messages = output(build.args((profile == "dev").then_some("--examples")))?;
    let executable = |line: &str| {
        let message = serde_json::from_str::<serde_json::Value>(line).ok()?;
        Some(message["executable"].as_str().filter(|_| message["target"]["name"] == "tok")?.into())
    };
    messages.lines().rev().find_map(executable).context("cargo built no executable")
}

/// The names of the packages in crates/, sorted.
pub fn crates() -> Result<Vec<String>> {
    let entries = std::fs::read_dir(crate::cache::workspace().join("crates"))?;
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
