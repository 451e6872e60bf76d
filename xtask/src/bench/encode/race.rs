//! Runs contestants in turn, each in a fresh process, and keeps each one's best round.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::{cache, process, python};

/// The references are ten times slower than the rest and keep no cache that would grow, so they get less text.
const REFERENCES: [&str; 3] = ["tokenizers 0.23", "tiktoken", "sentencepiece"];
/// The other peers that are called from Python.
pub const WHEELS: [&str; 3] = ["gigatoken", "nanotoken", "splintr"];
const REFERENCE_BYTES: usize = 1_000_000;
/// The task in which the first half of the documents only warms the process.
pub const WARM: &str = "warm";

/// One task on one set of documents.
pub struct Heat {
    task: &'static str,
    all: Documents,
    few: Documents,
    /// The first is tok.
    entrants: Vec<Entrant>,
}

struct Documents {
    file: NamedTempFile,
    /// Of those that are timed.
    count: usize,
    bytes: usize,
}

struct Entrant {
    name: &'static str,
    task: &'static str,
    threads: usize,
    file: PathBuf,
}

impl Documents {
    fn new(task: &str, documents: &[&str]) -> Result<Self> {
        let mut file = NamedTempFile::new()?;
        file.write_all(&documents.iter().map(|text| text.as_bytes()).collect::<Vec<_>>().join(&0xFF))?;
        let timed = &documents[if task == WARM { documents.len() / 2 } else { 0 }..];
        Ok(Self { file, count: timed.len(), bytes: timed.iter().map(|text| text.len()).sum() })
    }
}

impl Heat {
    pub fn new(task: &'static str, documents: &[&str]) -> Result<Self> {
        let before =
            documents.iter().scan(0, |bytes, text| Some(std::mem::replace(bytes, *bytes + text.len())));
        let few = &documents[..before.take_while(|&bytes| bytes < REFERENCE_BYTES).count()];
        Ok(Self {
            task,
            all: Documents::new(task, documents)?,
            few: Documents::new(task, few)?,
            entrants: Vec::new(),
        })
    }

    pub fn enter(&mut self, name: &'static str, file: &Path) {
        self.enter_as(name, self.task, 1, file);
    }

    /// A name that starts with `tok, ` is another way of running tok, which the ratio is then taken against.
    pub fn enter_as(&mut self, name: &'static str, task: &'static str, threads: usize, file: &Path) {
        self.entrants.push(Entrant { name, task, threads, file: file.to_owned() });
    }
}

/// One contestant's best of each figure.
#[derive(Clone)]
pub struct Score {
    pub name: &'static str,
    pub seconds: f64,
    loading: f64,
    megabytes: f64,
    documents: usize,
    bytes: usize,
    /// The share of the documents whose ids aren't ours.
    differing: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Speed,
    Call,
    Time,
    Load,
    Memory,
}

impl Measure {
    /// Lower is better.
    pub fn cost(self, score: &Score) -> f64 {
        match self {
            Self::Speed => score.seconds / score.bytes as f64,
            Self::Call | Self::Time => score.seconds / score.documents as f64,
            Self::Load => score.loading + score.seconds,
            Self::Memory => score.megabytes,
        }
    }

    pub fn show(self, score: &Score) -> String {
        let (value, unit) = match self {
            Self::Speed => (1e-6 / self.cost(score), "MB/s"),
            Self::Call => (self.cost(score) * 1e6, "µs"),
            Self::Time | Self::Load => (self.cost(score) * 1e3, "ms"),
            Self::Memory => (self.cost(score), "MB"),
        };
        format!("{value:.*} {unit}", usize::from(value < 20.0) + usize::from(value < 2.0))
    }
}

pub struct Outcome {
    pub ours: Score,
    /// Best first, by the measure of the race.
    others: Vec<Score>,
    failed: Vec<&'static str>,
}

impl Outcome {
    pub fn print(&self, row: &str, measure: Measure, target: f64) {
        let describe = |score: &Score| {
            let note = if score.differing > 0.0 {
                format!(" (other ids in {:.1}%)", score.differing * 100.0)
            } else {
                String::new()
            };
            format!("{} {}{note}", score.name, measure.show(score))
        };
        let rival = self.others.iter().position(|score| score.name.starts_with("tok, ")).unwrap_or(0);
        let Some(best) = self.others.get(rival) else {
            return println!("| {row} | {} | | | | |", measure.show(&self.ours));
        };
        let rest = self
            .others
            .iter()
            .filter(|score| score.name != best.name && measure != Measure::Memory)
            .map(describe);
        let rest: Vec<String> = rest.chain(self.failed.iter().map(|name| format!("{name} fails"))).collect();
        let ratio = measure.cost(best) / measure.cost(&self.ours);
        let verdict = if ratio >= target { "" } else { " **missed**" };
        println!(
            "| {row} | {} | {} | {ratio:.2} | {target}{verdict} | {} |",
            measure.show(&self.ours),
            describe(best),
            rest.join(", ")
        );
    }
}

pub struct Arena {
    contestant: PathBuf,
    rounds: usize,
    can_pin: bool,
}

impl Arena {
    pub fn new(rounds: usize) -> Result<Self> {
        let (manifest, target) =
            (cache::workspace().join("xtask/peers/Cargo.toml"), cache::root()?.join("peers"));
        eprintln!("building the Rust contestants, which takes some minutes the first time");
        process::output(
            Command::new(env!("CARGO"))
                .args(["build", "--release", "--manifest-path"])
                .arg(manifest)
                .arg("--target-dir")
                .arg(&target),
        )?;
        let can_pin = process::output(Command::new("taskset").args(["-c", "0,1", "true"])).is_ok();
        Ok(Self { contestant: target.join("release/contestant"), rounds, can_pin })
    }

    /// The first round also compares ids. A peer that is then under half as good as the best one is not run again.
    pub fn race(&self, heat: &Heat, measure: Measure) -> Result<Outcome> {
        let (ours, our_ids) = self.run(heat, &heat.entrants[0], true)?;
        let (mut scores, mut failed) = (vec![(&heat.entrants[0], ours)], Vec::new());
        for entrant in &heat.entrants[1..] {
            let Ok((mut score, ids)) = self.run(heat, entrant, true) else {
                failed.push(entrant.name);
                continue;
            };
            let differing = ids.iter().zip(&our_ids).filter(|(theirs, ours)| theirs != ours).count();
            let is_reference = REFERENCES.contains(&entrant.name);
            let same_file = entrant.file == heat.entrants[0].file;
            ensure!(
                differing == 0 || !is_reference || !same_file,
                "our ids differ from {}'s in {differing} documents",
                entrant.name
            );
            // Another file may have other ids.
            score.differing = if is_reference || entrant.name.starts_with("tok, ") && !same_file {
                0.0
            } else {
                differing as f64 / ids.len() as f64
            };
            scores.push((entrant, score));
        }

        let is_peer = |score: &Score| score.name != "tok" && !score.name.starts_with("tok, ");
        let best_peer = scores
            .iter()
            .filter(|(_, score)| is_peer(score))
            .map(|(_, score)| measure.cost(score))
            .fold(f64::MAX, f64::min);
        for _ in 1..self.rounds {
            for (entrant, best) in scores
                .iter_mut()
                .filter(|(_, score)| !is_peer(score) || measure.cost(score) < 2.0 * best_peer)
            {
                let (score, _) = self.run(heat, entrant, false)?;
                (best.seconds, best.loading) =
                    (best.seconds.min(score.seconds), best.loading.min(score.loading));
                best.megabytes = best.megabytes.min(score.megabytes);
            }
        }
        let mut others: Vec<Score> = scores.into_iter().map(|(_, score)| score).collect();
        let ours = others.remove(0);
        others.sort_by(|a, b| measure.cost(a).total_cmp(&measure.cost(b)));
        // A peer that ran through two of its calls counts with the better one.
        let mut seen = HashSet::new();
        others.retain(|score| seen.insert(score.name));
        failed.retain(|name| seen.insert(name));
        Ok(Outcome { ours, others, failed })
    }

    fn run(&self, heat: &Heat, entrant: &Entrant, check: bool) -> Result<(Score, Vec<String>)> {
        let (who, is_reference) =
            (entrant.name.split(',').next().unwrap_or_default(), REFERENCES.contains(&entrant.name));
        let program = match who {
            _ if WHEELS.contains(&who) => python::PEERS.script("contestant.py")?,
            _ if is_reference => python::REFERENCES.script("contestant.py")?,
            _ => Command::new(&self.contestant),
        };
        // Pinning holds every contestant to its threads, whatever pool it has.
        let mut command = Command::new(if self.can_pin { "taskset".as_ref() } else { program.get_program() });
        if self.can_pin {
            command.arg("-c").arg(format!("0-{}", entrant.threads - 1)).arg(program.get_program());
        }
        let documents = if is_reference { &heat.few } else { &heat.all };
        command
            .args(program.get_args())
            .arg(who)
            .arg(&entrant.file)
            .arg(entrant.task)
            .arg(documents.file.path());
        let output = process::output(
            command.args(check.then_some("check")).env("RAYON_NUM_THREADS", entrant.threads.to_string()),
        )?;

        let mut words = output.split_whitespace();
        let mut figure =
            || Ok::<f64, anyhow::Error>(words.next().context("a contestant printed too little")?.parse()?);
        let (loading, seconds, megabytes) = (figure()?, figure()?, figure()?);
        let score = Score {
            name: entrant.name,
            seconds,
            loading,
            megabytes,
            documents: documents.count,
            bytes: documents.bytes,
            differing: 0.0,
        };
        Ok((score, words.map(String::from).collect()))
    }
}
