//! transformers and tiktoken on tok, beside their own backends and fastokens' patch. Each is cold, on one thread.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::python::figures;
use crate::python::Environment;
use crate::{catalog, corpora, package, process};

const PEERS: Environment = Environment {
    name: "drop-ins",
    packages: &["transformers==5.27.1", "tokenizers==0.23.3", "tiktoken==0.14.0", "fastokens==0.3.5"],
};
const ROUNDS: usize = 2;
const DEEPSEEK: &str = "deepseek-v4";
/// Each with whether fastokens loads it.
const MODELS: [(&str, bool); 7] = [
    (DEEPSEEK, true),
    ("openai-community/gpt2", true),
    ("google-bert/bert-base-uncased", false),
    ("google-t5/t5-small", false),
    ("FacebookAI/xlm-roberta-base", false),
    ("cl100k_base", false),
    ("o200k_base", false),
];

pub fn run(_: &[String]) -> Result<()> {
    let (site, corpora) = (package::build("release")?, corpora::benchmark()?);
    let english = corpora.iter().find(|corpus| corpus.name == "english").context("a corpus is missing")?;
    let (file, folder) = (site.path().join("texts"), site.path().join(DEEPSEEK));
    fs::create_dir(&folder)?;
    fs::copy(catalog::fetch(DEEPSEEK)?, folder.join("tokenizer.json"))?;
    println!("| model | work | tok | stock | fastokens | to stock | target | to fastokens |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for (model, has_fastokens) in MODELS {
        let works: &[(&str, f64)] = match model.ends_with("_base") {
            true => &[("documents", 5.0), ("lines", 1.0)],
            false if model == DEEPSEEK => &[("documents", 15.0), ("offsets", 3.0), ("lines", 1.0)],
            false => &[("documents", 15.0), ("offsets", 3.0)],
        };
        for &(work, target) in works {
            // The seconds for a megabyte, or for a line.
            let (mut costs, mut ours) = ([f64::NAN; 3], None);
            let contestants = 2 + usize::from(has_fastokens && work != "offsets");
            for (round, at) in (0..ROUNDS).flat_map(|round| (0..contestants).map(move |at| (round, at))) {
                let who = ["tok", "stock", "fastokens"][at];
                if who == "stock" && round > 0 && !model.ends_with("_base") {
                    continue;
                }
                let mut texts = english.documents(if who == "stock" { 1_000_000 } else { 16_000_000 });
                let mut units = texts.iter().map(|text| text.len()).sum::<usize>() as f64 / 1e6;
                if work == "lines" {
                    let lines = texts.iter().flat_map(|text| text.lines());
                    texts = lines.filter(|line| (20..100).contains(&line.len())).take(10_000).collect();
                    units = texts.len() as f64;
                }
                fs::write(&file, texts.iter().map(|text| text.as_bytes()).collect::<Vec<_>>().join(&0xFF))?;
                let mut script = PEERS.script("drop_ins/speed.py")?;
                script.current_dir(site.path()).env("PYTHONPATH", site.path());
                script.env("RAYON_NUM_THREADS", "1").env("TOKENIZERS_PARALLELISM", "false");
                let printed = process::output(script.args([who, model, work]).arg(&file))?;
                let (seconds, ids) = figures(printed.lines().last().unwrap_or_default())?;
                ensure!(*ours.get_or_insert(ids) == ids, "{who} gives other ids with {model}");
                costs[at] = costs[at].min(seconds / units);
            }
            let cell = |cost: f64| match work {
                _ if cost.is_nan() => String::new(),
                "lines" => format!("{:.1} µs", cost * 1e6),
                _ => format!("{:.1} MB/s", 1.0 / cost),
            };
            let (cells, ratio) = (costs.map(cell).join(" | "), costs[1] / costs[0]);
            let missed = if ratio < target { " **missed**" } else { "" };
            let peer = if costs[2].is_nan() { String::new() } else { format!("{:.2}", costs[2] / costs[0]) };
            let name = model.rsplit('/').next().unwrap_or(model);
            println!("| {name} | {work} | {cells} | {ratio:.1} | {target}{missed} | {peer} |");
        }
    }
    Ok(())
}
