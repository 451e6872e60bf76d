//! `cargo xtask install [CHECK]...`: installs and uses the project as a stranger would, outside the checkout.
//!
//! The checks work on a git repository made from the checkout's files, uncommitted changes included. They build in
//! the dev profile and share a target folder in the cache.

mod bindings;
mod fork;
mod outside;
mod python;
mod systems;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::outside::{HELLO, Outside, expect};
use crate::process::{self, output};

type Check = fn(&Outside) -> Result<()>;

const CHECKS: [(&str, Check); 11] = [
    ("layers", layers),
    ("fork", fork::run),
    ("portable", portable),
    ("command", command),
    ("packages", packages),
    ("wheel", python::wheel),
    ("pip", python::pip),
    ("c", bindings::c),
    ("wasm", bindings::wasm),
    ("browsers", bindings::browsers),
    ("systems", systems::run),
];

/// Each layer, and the example of it that a new project takes as its `main`.
const LAYERS: [(&str, &str); 5] = [
    ("tok-normalize", "custom_normalizer"),
    ("tok-pretokenize", "split"),
    ("tok-models", "segment"),
    ("tok-batch", "windows"),
    ("tok-mutators", "custom_mutators"),
];

pub fn run(args: &[String]) -> Result<()> {
    let names = CHECKS.map(|(name, _)| name);
    ensure!(args.iter().all(|arg| names.contains(&&**arg)), "the checks are {}", names.join(", "));
    let outside = Outside::new()?;
    for (name, check) in
        CHECKS.iter().filter(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name))
    {
        check(&outside).with_context(|| format!("the check `{name}`"))?;
        println!("ok  {name}");
    }
    Ok(())
}

/// A project for each layer that depends on it alone. Prints how many crates that takes.
fn layers(outside: &Outside) -> Result<()> {
    println!("| layer | dependencies | without default features |\n|---|--:|--:|");
    for (layer, example) in LAYERS {
        let main =
            fs::read_to_string(outside.repository.join(format!("crates/{layer}/examples/{example}.rs")))?;
        let mut counts = Vec::new();
        for defaults in [true, false] {
            let dependency =
                format!("{layer} = {{ git = {:?}, default-features = {defaults} }}", outside.url());
            let project = outside.project(&format!("uses-{layer}-{defaults}"), &dependency, &main)?;
            ensure!(!outside.cargo(&project, &["run"])?.is_empty(), "{layer}'s example printed nothing");
            let crates = outside.dependencies(&project)?;
            let ours: Vec<_> =
                crates.iter().filter(|name| name.starts_with("tok-") || name.starts_with("tok ")).collect();
            ensure!(ours.len() == 1, "{layer} must stand alone, and brings {ours:?}");
            counts.push(crates.len() - 1);
        }
        println!("| `{layer}` | {} | {} |", counts[0], counts[1]);
    }
    Ok(())
}

/// `tok` with its default features compiles no C. It also builds for wasm32.
fn portable(outside: &Outside) -> Result<()> {
    minimal(outside)?;
    let main = "fn main() { tok::load(\"tokenizer.json\").unwrap().encode(\"Hello\").unwrap(); }";
    let project = outside.project("uses-tok", &format!("tok = {{ git = {:?} }}", outside.url()), main)?;
    let crates = outside.dependencies(&project)?;
    ensure!(!crates.iter().any(|name| name.starts_with("cc ")), "something compiles C: {crates:?}");
    let mut cargo = outside.shared(process::cargo(&project));
    crate::toolchain::select(&mut cargo, "wasm32-unknown-unknown")?;
    output(cargo.args(["build", "--target", "wasm32-unknown-unknown"]).env("CC", "false")).map(drop)
}

/// `tok` without its default features loads, encodes and decodes, on few crates and with none of the optional parts.
fn minimal(outside: &Outside) -> Result<()> {
    const MOST_CRATES: usize = 60;
    const MAIN: &str = r#"fn main() {
        let tokenizer = tok::load("vocab.txt").unwrap();
        let ids = tokenizer.encode("Tokenize").unwrap();
        print!("{ids:?} {}", tokenizer.decode(&ids).unwrap());
    }"#;
    let dependency = format!("tok = {{ git = {:?}, default-features = false }}", outside.url());
    let project = outside.project("uses-minimal-tok", &dependency, MAIN)?;
    let crates = outside.dependencies(&project)?;
    println!("without its default features, tok takes {} crates", crates.len());
    ensure!(crates.len() <= MOST_CRATES, "that is more than {MOST_CRATES}: {crates:?}");
    ensure!(!crates.iter().any(|name| name.starts_with("pulldown-cmark ")), "it has a Markdown parser");

    let tree = outside.cargo(&project, &["tree", "--prefix", "none", "--format", "{lib}: {f}"])?;
    for ours in tree.lines().filter(|line| line.starts_with("tok")) {
        let has_feature = |name: &&str| ours.split([' ', ',']).any(|feature| feature == *name);
        ensure!(
            !["chunk", "save", "scheduler", "train", "words"].iter().any(has_feature),
            "a feature is on in {ours}"
        );
    }
    fs::write(project.join("vocab.txt"), "[UNK]\ntoken\n##ize\n")?;
    expect(&outside.cargo(&project, &["run"])?, "[1, 2] tokenize")
}

fn says_hello(tok: &Path) -> Result<()> {
    expect(&output(Command::new(tok).args(["encode", "--text", "Hello, world"]))?, HELLO)
}

/// `cargo install` from the git URL. Like a user's, it takes the newest dependencies and not the lock file's.
fn command(outside: &Outside) -> Result<()> {
    let folder = outside.folder.path();
    outside.cargo(folder, &["install", "--debug", "--root", "root", "--git", &outside.url(), "tok-cli"])?;
    says_hello(&folder.join("root/bin/tok"))
}

/// The command, and so every library, built from nothing but what `cargo package` gives.
fn packages(outside: &Outside) -> Result<()> {
    let mut names = process::crates()?;
    names.retain(|name| name != "tok-python");
    let mut args = vec!["package", "--no-verify", "--exclude-lockfile", "--allow-dirty"];
    args.extend(names.iter().flat_map(|name| ["--package", name]));
    outside.cargo(&outside.repository, &args)?;

    let (folder, mut patches) = (outside.folder.path().join("packages"), String::new());
    for name in &names {
        let archive = outside.target.join(format!("package/{name}-{}.crate", env!("CARGO_PKG_VERSION")));
        let unpacked = folder.join(name);
        fs::create_dir_all(&unpacked)?;
        output(
            Command::new("tar").current_dir(&unpacked).args(["--strip-components=1", "-xmzf"]).arg(archive),
        )?;
        ensure!(unpacked.join("README.md").is_file(), "{name}'s package has no README.md");
        for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
            let same =
                fs::read(unpacked.join(licence)).ok() == Some(fs::read(outside.repository.join(licence))?);
            ensure!(same, "{name}'s package lacks the project's {licence}");
        }
        patches += &format!("{name} = {{ path = {name:?} }}\n");
    }
    // The packages name each other by version, which must not lead to the registry.
    let manifest =
        format!("[workspace]\nresolver = \"3\"\nmembers = {names:?}\n\n[patch.crates-io]\n{patches}");
    fs::write(folder.join("Cargo.toml"), manifest)?;
    outside.cargo(&folder, &["build", "--package", "tok-cli"])?;
    says_hello(&outside.target.join("debug/tok"))
}
