//! A stranger's machine: a copy of the repository, and new projects beside it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::cache;
use crate::process::{self, output};

/// What tiktoken gives for "Hello, world" with o200k_base.
pub(super) const HELLO: &str = "13225 11 2375\n";

/// A temporary folder, with the repository in it.
pub(super) struct Outside {
    pub(super) folder: tempfile::TempDir,
    pub(super) repository: PathBuf,
    pub(super) target: PathBuf,
}

impl Outside {
    pub(super) fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let repository = folder.path().join("tok");
        copy_files(cache::workspace(), &repository)?;
        let identity =
            ["-c", "user.name=xtask", "-c", "user.email=xtask@localhost", "-c", "commit.gpgsign=false"];
        for args in [&["init"][..], &["add", "."], &["commit", "--no-verify", "--message", "Snapshot"]] {
            output(Command::new("git").current_dir(&repository).args(identity).args(args))?;
        }
        Ok(Self { folder, repository, target: cache::root()?.join("install") })
    }

    pub(super) fn url(&self) -> String {
        format!("file://{}", self.repository.display())
    }

    /// Makes every build use the same settings, so that they share their dependencies.
    pub(super) fn shared(&self, mut command: Command) -> Command {
        command.env("CARGO_TARGET_DIR", &self.target).env("CARGO_INCREMENTAL", "0");
        command.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    }

    pub(super) fn cargo(&self, folder: &Path, args: &[&str]) -> Result<String> {
        output(self.shared(process::cargo(folder)).args(args))
    }

    /// A new project. `manifest` goes after its `[dependencies]`.
    pub(super) fn project(&self, name: &str, manifest: &str, main: &str) -> Result<PathBuf> {
        let folder = self.folder.path().join(name);
        fs::create_dir_all(folder.join("src"))?;
        let package =
            format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n{manifest}\n");
        fs::write(folder.join("Cargo.toml"), package)?;
        fs::write(folder.join("src/main.rs"), main)?;
        Ok(folder)
    }

    /// The crates that a project's build takes, without the project.
    pub(super) fn dependencies(&self, project: &Path) -> Result<BTreeSet<String>> {
        let tree = self.cargo(project, &["tree", "--edges", "normal,build", "--prefix", "none"])?;
        Ok(tree.lines().skip(1).map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect())
    }
}

/// Copies the files under `from` that git has or would take.
pub(super) fn copy_files(from: &Path, to: &Path) -> Result<()> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let files = output(Command::new("git").current_dir(from).args(list))?;
    for file in files.split('\0').filter(|file| from.join(file).is_file()) {
        fs::create_dir_all(to.join(file).parent().unwrap_or(to))?;
        fs::copy(from.join(file), to.join(file))?;
    }
    Ok(())
}

pub(super) fn expect(found: &str, expected: &str) -> Result<()> {
    ensure!(found == expected, "expected {expected:?}, and got {found:?}");
    Ok(())
}
