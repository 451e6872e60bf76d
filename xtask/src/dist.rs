//! `cargo xtask dist [--dev] [PART]...`: builds what a release would upload, into target/dist. It publishes nothing.

pub mod c;
pub mod npm;
mod output;
mod python;

use std::fs;

use anyhow::{Context, Result, ensure};

pub use self::output::{Dist, copy_into};
use crate::{cache, process};

type Part = fn(&Dist) -> Result<()>;

const PARTS: [(&str, Part); 6] = [
    ("header", |_| Ok(fs::write(cache::workspace().join(c::HEADER), c::header()?)?)),
    ("command", command),
    ("c", |dist| c::archive(dist).map(drop)),
    ("wheels", python::wheels),
    ("sdist", python::sdist),
    ("npm", |dist| npm::playground(dist, &npm::package(dist)?).map(drop)),
];

pub fn run(args: &[String]) -> Result<()> {
    let (names, wanted) =
        (PARTS.map(|(name, _)| name), Vec::from_iter(args.iter().filter(|&arg| arg != "--dev")));
    ensure!(wanted.iter().all(|arg| names.contains(&arg.as_str())), "the parts are {}", names.join(", "));
    let dist =
        Dist { folder: cache::workspace().join("target/dist"), is_release: wanted.len() == args.len() };
    fs::create_dir_all(&dist.folder)?;
    for (name, part) in
        PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|arg| arg == name))
    {
        part(&dist).with_context(|| format!("the part `{name}`"))?;
        println!("ok  {name}");
    }
    Ok(())
}

fn command(dist: &Dist) -> Result<()> {
    let built = process::build_tok(dist.profile())?;
    dist.archive("tok", |folder| copy_into(&built, folder)).map(drop)
}
