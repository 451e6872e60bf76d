//! Batches from Python: our wheel beside gigatoken's and tokenizers 1.0's, each cold, in a fresh process.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::python::PEERS;
use crate::{catalog, corpora, package, process};

const BYTES: usize = 16_000_000;
const ROUNDS: usize = 5;

/// The tokenizer, the corpus, whether each line is a text, and the ratio to aim for.
const ROWS: [(&str, &str, bool, f64); 6] = [
    ("gpt2", "english", false, 1.0),
    ("gpt2", "code", false, 1.0),
    ("gpt2", "multi", false, 1.0),
    ("gpt2", "english", true, 1.0),
    ("bert", "english", false, 3.0),
    ("t5", "english", false, 3.0),
];

pub fn run(_: &[String]) -> Result<()> {
    let (site, corpora) = (package::build("release")?, corpora::benchmark()?);
    let documents = site.path().join("documents");
    println!(
        "| one batch, on 2 threads | tok | gigatoken | tokenizers 1.0 | ratio to the best | target | with offsets, of tok |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (model, name, by_line, target) in ROWS {
        let corpus = corpora.iter().find(|corpus| corpus.name == name).context("a corpus is missing")?;
        let mut texts = corpus.documents(if by_line { BYTES / 2 } else { BYTES });
        if by_line {
            texts = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty()).collect();
        }
        fs::write(&documents, texts.iter().map(|text| text.as_bytes()).collect::<Vec<_>>().join(&0xFF))?;
        let megabytes = texts.iter().map(|text| text.len()).sum::<usize>() as f64 / 1e6;
        let file = catalog::fetch(&format!("{model}/tokenizer.json"))?;

        let mut speeds = [("tok", 0f64), ("gigatoken", 0.0), ("tokenizers", 0.0), ("offsets", 0.0)];
        let mut ours = None;
        for _ in 0..ROUNDS {
            // gigatoken has only BPE.
            for (who, best) in speeds.iter_mut().filter(|(who, _)| *who != "gigatoken" || model == "gpt2") {
                let mut script = PEERS.script("wheel_speed.py")?;
                script.env("PYTHONPATH", site.path()).env("RAYON_NUM_THREADS", "2");
                let (seconds, ids) =
                    figures(&process::output(script.args(["batch", who]).args([&file, &documents]))?)?;
                ensure!(*ours.get_or_insert(ids) == ids, "{who} gives other ids with {model} on {name}");
                *best = best.max(megabytes / seconds);
            }
        }
        let ratio = speeds[0].1 / speeds[1].1.max(speeds[2].1);
        let cells =
            speeds.map(|(_, speed)| if speed > 0.0 { format!("{speed:.0} MB/s") } else { String::new() });
        let (lines, missed) =
            (if by_line { " lines" } else { "" }, if ratio < target { " **missed**" } else { "" });
        let (cells, offsets) = (cells[..3].join(" | "), speeds[3].1 / speeds[0].1);
        let slow = if offsets < 0.5 { " **missed**" } else { "" };
        println!("| {model}, {name}{lines} | {cells} | {ratio:.2} | {target}{missed} | {offsets:.2}{slow} |");
    }
    Ok(())
}

/// The seconds and the whole number on a script's first line.
pub fn figures(printed: &str) -> Result<(f64, u64)> {
    let (seconds, number) =
        printed.lines().next().and_then(|line| line.split_once(' ')).context("no figures")?;
    Ok((seconds.parse()?, number.parse()?))
}
