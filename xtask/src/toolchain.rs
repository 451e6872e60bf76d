//! A Rust compiler for other targets than this machine's.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cache, fetch, process};

/// Makes `command` build for `target`. If the usual compiler lacks that, it takes conda-forge's.
pub fn select(command: &mut Command, target: &str) -> Result<()> {
    let libraries =
        process::output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))?;
    if Path::new(libraries.trim()).is_dir() {
        return Ok(());
    }
    let folder = cache::folder(&format!("rust-{target}"), |folder| {
        let mut create = Command::new("micromamba");
        create
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(folder.join("env"));
        // The newest pair up to that version: conda-forge's library for aarch64 lags behind its compiler.
        let created = process::output(create.args(["rust<1.97", &format!("rust-std-{target}>=1.89")]))
            .with_context(|| format!("run `rustup target add {target}`, or install micromamba"));
        fetch::or_unavailable(target, created).map(drop)
    })?;
    // That compiler's own default is conda's C compiler, which isn't on the path.
    let linker = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_LINKER", std::env::consts::ARCH.to_uppercase());
    command.env("RUSTC", folder.join("env/bin/rustc")).env(linker, "cc");
    Ok(())
}
