//! The npm package beside its peers. Each figure is a cold pass on one thread.

use std::fs;

use anyhow::{Context, Result};

use super::printed::figures;
use crate::dist::{self, Dist};
use crate::{corpora, node, process};

const PEERS: [&str; 3] = ["tiktoken@1.0.22", "gpt-tokenizer@4.1.2", "@huggingface/tokenizers@0.2.0"];

pub fn run(_: &[String]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let project = node::project(
        &dist::npm::package(&Dist { folder: folder.path().to_owned(), is_release: true })?,
        &PEERS,
    )?;
    tok::save(&tok::load("o200k_base")?, project.path().join("tokenizer.json"))?;
    let peers = PEERS.map(|peer| peer.rsplit_once('@').map_or(peer, |(name, _)| name));
    println!(
        "| o200k, 2 MB | tok | {} | ratio to the best | target |\n|---|--:|--:|--:|--:|--:|--:|",
        peers.join(" | ")
    );
    for corpus in corpora::benchmark()? {
        let texts = corpus.documents(2_000_000);
        fs::write(project.path().join("texts"), texts.join("\0"))?;
        let (mut speeds, mut ours) = ([0f64; 4], None);
        for round in 0..3 {
            for (at, who) in ["tok"].into_iter().chain(peers).enumerate() {
                // A peer that is under half as fast as the best is not run again.
                if round > 0 && at > 0 && speeds[1..].iter().any(|&other| other > 2.0 * speeds[at]) {
                    continue;
                }
                let mut script = node::node(project.path());
                let printed = process::output(script.args([
                    "speed.mjs",
                    who,
                    "o200k_base",
                    "tokenizer.json",
                    "texts",
                ]))?;
                let (seconds, count) = figures(&printed).context(who)?;
                if *ours.get_or_insert(count) != count && round == 0 {
                    eprintln!("{who} gives {count} ids on {}, and tok {ours:?}", corpus.name);
                }
                speeds[at] = speeds[at].max(texts.concat().len() as f64 / 1e6 / seconds);
            }
        }
        let ratio = speeds[0] / speeds[1..].iter().copied().fold(0.0, f64::max);
        let (cells, missed) = (
            speeds.map(|it| format!("{it:.1} MB/s")).join(" | "),
            if ratio < 2.0 { " **missed**" } else { "" },
        );
        println!("| {} | {cells} | {ratio:.1} | 2{missed} |", corpus.name);
    }
    Ok(())
}
