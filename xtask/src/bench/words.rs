//! The `words` benchmark: our word tokenizers beside NLTK's and spaCy's, one line of text a call, on one thread.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tok::pretokenize::words::WordTokenizer;

use crate::{corpora, golden, process};

/// How much of each corpus is used. The first half of its lines warms the reference up, and the second is timed.
const BYTES: usize = 800_000;

pub fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "this benchmark takes no arguments");
    let (corpora, file) = (corpora::benchmark()?, tempfile::NamedTempFile::new()?);
    println!("| rules | corpus | tok, MB/s | reference, MB/s | ratio |\n|---|---|--:|--:|--:|");
    for rules in ["treebank", "nltk", "tweet", "spacy", "punkt-english", "word_tokenize-english"] {
        let tokenizer = &golden::words::tokenizer(rules)?;
        for corpus in &corpora {
            let lines = corpus.documents(BYTES).into_iter().flat_map(str::lines);
            let lines: Vec<&str> = lines.filter(|line| !line.trim().is_empty()).collect();
            // Sentences run across lines.
            let lines = if rules.ends_with("english") { corpus.documents(BYTES) } else { lines };
            fs::write(&file, serde_json::to_vec(&lines)?)?;
            let lines = &lines[lines.len() / 2..];
            let answer =
                process::output(golden::words::reference()?.args(["seconds", rules]).arg(file.path()))?;
            let (theirs, their_count) = answer.trim().split_once(' ').context("no answer from words.py")?;
            let (theirs, (ours, count)): (f64, _) = (theirs.parse()?, time(tokenizer, lines)?);
            ensure!(count.to_string() == their_count, "{rules} gives {count} tokens, not {their_count}");
            let megabytes = lines.iter().map(|line| line.len()).sum::<usize>() as f64 / 1e6;
            let (speed, reference) = (megabytes / ours, megabytes / theirs);
            println!("| {rules} | {} | {speed:.0} | {reference:.2} | {:.0}× |", corpus.name, theirs / ours);
        }
    }
    Ok(())
}

/// The median seconds of nine passes, and the number of tokens.
fn time(tokenizer: &WordTokenizer, lines: &[&str]) -> Result<(f64, usize)> {
    let (mut seconds, mut words, mut count) = ([0.0; 9], Vec::new(), 0);
    for pass in &mut seconds {
        let start = Instant::now();
        count = 0;
        for line in lines {
            words.clear();
            tokenizer.tokenize_into(line, &mut words)?;
            count += std::hint::black_box(&words).len();
        }
        *pass = start.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    Ok((seconds[4], count))
}
