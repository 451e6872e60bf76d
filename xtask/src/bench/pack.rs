//! `tok pack` on 1 GB of JSON Lines, beside our own speed in memory and gigatoken's `encode_files`.
//!
//! The arguments name the corpora to repeat: `english`, `code` and `multi`, all by default.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tok::EncodeOptions;
use tok::corpus::pack::Manifest;

use super::printed::figures;
use crate::{catalog, corpora, process, python};

const THREADS: usize = 2;
const ROUNDS: usize = 3;
/// The documents in a batch whose ids are dropped: about 4 MB.
const BATCH: usize = 1000;

/// Its name, the texts that it gets, and one run.
type Contestant<'a> = (&'a str, &'a [&'a str], &'a dyn Fn() -> Result<Outcome>);

#[derive(Clone, Copy)]
struct Outcome {
    seconds: f64,
    /// With an end id for each document.
    tokens: u64,
    peak_bytes: Option<u64>,
}

pub fn run(args: &[String]) -> Result<()> {
    let (tok, file, folder) =
        (crate::process::build_tok("release")?, catalog::fetch("gpt2/tokenizer.json")?, tempfile::tempdir()?);
    let mut corpora = corpora::benchmark()?;
    corpora.retain(|corpus| args.is_empty() || args.contains(&corpus.name));
    ensure!(!corpora.is_empty(), "the arguments are english, code and multi");
    let documents: Vec<&str> = corpora.iter().flat_map(|corpus| corpus.documents(usize::MAX)).collect();
    let [large, small, out] = ["large.jsonl", "small.jsonl", "out"].map(|name| folder.path().join(name));
    let (many, few) = (write(&large, &documents, 1_000_000_000)?, write(&small, &documents, 100_000_000)?);

    let tokens = in_memory(&file, &many, BATCH)?.tokens;
    let contestants: [Contestant<'_>; 6] = [
        ("tok in memory, 4 MB a call, ids dropped", &many, &|| in_memory(&file, &many, BATCH)),
        ("tok in memory, one call", &many, &|| in_memory(&file, &many, many.len())),
        ("`tok pack`, 1 GB", &many, &|| pack(&tok, &file, &large, &out)),
        ("the disk alone, writing as many ids", &many, &|| disk_alone(&out, tokens)),
        ("`tok pack`, 100 MB", &few, &|| pack(&tok, &file, &small, &out)),
        ("gigatoken `encode_files`, 1 GB, writing nothing", &many, &|| gigatoken(&file, &large)),
    ];
    let mut runs = contestants.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for ((_, _, contestant), runs) in contestants.iter().zip(&mut runs) {
            runs.push(contestant()?);
        }
    }
    let speed = |at: usize| {
        let megabytes = contestants[at].1.iter().map(|text| text.len()).sum::<usize>() as f64 / 1e6;
        runs[at].iter().map(|run| megabytes / run.seconds).fold(0.0, f64::max)
    };
    println!(
        "| gpt2, on {THREADS} threads | text | of the faster in-memory speed | peak memory |\n|---|--:|--:|--:|"
    );
    for (at, (name, texts, _)) in contestants.iter().enumerate() {
        ensure!(texts.len() != many.len() || runs[at][0].tokens == runs[0][0].tokens, "{name}: other tokens");
        let peak = runs[at].iter().filter_map(|run| run.peak_bytes).max();
        let peak = peak.map(|bytes| format!("{:.0} MB", bytes as f64 / 1e6)).unwrap_or_default();
        println!(
            "| {name} | {:.0} MB/s | {:.0}% | {peak} |",
            speed(at),
            100.0 * speed(at) / speed(0).max(speed(1))
        );
    }
    Ok(())
}

/// Writes the documents again and again until the file has `bytes`, and returns those that it holds.
fn write<'a>(path: &Path, documents: &[&'a str], bytes: usize) -> Result<Vec<&'a str>> {
    let lines: Vec<String> =
        documents.iter().map(|text| format!("{}\n", serde_json::json!({ "text": text }))).collect();
    let (mut file, mut written, mut texts) = (BufWriter::new(File::create(path)?), 0, Vec::new());
    for (line, text) in lines.iter().zip(documents).cycle() {
        if written >= bytes {
            break;
        }
        file.write_all(line.as_bytes())?;
        written += line.len();
        texts.push(*text);
    }
    // Otherwise the first contestant's writes would wait for these.
    file.into_inner()?.sync_all()?;
    Ok(texts)
}

fn in_memory(file: &Path, texts: &[&str], batch: usize) -> Result<Outcome> {
    let (tokenizer, pool) = (tok::load(file)?, rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()?);
    let options = EncodeOptions::new().add_special_tokens(false).split_special_tokens(true);
    let (mut seconds, mut tokens, mut ids, mut ends) = (0.0, 0, Vec::new(), Vec::new());
    for texts in texts.chunks(batch) {
        let start = Instant::now();
        ids.clear();
        ends.clear();
        pool.install(|| tokenizer.encode_batch_into(texts, &options, &mut ids, &mut ends))?;
        seconds += start.elapsed().as_secs_f64();
        tokens += (ids.len() + ends.len()) as u64;
    }
    Ok(Outcome { seconds, tokens, peak_bytes: None })
}

/// The whole process: loading, checksums, and waiting for the disk.
fn pack(tok: &Path, file: &Path, corpus: &Path, out: &Path) -> Result<Outcome> {
    let mut command = Command::new(tok);
    command.args(["pack", "--threads", &THREADS.to_string(), "-t"]).args([file, corpus]).arg("-o").arg(out);
    let (seconds, peak_bytes) = figures(&measure(&command)?)?;
    let tokens = Manifest::read(out)?.total.tokens;
    fs::remove_dir_all(out)?;
    Ok(Outcome { seconds, tokens, peak_bytes: Some(peak_bytes) })
}

/// No job can be faster than its disk.
fn disk_alone(out: &Path, tokens: u64) -> Result<Outcome> {
    let block = Vec::from_iter((0..=u16::MAX).flat_map(u16::to_le_bytes));
    let (start, mut file) = (Instant::now(), File::create(out)?);
    (0..tokens >> u16::BITS).try_for_each(|_| file.write_all(&block))?;
    file.sync_all()?;
    let seconds = start.elapsed().as_secs_f64();
    fs::remove_file(out)?;
    Ok(Outcome { seconds, tokens, peak_bytes: None })
}

fn gigatoken(file: &Path, corpus: &Path) -> Result<Outcome> {
    let printed = measure(python::PEERS.script("gigatoken_files.py")?.args([file, corpus]))?;
    let (_, peak_bytes) = figures(printed.lines().last().context("no figures")?)?;
    figures(&printed).map(|(seconds, tokens)| Outcome { seconds, tokens, peak_bytes: Some(peak_bytes) })
}

/// What a command prints, and then a line with its seconds and its peak bytes.
fn measure(command: &Command) -> Result<String> {
    let mut script = python::TOOLS.script("train.py")?;
    script.env("RAYON_NUM_THREADS", THREADS.to_string());
    process::output(script.arg("measure").arg(command.get_program()).args(command.get_args()))
}
