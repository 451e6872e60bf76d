//! The C library, with its header and its files for pkg-config and CMake.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use super::output::{Dist, VERSION, build_library, copy_into};
use crate::{cache, process};

pub const HEADER: &str = "crates/tok-c/include/tok.h";

/// What the header should be.
pub fn header() -> Result<Vec<u8>> {
    let (source, mut header) = (cache::workspace().join("crates/tok-c"), Vec::new());
    let config = cbindgen::Config::from_file(source.join("cbindgen.toml")).map_err(|error| anyhow!(error))?;
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(source.join("src/lib.rs"))
        .generate()?
        .write(&mut header);
    Ok(header)
}

pub fn archive(dist: &Dist) -> Result<PathBuf> {
    let (source, mut cargo) = (cache::workspace().join("crates/tok-c"), process::cargo(cache::workspace()));
    let profile = if dist.is_release { "c" } else { "dev" };
    cargo.args(["rustc", "--package", "tok-c", "--message-format=json", "--profile", profile]);
    cargo.args(["--", "--print", "native-static-libs"]);
    if cfg!(target_os = "macos") {
        cargo.arg("-Clink-arg=-Wl,-install_name,@rpath/libtok_c.dylib");
    }
    let (libraries, messages) = build_library(&mut cargo)?;
    let system = messages
        .iter()
        .find_map(|it| it["message"]["message"].as_str()?.strip_prefix("native-static-libs: "));
    let system = system.context("rustc didn't name the system's libraries")?;
    dist.archive("tok-c", |prefix| {
        libraries.iter().try_for_each(|library| copy_into(library, &prefix.join("lib")))?;
        for (from, to) in [("include", "include"), ("examples", "examples"), ("README.md", "")] {
            copy_into(&source.join(from), &prefix.join(to))?;
        }
        for (name, folder) in [("tok.pc", "lib/pkgconfig"), ("tok-config.cmake", "lib/cmake/tok")] {
            let text = fs::read_to_string(source.join("package").join(name))?;
            fs::create_dir_all(prefix.join(folder))?;
            let text = text.replace("@VERSION@", VERSION).replace("@SYSTEM_LIBRARIES@", system);
            fs::write(prefix.join(folder).join(name), text)?;
        }
        Ok(())
    })
}

/// Unpacks the archive in `prefix`, and compiles a program of xtask/c against it by way of pkg-config.
pub fn compile(archive: &Path, prefix: &Path, name: &str) -> Result<PathBuf> {
    fs::create_dir_all(prefix)?;
    process::output(
        Command::new("tar").arg("-xzf").arg(archive).arg("--strip-components=1").arg("-C").arg(prefix),
    )?;
    let mut ask = Command::new("pkg-config");
    let flags = process::output(
        ask.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).args(["--cflags", "--libs", "tok"]),
    )?;
    let (mut cc, program) = (Command::new("cc"), prefix.join(name));
    cc.args(["-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-o"]).arg(&program);
    cc.arg(cache::workspace().join(format!("xtask/c/{name}.c"))).args(flags.split_whitespace());
    process::output(cc.arg(format!("-Wl,-rpath,{}", prefix.join("lib").display())))?;
    Ok(program)
}
