//! `cargo xtask api [--check]`: holds the libraries, the Python package and the command to what was released, and
//! keeps snapshots of the Rust API and the help in xtask/api, so that a review sees what a change adds.
//!
//! Each interface is boiled down to a set of facts that a program may rely on. The released ones come from git, so
//! no snapshot can make one go away.

mod command;
mod libraries;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::libraries::Libraries;
use crate::python::Environment;
use crate::{cache, process};

/// The latest release. It kept all that the earlier ones had.
const RELEASE: &str = "6234821caa3f1d38e0260a660bfa178015de5286";

/// Lines that this check prints although no program breaks, each with the reason. One that isn't printed fails.
const HARMLESS: &[(&str, &str)] = &[
    (
        "tok._tok.BatchEncoder.__new__: Parameter default was changed: [keyword-only] truncate_side: _Side = 'right'",
        OWN_SIDES,
    ),
    (
        "tok._tok.BatchEncoder.__new__: Parameter default was changed: [keyword-only] pad_side: _Side = 'right'",
        OWN_SIDES,
    ),
    ("no longer so: `tok batch` has right as the default of --pad-side", OWN_SIDES),
    ("no longer so: `tok batch` has right as the default of --truncate-side", OWN_SIDES),
    (
        "tok._tok.BatchEncoder.__new__: Parameter default was changed: [keyword-only] type_ids: bool = False",
        "`Batch.type_ids` is still None by default, and only the new mapping has a pair's type ids",
    ),
    ("no longer so: pub struct tok_lm::Model(_)", PRIVATE_FIELD),
    ("no longer so: with the default features, pub struct tok_lm::Model(_)", PRIVATE_FIELD),
];
const PRIVATE_FIELD: &str = "it only has a second private field";
const OWN_SIDES: &str =
    "the side is still right unless the model states another, and ignoring that was wrong";

const GRIFFE: Environment = Environment { name: "griffe", packages: &["griffe==2.4.1"] };

pub fn run(args: &[String]) -> Result<()> {
    let check = args == ["--check"];
    ensure!(check || args.is_empty(), "the only argument is --check");
    let release = release()?;
    let released_facts = libraries::released(&release)?;
    let (Libraries { mut snapshots, facts }, help) = (libraries::read(cache::workspace())?, command::help()?);
    let released_help = fs::read_to_string(release.join("xtask/api/help.txt"))?;

    let mut python = GRIFFE.script("python_api.py")?;
    python.args([&release, cache::workspace()].map(|tree| tree.join("crates/tok-python/python")));
    let mut breaks: Vec<String> = process::output(&mut python)?.lines().map(String::from).collect();
    breaks.extend(lost(&released_facts, &facts));
    breaks.extend(lost(&command::facts(&released_help), &command::facts(&help)));
    for (line, reason) in HARMLESS {
        ensure!(breaks.iter().any(|it| it == line), "`{line}` is listed as harmless, and no longer comes up");
        breaks.retain(|it| it != line);
        println!("harmless, since {reason}: {line}");
    }
    breaks.iter().for_each(|line| println!("{line}"));
    ensure!(
        breaks.is_empty(),
        "{} changes would break a program that uses the release {RELEASE}",
        breaks.len()
    );
    println!("nothing of the release {RELEASE} is lost");

    snapshots.insert("help.txt".into(), help);
    update(snapshots, check)
}

fn lost<'a>(then: &'a BTreeSet<String>, now: &'a BTreeSet<String>) -> impl Iterator<Item = String> + 'a {
    then.difference(now).map(|fact| format!("no longer so: {fact}"))
}

/// The released commit's files.
fn release() -> Result<PathBuf> {
    cache::folder(&format!("release/{RELEASE}"), |folder| {
        let (archive, mut git) = (folder.join("tree.tar"), Command::new("git"));
        git.current_dir(cache::workspace()).args(["archive", RELEASE, "--output"]).arg(&archive);
        process::output(&mut git).context("in a shallow clone, run `git fetch --unshallow` first")?;
        process::output(Command::new("tar").arg("-xf").arg(&archive).current_dir(folder))?;
        Ok(fs::remove_file(archive)?)
    })
}

fn update(mut snapshots: BTreeMap<String, String>, check: bool) -> Result<()> {
    let folder = cache::workspace().join("xtask/api");
    fs::create_dir_all(&folder)?;
    for entry in fs::read_dir(&folder)? {
        snapshots.entry(entry?.file_name().to_string_lossy().into_owned()).or_default();
    }
    let mut changed = 0;
    for (name, new) in &snapshots {
        let path = folder.join(name);
        let old = fs::read_to_string(&path).unwrap_or_default();
        if old == *new {
            continue;
        }
        changed += 1;
        println!("xtask/api/{name}");
        if !check {
            if new.is_empty() { fs::remove_file(path) } else { fs::write(path, new) }?;
            continue;
        }
        for (sign, these, those) in [('-', &old, new), ('+', new, &old)] {
            let only_here = these.lines().filter(|line| !those.lines().any(|other| other == *line));
            only_here.for_each(|line| println!("  {sign} {line}"));
        }
    }
    ensure!(!check || changed == 0, "{changed} snapshots differ; if that is meant, run `cargo xtask api`");
    Ok(())
}
