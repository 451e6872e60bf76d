//! Byte-level BPE against gigabpe. Both split each line by GPT-2's pattern, and must learn the same merges.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use tok::spec::Model;

use super::runs::{Bench, Cost, measure, ten_times};
use crate::corpora::Corpus;
use crate::python::Environment;

const GIGABPE: Environment = Environment { name: "gigabpe", packages: &["gigabpe==0.1.0"] };
const VOCAB_SIZE: usize = 32_000;
/// The bytes of English that are taken ten times.
const TENTH: usize = 30_000_000;
const RUNS: usize = 5;

pub(super) fn race(bench: &Bench, english: &Corpus, multi: &Corpus) -> Result<()> {
    println!("\nbyte-bpe, {VOCAB_SIZE}, on {} threads\n", bench.threads);
    println!("| corpus | gigabpe's time | our time | speed-up | its memory | our memory |");
    println!("|---|--:|--:|--:|--:|--:|");
    let english = trimmed_lines(&english.text, TENTH);
    row(bench, "english, ten copies", &ten_times(&english, 0))?;
    row(bench, "english, ten ciphers", &ten_times(&english, 1))?;
    row(bench, "multi", trimmed_lines(&multi.text, usize::MAX).as_bytes())
}

/// The first lines, up to about `bytes`, without the whitespace at their ends.
///
/// gigabpe keeps each line's line feed, and we don't. With no whitespace before it, that is a word of one byte, which
/// has no pair to count.
fn trimmed_lines(text: &str, bytes: usize) -> String {
    let mut kept = String::new();
    for line in text.lines().flat_map(|line| line.split('\r')) {
        if kept.len() >= bytes {
            break;
        }
        kept.push_str(line.trim_end());
        kept.push('\n');
    }
    kept
}

fn row(bench: &Bench, name: &str, text: &[u8]) -> Result<()> {
    fs::write(bench.path("corpus.txt"), text)?;
    let mut its_command = GIGABPE.script("train.py")?;
    its_command.arg("train_gigabpe").arg(bench.path("corpus.txt"));
    its_command.args([&VOCAB_SIZE.to_string(), &bench.threads]).arg(bench.path("theirs.txt"));
    let mut our_command = bench.ours("byte-bpe", VOCAB_SIZE, "ours.json");
    our_command.args(["--pattern", "gpt2", "--ties", "lowest-ids", "--no-default-special-tokens"]);

    let quicker = |a: Cost, b: Cost| if a.seconds <= b.seconds { a } else { b };
    let mut theirs = measure(&its_command)?;
    let mut ours = measure(&our_command)?;
    check_merges(&bench.path("ours.json"), &bench.path("theirs.txt"))?;
    for _ in 1..RUNS {
        theirs = quicker(theirs, measure(&its_command)?);
        ours = quicker(ours, measure(&our_command)?);
    }
    println!(
        "| {name}, {:.0} MB | {:.2} s | {:.2} s | {:.1}× | {:.0} MB | {:.0} MB |",
        text.len() as f64 / 1e6,
        theirs.seconds,
        ours.seconds,
        theirs.seconds / ours.seconds,
        theirs.megabytes,
        ours.megabytes,
    );
    Ok(())
}

/// gigabpe gives no token to a byte that the corpus lacks, so it goes on for a few merges after our last.
fn check_merges(ours: &Path, theirs: &Path) -> Result<()> {
    let tokenizer = tok::load(ours)?;
    let Model::Bpe { merges, .. } = &tokenizer.spec().model else { bail!("our model is not BPE") };
    let token = |id| tokenizer.id_to_token(id).unwrap_or_default();
    let theirs = fs::read_to_string(theirs)?;
    let mut theirs = theirs.lines();
    for (number, merge) in merges.iter().enumerate() {
        let ours = format!("{} {}", token(merge.left), token(merge.right));
        let theirs = theirs.next().unwrap_or_default();
        ensure!(ours == theirs, "merge {number} is {ours:?} here and {theirs:?} in gigabpe");
    }
    Ok(())
}
