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
mod pack;
mod patterns;
mod recipes;
mod requests;
mod tokenizers;
mod training;
mod vocab;
pub mod words;
mod written;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

pub use self::tokenizers::compare_files;
use crate::cache;
use crate::fetch::Unavailable;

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

/// What a suite is asked to do, and how its checks went.
#[derive(Default)]
pub struct Run {
    /// Whether to ask the reference libraries and write their results, instead of checking ours.
    pub record: bool,
    /// Whether to leave out the few checks that take minutes each.
    pub is_quick: bool,
    filter: String,
    passed: usize,
    skipped: usize,
    failed: usize,
}

impl Run {
    /// Runs one check, if the filter allows, and reports it. On success `check` says what it covered.
    pub fn check(&mut self, name: &str, check: impl FnOnce() -> Result<String>) {
        if name.contains(&self.filter) {
            self.tally(name, check());
        }
    }

    /// Like [`check`](Self::check), but a success prints nothing.
    fn check_quietly(&mut self, name: &str, check: impl FnOnce() -> Result<String>) {
        match name.contains(&self.filter).then(check) {
            Some(Ok(_)) => self.passed += 1,
            Some(failure) => self.tally(name, failure),
            None => {}
        }
    }

    /// The path of a committed file of expected values.
    pub fn expected(&self, name: &str) -> PathBuf {
        cache::workspace().join("xtask/golden").join(name)
    }

    fn tally(&mut self, name: &str, outcome: Result<String>) {
        match outcome {
            Ok(summary) => {
                self.passed += 1;
                println!("ok       {name}: {summary}");
            }
            Err(error) if error.is::<Unavailable>() && std::env::var_os("CI").is_none() => {
                self.skipped += 1;
                println!("skipped  {name}: {error:#}");
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED   {name}: {error:#}");
            }
        }
    }

    fn finish(self) -> Result<()> {
        let Self { passed, skipped, failed, .. } = self;
        println!("\n{passed} passed, {skipped} skipped, {failed} failed");
        ensure!(passed + skipped + failed > 0, "no check has such a name");
        ensure!(failed == 0, "some checks failed");
        ensure!(passed > 0, "every check was skipped");
        Ok(())
    }
}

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

#[cfg(test)]
mod tests {
    use super::Run;

    #[test]
    fn a_run_must_pass_something() {
        assert!(Run { skipped: 3, ..Run::default() }.finish().is_err());
        assert!(Run { skipped: 3, passed: 1, ..Run::default() }.finish().is_ok());
    }
}
