//! Batches from Python: our wheel beside the peers', each cold, in a fresh process.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::python::PEERS;
use crate::{catalog, corpora, package, process};

const BYTES: usize = 16_000_000;
const ROUNDS: usize = 5;

const BPE_PEERS: &[&str] = &["fastokens", "gigatoken", "tokenizers 1.0"];

/// The tokenizer, the corpus, whether each line is a text, and the peers.
const ROWS: [(&str, &str, bool, &[&str]); 6] = [
    ("gpt2", "english", false, BPE_PEERS),
    ("gpt2", "code", false, BPE_PEERS),
    ("gpt2", "multi", false, BPE_PEERS),
    ("gpt2", "english", true, BPE_PEERS),
    ("bert", "english", false, &["nanotoken", "splintr", "tokenizers 1.0"]),
    ("t5", "english", false, &["splintr", "tokenizers 1.0"]),
];

pub fn run(_: &[String]) -> Result<()> {
    let (site, corpora) = (package::build("release")?, corpora::benchmark()?);
    let documents = site.path().join("documents");
    println!("| one batch, on 2 threads | tok | best peer | ratio | other peers | with offsets, of tok |");
    println!("|---|--:|---|--:|---|--:|");
    for (model, name, by_line, peers) in ROWS {
        let corpus = corpora.iter().find(|corpus| corpus.name == name).context("a corpus is missing")?;
        let mut texts = corpus.documents(if by_line { BYTES / 2 } else { BYTES });
        if by_line {
            texts = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty()).collect();
        }
        fs::write(&documents, texts.iter().map(|text| text.as_bytes()).collect::<Vec<_>>().join(&0xFF))?;
        let job = Job {
            site: site.path(),
            tokenizer: &catalog::fetch(&format!("{model}/tokenizer.json"))?,
            documents: &documents,
            megabytes: texts.iter().map(|text| text.len()).sum::<usize>() as f64 / 1e6,
        };
        let row = format!("{model}, {name}{}", if by_line { " lines" } else { "" });
        race(&row, &job, peers)?;
    }
    Ok(())
}

fn race(row: &str, job: &Job<'_>, peers: &[&str]) -> Result<()> {
    let (mut ours, mut with_offsets) = (0f64, 0f64);
    let mut theirs = Vec::from_iter(peers.iter().map(|&peer| (peer, 0f64)));
    for _ in 0..ROUNDS {
        ours = ours.max(job.speed("tok", "batch")?);
        with_offsets = with_offsets.max(job.speed("tok", "offsets")?);
        for (peer, best) in &mut theirs {
            *best = best.max(job.speed(peer, "batch")?);
        }
    }
    theirs.sort_by(|a, b| b.1.total_cmp(&a.1));
    let our_ids = job.checksums("tok")?;
    let mut cells = Vec::new();
    for (peer, speed) in &theirs {
        let note = if job.checksums(peer)? == our_ids { "" } else { " (other ids)" };
        cells.push(format!("{peer} {speed:.0} MB/s{note}"));
    }
    let (ratio, share) = (ours / theirs[0].1, with_offsets / ours);
    println!(
        "| {row} | {ours:.0} MB/s | {} | {ratio:.2} | {} | {share:.2} |",
        cells[0],
        cells[1..].join(", ")
    );
    Ok(())
}

struct Job<'a> {
    /// The folder with our package.
    site: &'a Path,
    tokenizer: &'a Path,
    documents: &'a Path,
    megabytes: f64,
}

impl Job<'_> {
    fn speed(&self, who: &str, task: &str) -> Result<f64> {
        let printed = self.run(who, task, None)?;
        let seconds: f64 = printed.split(' ').nth(1).context("a contestant printed too little")?.parse()?;
        Ok(self.megabytes / seconds)
    }

    /// Of each document's ids.
    fn checksums(&self, who: &str) -> Result<Vec<String>> {
        Ok(self.run(who, "batch", Some("check"))?.lines().skip(1).map(String::from).collect())
    }

    fn run(&self, who: &str, task: &str, check: Option<&str>) -> Result<String> {
        let mut script = PEERS.script("contestant.py")?;
        script.env("PYTHONPATH", self.site).env("RAYON_NUM_THREADS", "2");
        process::output(script.arg(who).arg(self.tokenizer).arg(task).arg(self.documents).args(check))
    }
}
