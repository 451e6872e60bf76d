//! `cargo xtask bench batch`: 100,000 lines to BERT's padded tensors, beside tokenizers, on all cores.

use std::hint::black_box;
use std::io::Write;
use std::time::Instant;

use anyhow::Result;
use tok::batch_encoder::{Batch, BatchEncoder, BatchOptions};

use crate::{catalog, corpora, process, python};

const ROUNDS: usize = 3;

pub fn run(_: &[String]) -> Result<()> {
    let (corpora, path) = (corpora::benchmark()?, catalog::fetch("bert/tokenizer.json")?);
    let lines: Vec<&str> = corpora[0].text.lines().take(100_000).collect();
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&serde_json::to_vec(&lines)?)?;
    let cold = || {
        Ok::<_, anyhow::Error>(BatchEncoder::new(&tok::load(&path)?, BatchOptions::new().max_length(512))?)
    };

    let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        let (encoder, start, mut batch) = (cold()?, Instant::now(), Batch::<i64>::default());
        let rows = encoder.encode_all(&lines)?;
        for first in (0..rows.len()).step_by(32) {
            encoder.pad_into(&rows, first, 32.min(rows.len() - first), None, &mut batch)?;
            black_box(&batch);
        }
        ours = ours.min(start.elapsed().as_secs_f64());
        let seconds = process::output(
            python::REFERENCES.script("batching.py")?.arg("time").arg(&path).arg(file.path()),
        )?;
        theirs = theirs.min(seconds.trim().parse()?);
    }
    println!("| work | tok | tokenizers 0.23.3 | ratio |\n|---|--:|--:|--:|");
    println!(
        "| {} lines to tensors, windows of 32 | {ours:.3} s | {theirs:.2} s | {:.0} |\n",
        lines.len(),
        theirs / ours
    );

    let encoder = cold()?;
    let (rows, planner) = (encoder.encode_all(&lines)?, encoder.planner());
    println!("| layout | padding |\n|---|--:|");
    for (name, planner) in [
        ("one rectangle", planner),
        ("windows of 32", planner.batch_size(32)),
        ("grouped windows of 32", planner.batch_size(32).group_by_length(true)),
        ("grouped windows of 8,192 cells", planner.max_tokens(8192).group_by_length(true)),
    ] {
        println!("| {name} | {:.2}% |", 100.0 * planner.plan(&rows)?.padding_share());
    }
    let (mut tokens, mut cells) = (0, 0);
    for window in planner.batch_size(32).group_by_length(true).stream(rows.iter(), 4096)? {
        let lengths: Vec<usize> = window?.iter().map(|(_, row)| row.len()).collect();
        tokens += lengths.iter().sum::<usize>();
        cells += lengths.len() * lengths.iter().max().unwrap_or(&0);
    }
    let padding = 100.0 - 100.0 * tokens as f64 / cells as f64;
    println!("| windows of 32, grouped in a stream with a look-ahead of 4,096 | {padding:.2}% |");
    Ok(())
}
