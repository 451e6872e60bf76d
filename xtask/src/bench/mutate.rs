//! The `mutate` benchmark: a file of ParlAI text read, mutated and written, on one thread, by us and by ParlAI.
//! Both discard their output, so that the disk has no say.
//!
//! `cargo xtask bench mutate [EXAMPLES]`

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use tok_mutators::{Episode, Error, Format, Reader, Registry, Seed, Writer};

use crate::dialogues;

const BUFFER: usize = 64 << 10;

pub fn run(args: &[String]) -> Result<()> {
    let count: usize =
        args.first().map_or(Ok(1_000_000), |count| count.parse()).context("the number of examples")?;
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("input");

    println!(
        "| program | mutators | examples | seconds | examples a second | peak memory |\n|---|---|--:|--:|--:|--:|"
    );
    let row = |program: &str, list: &str, examples: usize, seconds: f64, memory: &str| {
        println!(
            "| {program} | `{list}` | {examples} | {seconds:.2} | {:.0} | {memory} |",
            examples as f64 / seconds
        );
    };
    let mut ours = f64::INFINITY;
    for count in [count / 10, count] {
        let mut left = count;
        let episodes = dialogues::generate(dialogues::WORDS).map_while(|mut episode| {
            episode.truncate(left);
            left -= episode.len();
            (!episode.is_empty()).then_some(Ok(episode))
        });
        write(episodes, File::create(&input)?)?;
        ours = (0..3).try_fold(f64::INFINITY, |best, _| time(&input).map(|seconds| best.min(seconds)))?;
        row("tok-mutators", "shuffle_turns,flatten", count, ours, &peak_memory());
    }
    // ParlAI has no shuffle of whole turns, and this is its nearest.
    let list = "episode_shuffle,flatten";
    let theirs = dialogues::run_parlai(&input, Path::new("-"), &[list])?[0];
    row("ParlAI 1.7.2", list, count, theirs, "");
    println!("\n{:.1} times as fast as ParlAI.", theirs / ours);
    Ok(())
}

fn time(input: &Path) -> Result<f64> {
    let (pipeline, start) = (Registry::new().parse("shuffle_turns,flatten")?, Instant::now());
    let reader = Reader::new("input", BufReader::with_capacity(BUFFER, File::open(input)?));
    write(pipeline.apply(reader, Seed::new(0)), File::create("/dev/null")?)?;
    Ok(start.elapsed().as_secs_f64())
}

fn write(episodes: impl Iterator<Item = Result<Episode, Error>>, mut file: File) -> Result<()> {
    let (mut writer, mut bytes) = (Writer::new(Format::Parlai), Vec::new());
    for episode in episodes {
        writer.write(&episode?, &mut bytes);
        if bytes.len() >= BUFFER {
            file.write_all(&bytes)?;
            bytes.clear();
        }
    }
    Ok(file.write_all(&bytes)?)
}

/// The most that this process has held so far, where the system tells.
fn peak_memory() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim().to_owned()
}
