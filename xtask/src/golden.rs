//! `cargo xtask golden`: the list of suites, and the tally of their checks.

mod batching;
mod cases;
pub mod chat;
mod combinations;
pub mod compare;
mod drop_ins;
mod folders;
mod formats;
mod generation;
mod gguf;
pub mod manual;
mod mutators;
mod normalization;
mod outcomes;
mod pack;
mod patterns;
mod recipes;
mod requests;
mod tokenizers;
mod training;
mod vocab;
pub mod words;
mod written;

use std::time::Instant;

use anyhow::{Result, bail};

pub use self::outcomes::Run;
pub use self::tokenizers::compare_files;

type Suite = fn(&mut Run) -> Result<()>;

const SUITES: &[(&str, Suite)] = &[
    ("normalization", normalization::run),
    ("patterns", patterns::run),
    ("tokenizers", tokenizers::run),
    ("combinations", combinations::run),
    ("cases", cases::run),
    ("written", written::run),
    ("folders", folders::run),
    ("formats", formats::run),
    ("gguf", gguf::run),
    ("training", training::run),
    ("vocab", vocab::run),
    ("words", words::run),
    ("batching", batching::run),
    ("pack", pack::run),
    ("mutators", mutators::run),
    ("chat", chat::run),
    ("generation", generation::run),
    ("requests", requests::run),
    ("recipes", recipes::run),
    ("drop-ins", drop_ins::run),
    ("manual", manual::run),
];

pub fn run(args: &[String]) -> Result<()> {
    let flags = ["--record", "--quick"];
    let [record, is_quick] = flags.map(|flag| args.iter().any(|arg| arg == flag));
    let mut run = Run { record, is_quick, ..Run::default() };
    let all: Vec<&str> = SUITES.iter().map(|&(name, _)| name).collect();
    let named: Vec<&str> = args.iter().map(String::as_str).filter(|arg| !flags.contains(arg)).collect();
    for &arg in if named.is_empty() { &all } else { &named } {
        let (name, filter) = arg.split_once(':').unwrap_or((arg, ""));
        let Some((_, suite)) = SUITES.iter().find(|&&(known, _)| known == name) else {
            bail!("no suite is called {name:?}; the suites are {}", all.join(", "));
        };
        println!("# {name}");
        run.filter = filter.to_owned();
        let start = Instant::now();
        if let Err(error) = suite(&mut run) {
            run.tally(name, Err(error));
        }
        println!("in {} s", start.elapsed().as_secs());
    }
    run.finish()
}
