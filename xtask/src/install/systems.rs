//! Whether the workspace compiles for Windows and macOS. Without their SDKs nothing can be linked or run.

use anyhow::{Result, ensure};

use super::outside::Outside;
use crate::{cache, process, toolchain};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn run(_: &Outside) -> Result<()> {
    for target in TARGETS {
        let mut cargo = process::cargo(cache::workspace());
        toolchain::select(&mut cargo, target)?;
        cargo.env("CARGO_TARGET_DIR", cache::root()?.join("systems"));
        // A check needs none of the dependencies' C, so its compiler and its archiver do nothing.
        cargo.env(format!("CC_{target}"), "true");
        cargo.env(format!("AR_{target}"), cache::workspace().join("xtask/c/empty-archive.sh"));
        cargo.args(["check", "--workspace", "--target", target]).env("RUSTFLAGS", "-Dwarnings");
        ensure!(cargo.status()?.success(), "the workspace doesn't compile for {target}");
    }
    Ok(())
}
