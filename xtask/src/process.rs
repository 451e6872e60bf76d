//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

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

/// Builds the `tok` command in a profile, and returns what cargo says of each thing that it made.
fn build(profile: &str) -> Result<Vec<Value>> {
    let mut build = cargo(crate::cache::workspace());
    build.args(["build", "--lib", "--bin", "tok", "--message-format=json", "--profile", profile]);
    // With the examples, the dependencies have the features of `cargo test`, and aren't built a second time.
    let messages = output(build.args((profile == "dev").then_some("--examples")))?;
    Ok(messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

/// Builds the `tok` command in a profile, and returns where it is.
pub fn build_tok(profile: &str) -> Result<PathBuf> {
    let executable =
        |made: &Value| Some(made["executable"].as_str().filter(|_| made["target"]["name"] == "tok")?.into());
    build(profile)?.iter().find_map(executable).context("cargo built no executable")
}

/// The name and the file of each of our libraries, as the command has them in the dev profile.
pub fn libraries() -> Result<Vec<(String, PathBuf)>> {
    let library = |made: &Value| {
        let name =
            made["target"]["name"].as_str().filter(|name| *name == "tok" || name.starts_with("tok_"))?;
        // A build script has its own copy of some, which isn't optimized.
        let is_for_command = made["profile"]["opt_level"] != "0";
        // This one is always among the dependencies, and the library itself may have been copied elsewhere.
        let metadata = made["filenames"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str)
            .find(|it| it.ends_with(".rmeta"))?;
        is_for_command.then(|| (name.to_owned(), Path::new(metadata).with_extension("rlib")))
    };
    Ok(build("dev")?.iter().filter_map(library).collect())
}

/// The names of the packages in crates/, sorted.
pub fn crates() -> Result<Vec<String>> {
    let entries = std::fs::read_dir(crate::cache::workspace().join("crates"))?;
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
