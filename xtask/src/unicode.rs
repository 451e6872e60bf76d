//! `cargo xtask unicode`: the generated Unicode tables.

use std::fs;

use anyhow::{Result, bail, ensure};

use crate::fetch::{Pinned, Source};
use crate::{cache, process, python};

pub const UNICODE_DATA: Source = Source::Debian("unicode-data=15.0.0-1");

pub const DERIVED_AGE: Pinned = Pinned {
    source: UNICODE_DATA,
    path: "usr/share/unicode/DerivedAge.txt",
    sha256: "7570877e0fa197c45338f7c41a02636da4e14c8dba6a3611a01cd30bf329d5ca",
};

/// The release that is inside tokenizers 0.23.3.
const SEGMENTATION: Pinned = Pinned {
    source: Source::Crate("unicode-segmentation", "1.13.3"),
    path: "src/tables.rs",
    sha256: "089c221918a60e8672ed8eda73d27f195dcc404f91b9e71b57c0b5e348e7aeef",
};

pub fn run(args: &[String]) -> Result<()> {
    let check = match args {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => bail!("usage: cargo xtask unicode [--check]"),
    };
    for name in ["tok-normalize", "tok-pretokenize"] {
        let mut script = python::REFERENCES.script("unicode_tables.py")?;
        let tables = process::output(script.arg(name).arg(DERIVED_AGE.fetch()?).arg(SEGMENTATION.fetch()?))?;
        let relative = format!("crates/{name}/src/tables.rs");
        let path = cache::workspace().join(&relative);
        if check {
            ensure!(fs::read_to_string(path)? == tables, "{relative} is stale: run cargo xtask unicode");
        } else {
            fs::write(path, tables)?;
        }
        println!("{relative}: up to date");
    }
    Ok(())
}
