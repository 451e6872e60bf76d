//! `cargo xtask api [--check]`: snapshots of each library's public API and of the command's help, in xtask/api.
//!
//! What is released stays compatible, so a line that leaves a snapshot is a break.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{cache, process};

/// They have no Rust API.
const PROGRAMS: [&str; 2] = ["tok-cli", "tok-python"];

pub fn run(args: &[String]) -> Result<()> {
    let check = args == ["--check"];
    ensure!(check || args.is_empty(), "the only argument is --check");
    let mut snapshots = libraries()?;
    snapshots.insert("help.txt".into(), help()?);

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

fn libraries() -> Result<BTreeMap<String, String>> {
    let mut names = process::crates()?;
    names.retain(|name| !PROGRAMS.contains(&name.as_str()));
    // rustdoc's JSON is unstable, and RUSTC_BOOTSTRAP turns it on. Some build scripts rerun when that changes, so
    // this has a target folder of its own.
    let target = cache::workspace().join("target/api");
    let mut doc = process::cargo(cache::workspace());
    doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", "-Z unstable-options --output-format json");
    doc.args(["doc", "--lib", "--no-deps", "--all-features", "--target-dir"]).arg(&target);
    process::output(doc.args(names.iter().flat_map(|name| ["--package", name])))?;

    let snapshot = |name: &String| {
        let json = target.join(format!("doc/{}.json", name.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json)
            .omit_blanket_impls(true)
            .omit_auto_trait_impls(true)
            .omit_auto_derived_impls(true)
            .build()
            .context("each release of public-api reads the JSON of only some releases of Rust")?;
        Ok((format!("{name}.txt"), api.to_string()))
    };
    names.iter().map(snapshot).collect()
}

fn help() -> Result<String> {
    let tok = |args: &[&str]| {
        let mut command: Command = process::cargo(cache::workspace());
        process::output(command.args(["run", "--quiet", "--"]).args(args))
    };
    let top = tok(&["--help"])?;
    let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut pages = vec![format!("$ tok --help\n{top}")];
    for args in commands.map(|name| [name, "--help"]).chain([["mutate", "--list"]]) {
        pages.push(format!("$ tok {}\n{}", args.join(" "), tok(&args)?));
    }
    ensure!(pages.len() > 2, "`tok --help` lists no commands");
    Ok(pages.join("\n").lines().flat_map(|line| [line.trim_end(), "\n"]).collect())
}
