//! Training, as whole processes: against gigabpe, rustbpe and sentencepiece, and at ten times the input.
//!
//! `cargo xtask bench train [--threads N] [small|english|multi|gigabpe|tenfold|wordpiece|adapt]...` picks the tables.
//! The default is the first two, on two threads. Each line of a corpus is a document, and its last megabyte is the
//! unseen text.

mod gigabpe;
mod runs;

use std::fs;
use std::num::NonZeroU16;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use tok::EncodeOptions;
use tok::formats::LoadOptions;
use tok::pretokenize::patterns;

use self::runs::{Bench, fastest, measure, ten_times};
use crate::corpora::{self, Corpus};
use crate::process;
use crate::python::Environment;

const TRAINERS: Environment =
    Environment { name: "trainers", packages: &["rustbpe==0.1.0", "sentencepiece==0.2.3"] };
const UNSEEN: usize = 1_000_000;

pub fn run(args: &[String]) -> Result<()> {
    let (threads, args) = match args {
        [flag, threads, tables @ ..] if flag == "--threads" => (threads.as_str(), tables),
        tables => ("2", tables),
    };
    threads.parse::<NonZeroU16>().with_context(|| format!("--threads {threads}"))?;
    let default = ["small".to_owned(), "english".to_owned()];
    let corpora = corpora::benchmark()?;
    let named = |name: &str| corpora.iter().find(|corpus| corpus.name == name).context("a corpus is missing");
    let (english, multi) = (named("english")?, named("multi")?);
    let bench =
        Bench { tok: process::build_tok("release")?, folder: tempfile::tempdir()?, threads: threads.into() };
    for table in if args.is_empty() { &default } else { args } {
        match table.as_str() {
            "small" => bench.compare(english, 3_000_000, [6000, 6000])?,
            "english" => bench.compare(english, usize::MAX, [32_000, 8000])?,
            "multi" => bench.compare(multi, usize::MAX, [32_000, 8000])?,
            "gigabpe" => gigabpe::race(&bench, english, multi)?,
            "tenfold" => bench.tenfold(english)?,
            "wordpiece" => bench.criteria(&corpora)?,
            "adapt" => bench.adapt(multi)?,
            _ => bail!(
                "after --threads N, the tables are small, english, multi, gigabpe, tenfold, wordpiece and adapt"
            ),
        }
    }
    Ok(())
}

impl Bench {
    /// Writes up to `bytes` of a corpus to train on, and returns that and the unseen text.
    fn prepare<'a>(&self, corpus: &'a Corpus, bytes: usize) -> Result<(&'a str, &'a str)> {
        let line_start = |at: usize| {
            corpus.text.as_bytes()[..at].iter().rposition(|&it| it == b'\n').map_or(0, |it| it + 1)
        };
        let border = line_start(corpus.text.len().saturating_sub(UNSEEN));
        let seen = &corpus.text[..line_start(bytes.min(border))];
        fs::write(self.path("corpus.txt"), seen)?;
        Ok((seen, &corpus.text[border..]))
    }

    fn compare(&self, corpus: &Corpus, bytes: usize, [bpe, unigram]: [usize; 2]) -> Result<()> {
        let (seen, unseen) = self.prepare(corpus, bytes)?;
        println!("\n{}, {:.0} MB\n", corpus.name, seen.len() as f64 / 1e6);
        println!(
            "| model | reference | its time | our time | speed-up | its memory | our memory | our tokens over its |"
        );
        println!("|---|---|--:|--:|--:|--:|--:|--:|");
        for (model, size, out, reference, its_out) in [
            ("byte-bpe", bpe, "ours.json", "rustbpe", "theirs.tiktoken"),
            ("unigram", unigram, "ours.model", "sentencepiece", "theirs.model"),
        ] {
            let mut script = TRAINERS.script("train.py")?;
            script.arg(format!("train_{reference}")).arg(self.path("corpus.txt"));
            script.args([&size.to_string(), &self.threads]).arg(self.path(its_out));
            let (theirs, ours) = (fastest(&script)?, fastest(&self.ours(model, size, out))?);
            let tokens = tokens(&self.path(out), unseen)? / tokens(&self.path(its_out), unseen)?;
            println!(
                "| {model}, {size} | {reference} | {:.2} s | {:.2} s | {:.1}× | {:.0} MB | {:.0} MB | {:+.2}% |",
                theirs.seconds,
                ours.seconds,
                theirs.seconds / ours.seconds,
                theirs.megabytes,
                ours.megabytes,
                100.0 * (tokens - 1.0),
            );
        }
        Ok(())
    }

    fn adapt(&self, corpus: &Corpus) -> Result<()> {
        self.prepare(corpus, usize::MAX)?;
        println!(
            "\n| tokenizer | training its kind | extending by 4,000 | of training | pruning to 8,000 | of training |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        for (name, model) in [("gpt2", "byte-bpe"), ("bert", "wordpiece"), ("t5", "unigram")] {
            let base = crate::catalog::fetch(&format!("{name}/tokenizer.json"))?;
            let seconds = |args: &[&str]| {
                let mut tok = Command::new(&self.tok);
                tok.args(args).arg(&base).args(["--input", "lines", "--threads", &self.threads, "-o"]);
                fastest(tok.args([self.path("ours.tok"), self.path("corpus.txt")])).map(|cost| cost.seconds)
            };
            let training = fastest(&self.ours(model, 32_000, "ours.tok"))?.seconds;
            let extending = seconds(&["train", "--merges", "4000", "--extend"])?;
            let pruning = seconds(&["vocab", "prune", "--vocab-size", "8000", "-t"])?;
            let cells = [extending, pruning].map(|it| format!("{it:.2} s | {:.2}", it / training));
            println!("| {name} | {training:.2} s | {} |", cells.join(" | "));
        }
        Ok(())
    }

    /// Ten copies have no new words, and ten ciphers of the text have little else. Real text lies between.
    fn tenfold(&self, corpus: &Corpus) -> Result<()> {
        let (seen, _) = self.prepare(corpus, usize::MAX)?;
        println!("\n| input | options | byte-bpe, 32000 | unigram, 8000 |\n|---|---|--:|--:|");
        for (input, step, options) in
            [("ten copies", 0, ""), ("ten ciphers", 1, ""), ("ten ciphers", 1, "--max-memory 16M")]
        {
            fs::write(self.path("corpus.txt"), ten_times(seen, step))?;
            print!("| {}, {input}, {:.0} MB | {options} |", corpus.name, seen.len() as f64 / 1e5);
            for (model, size) in [("byte-bpe", 32_000), ("unigram", 8000)] {
                let cost = measure(self.ours(model, size, "ours.json").args(options.split_whitespace()))?;
                print!(" {:.1} s, {:.0} MB |", cost.seconds, cost.megabytes);
            }
            println!();
        }
        Ok(())
    }

    /// WordPiece's criteria, by tokens on unseen text.
    fn criteria(&self, corpora: &[Corpus]) -> Result<()> {
        println!("\n| corpus | frequency | likelihood | ratio |\n|---|--:|--:|--:|");
        for corpus in corpora {
            let (_, unseen) = self.prepare(corpus, usize::MAX)?;
            print!("| {} |", corpus.name);
            for criterion in ["frequency", "likelihood", "ratio"] {
                process::output(
                    self.ours("wordpiece", 30_000, "ours.json").args(["--criterion", criterion]),
                )?;
                print!(" {} |", tokens(&self.path("ours.json"), unseen)?);
            }
            println!();
        }
        Ok(())
    }
}

fn tokens(path: &Path, text: &str) -> Result<f64> {
    // rustbpe's own pattern splits a line just as this one does.
    let is_ranks = path.extension().is_some_and(|extension| extension == "tiktoken");
    let options = if is_ranks { LoadOptions::new().pattern(patterns::CL100K) } else { LoadOptions::new() };
    let (tokenizer, bare) =
        (tok::formats::load_with(path, &options)?.tokenizer, EncodeOptions::new().add_special_tokens(false));
    Ok(text.lines().map(|line| tokenizer.count(line, &bare)).sum::<Result<usize, _>>()? as f64)
}
