//! Batches from Python: our wheel beside gigatoken's and tokenizers 1.0's, each cold, in a fresh process.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::python::{Environment, PEERS};
use crate::{cache, catalog, corpora, process};

const MATURIN: Environment = Environment { name: "maturin", packages: &["maturin==1.16.0"] };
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
    let (folder, corpora) = (tempfile::tempdir()?, corpora::benchmark()?);
    let (site, documents) = (folder.path().join("site"), folder.path().join("documents"));
    install(folder.path(), &site)?;
    println!("| one batch, on 2 threads | tok | gigatoken | tokenizers 1.0 | ratio to the best | target |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (model, name, by_line, target) in ROWS {
        let corpus = corpora.iter().find(|corpus| corpus.name == name).context("a corpus is missing")?;
        let mut texts = corpus.documents(if by_line { BYTES / 2 } else { BYTES });
        if by_line {
            texts = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty()).collect();
        }
        fs::write(&documents, texts.iter().map(|text| text.as_bytes()).collect::<Vec<_>>().join(&0xFF))?;
        let megabytes = texts.iter().map(|text| text.len()).sum::<usize>() as f64 / 1e6;
        let file = catalog::fetch(&format!("{model}/tokenizer.json"))?;

        let mut speeds = [("tok", 0f64), ("gigatoken", 0.0), ("tokenizers", 0.0)];
        let mut ours = None;
        for _ in 0..ROUNDS {
            // gigatoken has only BPE.
            for (who, best) in speeds.iter_mut().filter(|(who, _)| *who != "gigatoken" || model == "gpt2") {
                let mut script = PEERS.script("wheel_speed.py")?;
                script.env("PYTHONPATH", &site).env("RAYON_NUM_THREADS", "2");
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
        println!("| {model}, {name}{lines} | {} | {ratio:.2} | {target}{missed} |", cells.join(" | "));
    }
    Ok(())
}

/// The seconds and the whole number on a script's first line.
pub fn figures(printed: &str) -> Result<(f64, u64)> {
    let (seconds, number) =
        printed.lines().next().and_then(|line| line.split_once(' ')).context("no figures")?;
    Ok((seconds.parse()?, number.parse()?))
}

/// Builds the wheel in release mode, and unpacks it in `site`.
fn install(folder: &Path, site: &Path) -> Result<()> {
    let (mut maturin, wheels) = (MATURIN.python()?, folder.join("wheels"));
    // As in `process::cargo`, so that nothing is rebuilt for no reason.
    process::cargo(folder).get_envs().for_each(|(name, _)| _ = maturin.env_remove(name));
    maturin.current_dir(cache::workspace().join("crates/tok-python"));
    process::output(maturin.args(["-m", "maturin", "build", "--release", "--out"]).arg(&wheels))?;
    let wheel = fs::read_dir(wheels)?.next().context("no wheel was built")??.path();
    process::output(PEERS.python()?.args(["-m", "zipfile", "--extract"]).arg(wheel).arg(site))?;
    Ok(())
}
