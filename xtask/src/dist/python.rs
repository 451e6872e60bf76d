//! The wheels and the source distribution.

use std::process::Command;

use anyhow::{Context, Result};

use super::Dist;
use crate::python::Environment;
use crate::{cache, process, toolchain};

/// zig links against an old glibc, and for another processor.
const TOOLS: Environment = Environment { name: "maturin", packages: &["maturin==1.16.0", "ziglang==0.14.1"] };

fn maturin(dist: &Dist, task: &str) -> Result<Command> {
    let mut maturin = TOOLS.python()?;
    let (python, path) =
        (std::path::PathBuf::from(maturin.get_program()), std::env::var_os("PATH").unwrap_or_default());
    let own = python.parent().context("a program has a folder")?.to_owned();
    maturin.env("PATH", std::env::join_paths([own].into_iter().chain(std::env::split_paths(&path)))?);
    process::cargo(cache::workspace()).get_envs().for_each(|(name, _)| _ = maturin.env_remove(name));
    maturin.current_dir(cache::workspace().join("crates/tok-python"));
    maturin.args(["-m", "maturin", task, "--out"]).arg(&dist.folder);
    Ok(maturin)
}

/// On Linux, manylinux2014's for both processors. Elsewhere, this machine's.
pub fn wheels(dist: &Dist) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return process::output(maturin(dist, "build")?.args(["--profile", dist.profile()])).map(drop);
    }
    for target in ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"] {
        let mut build = maturin(dist, "build")?;
        toolchain::select(&mut build, target)?;
        build.env("CARGO_TARGET_DIR", cache::root()?.join(target)).env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
        build.args([
            "--zig",
            "--compatibility",
            "manylinux2014",
            "--target",
            target,
            "--profile",
            dist.profile(),
        ]);
        process::output(&mut build)?;
    }
    Ok(())
}

pub fn sdist(dist: &Dist) -> Result<()> {
    process::output(&mut maturin(dist, "sdist")?).map(drop)
}
