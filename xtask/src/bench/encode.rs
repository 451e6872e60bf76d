//! `cargo xtask bench [--only WORD]... [--rounds N] [--threads N] [FILE]...`: encoding, decoding and loading, beside the peers.
//!
//! It runs on the three corpora, or on the given text files. `--only` keeps the rows whose name has that word.

mod families;
mod race;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use tok::pretokenize::{Behavior, Dialect, Splitter};

use self::families::{BERT, GPT2, LLAMA3, O200K, T5, XLM_R};
use self::race::{Arena, Heat, Measure, Outcome, WARM};
use crate::converted;
use crate::corpora::{self, Corpus};

const CORPUS_BYTES: usize = 16_000_000;

struct Bench {
    arena: Arena,
    only: Vec<String>,
    /// For the rows that use more than one.
    threads: usize,
    corpora: Vec<Corpus>,
    /// The ids-only results, by row name.
    headline: Vec<(String, Outcome)>,
}

pub fn run(args: &[String]) -> Result<()> {
    let (mut only, mut corpora, mut args) = (Vec::new(), Vec::new(), args.iter());
    let (mut rounds, mut threads) = (5, 2);
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--only" => only.push(args.next().context("--only needs a word")?.clone()),
            "--rounds" => rounds = args.next().context("--rounds needs a number")?.parse()?,
            "--threads" => threads = args.next().context("--threads needs a number")?.parse()?,
            file => corpora.push(Corpus::read(Path::new(file))?),
        }
    }
    if corpora.is_empty() {
        corpora = corpora::benchmark()?;
    }
    let mut bench = Bench { arena: Arena::new(rounds)?, only, threads, corpora, headline: Vec::new() };
    println!("| work | tok | best peer | ratio | target | other peers |\n|---|--:|---|--:|--:|---|");
    bench.ids()?;
    bench.stored()?;
    bench.long_run()?;
    bench.patterns()?;
    bench.offsets()?;
    bench.requests()?;
    bench.decoding()?;
    bench.loading()?;
    bench.unbroken()?;
    bench.threads()?;
    Ok(())
}

impl Bench {
    fn wants(&self, row: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|word| row.contains(word))
    }

    fn ids(&mut self) -> Result<()> {
        for family in families::all() {
            for (at, corpus) in self.corpora.iter().enumerate() {
                let row = format!("ids, {}, {}", family.name, corpus.name);
                if self.wants(&row) {
                    let heat = family.heat("ids", &corpus.documents(CORPUS_BYTES), family.peers)?;
                    let outcome = self.arena.race(&heat, Measure::Speed)?;
                    outcome.print(&row, Measure::Speed, family.targets[at % 3]);
                    self.headline.push((format!("{}, {}", family.name, corpus.name), outcome));
                }
            }
        }
        for (name, outcome) in self.headline.iter().filter(|(name, _)| name.ends_with(&self.corpora[0].name))
        {
            outcome.print(&format!("memory, {name}"), Measure::Memory, 1.0);
        }
        Ok(())
    }

    /// The forms that load at once, beside the tokenizer.json of the same vocabulary.
    fn stored(&self) -> Result<()> {
        for corpus in &self.corpora {
            for form in [".tok", "built in"] {
                let row = format!("stored, o200k, {form}, {}", corpus.name);
                if self.wants(&row) {
                    let mut heat = Heat::new("ids", &corpus.documents(CORPUS_BYTES))?;
                    heat.enter("tok", &if form == ".tok" { O200K.as_tok()? } else { "o200k_base".into() });
                    heat.enter("tok, from JSON", &O200K.file()?);
                    self.arena.race(&heat, Measure::Speed)?.print(&row, Measure::Speed, 0.9);
                }
            }
        }
        Ok(())
    }

    /// Enough text to fill the caches, beside the peers that are quickest on 16 MB.
    fn long_run(&self) -> Result<()> {
        for family in [GPT2, O200K] {
            let row = format!("1 GB, {}", family.name);
            if self.wants(&row) {
                let peers = ["fastokens", "snaptokens", "tokenizers 0.23"];
                let heat = family.heat("ids", &corpora::mixed()?.documents(usize::MAX), &peers)?;
                let outcome = self.arena.race(&heat, Measure::Speed)?;
                outcome.print(&row, Measure::Speed, family.targets[0]);
                outcome.print(&format!("memory, {row}"), Measure::Memory, 1.0);
            }
        }
        Ok(())
    }

    /// Real models' patterns on o200k's vocabulary, beside o200k's own pattern, and the time that each takes to compile.
    fn patterns(&self) -> Result<()> {
        for (name, patterns) in converted::split_patterns()? {
            for corpus in
                self.corpora.iter().filter(|corpus| self.wants(&format!("pattern, {name}, {}", corpus.name)))
            {
                let (documents, file) = (corpus.documents(CORPUS_BYTES), families::o200k_with(&patterns)?);
                let mut heat = Heat::new("ids", &documents)?;
                heat.enter("tok", &file);
                heat.enter("tokenizers 0.23", &file);
                heat.enter("tok, o200k's pattern", &O200K.file()?);
                let outcome = self.arena.race(&heat, Measure::Speed)?;
                outcome.print(&format!("pattern, {name}, {}", corpus.name), Measure::Speed, 0.6);
            }
            if self.wants(&format!("compile, {name}")) {
                let (time, matcher) = compile(&patterns)?;
                let verdict = if time <= 50.0 { "" } else { " **missed**" };
                println!("| compile, {name} | {time:.1} ms | | | at most 50 ms{verdict} | {matcher} |");
            }
        }
        Ok(())
    }

    /// Beside the peers that have offsets, and beside our own ids alone.
    fn offsets(&self) -> Result<()> {
        let documents = self.corpora[0].documents(CORPUS_BYTES);
        for family in [GPT2, O200K, BERT, T5, XLM_R]
            .iter()
            .filter(|family| self.wants(&format!("offsets, {}", family.name)))
        {
            let mut heat = family.heat("offsets", &documents, &["tokie", "tokenizers 0.23"])?;
            heat.enter_as("tok, ids alone", "ids", 1, &family.file()?);
            self.arena.race(&heat, Measure::Speed)?.print(
                &format!("offsets, {}", family.name),
                Measure::Speed,
                0.5,
            );
        }
        Ok(())
    }

    /// What a server is asked: short lines, and long prompts once it has run for a while.
    fn requests(&self) -> Result<()> {
        let (documents, prompts) =
            (self.corpora[0].documents(CORPUS_BYTES), self.corpora[0].stretches(200_000, CORPUS_BYTES));
        let lines: Vec<&str> = documents.iter().flat_map(|document| short_lines(document)).collect();
        for family in [GPT2, O200K, LLAMA3, BERT, T5] {
            for (name, task, texts, measure, target) in [
                ("64-byte lines", "lines", &lines, Measure::Call, 1.5),
                ("200 KB prompt", WARM, &prompts, Measure::Time, family.targets[0]),
            ] {
                let row = format!("{name}, {}", family.name);
                if self.wants(&row) {
                    self.arena
                        .race(&family.heat(task, texts, family.peers)?, measure)?
                        .print(&row, measure, target);
                }
            }
        }
        Ok(())
    }

    fn decoding(&self) -> Result<()> {
        let documents = self.corpora[0].documents(CORPUS_BYTES);
        for family in [GPT2, BERT, T5] {
            let row = format!("decode, {}", family.name);
            if self.wants(&row) {
                let heat = family.heat("decode", &documents, &[family.peers, &["kitoken"]].concat())?;
                self.arena.race(&heat, Measure::Speed)?.print(&row, Measure::Speed, 2.0);
            }
        }
        Ok(())
    }

    fn loading(&self) -> Result<()> {
        for family in [GPT2, BERT, O200K, XLM_R]
            .into_iter()
            .filter(|family| self.wants(&format!("load, {}", family.name)))
        {
            let readers =
                family.peers.iter().copied().filter(|peer| !matches!(*peer, "sentencepiece" | "tiktoken"));
            let heat =
                family.heat("ids", &["Hello, world"], &readers.chain(["kitoken"]).collect::<Vec<_>>())?;
            let mut outcome = self.arena.race(&heat, Measure::Load)?;
            outcome.print(&format!("load, {}, JSON", family.name), Measure::Load, 1.0);

            let faster = match family.name {
                "o200k" => vec![(".tok", family.as_tok()?), ("built in", "o200k_base".into())],
                "xlm-r" => vec![(".tok", family.as_tok()?)],
                _ => Vec::new(),
            };
            for (form, file) in faster {
                let mut heat = Heat::new("ids", &["Hello, world"])?;
                heat.enter("tok", &file);
                outcome.ours = self.arena.race(&heat, Measure::Load)?.ours;
                outcome.print(&format!("load, {}, {form}", family.name), Measure::Load, 20.0);
            }
        }
        Ok(())
    }

    /// One word of a megabyte, and of ten.
    fn unbroken(&self) -> Result<()> {
        let digits = (0u64..10_000_000).map(|at| {
            char::from(b'0' + ((at.wrapping_mul(at).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) % 10) as u8)
        });
        for (name, text) in [
            ("`a`", "a".repeat(10_000_000)),
            ("spaces", " ".repeat(10_000_000)),
            ("digits", digits.collect()),
        ] {
            let (row, family) = (format!("unbroken, o200k, 1 MB of {name}"), O200K);
            if self.wants(&row) {
                let heat = family.heat(
                    "ids",
                    &[&text[..1_000_000]],
                    &["fastokens", "gigatoken", "tokenizers 1.0"],
                )?;
                let outcome = self.arena.race(&heat, Measure::Time)?;
                outcome.print(&row, Measure::Time, 1.0);
                let ten = self.arena.race(&family.heat("ids", &[&text], &[])?, Measure::Time)?;
                let (time, growth) = (Measure::Time.show(&ten.ours), ten.ours.seconds / outcome.ours.seconds);
                let verdict = if growth <= 15.0 { "" } else { " **missed**" };
                println!(
                    "| unbroken, o200k, 10 MB of {name} | {time} | | {growth:.1} × 1 MB's | at most 15{verdict} | |"
                );
            }
        }
        Ok(())
    }

    fn threads(&self) -> Result<()> {
        let documents = self.corpora[0].documents(CORPUS_BYTES);
        for family in [GPT2, O200K, BERT] {
            for (shape, documents) in
                [("many documents", &documents[..]), ("one text", &[documents.concat().as_str()])]
            {
                let row = format!("{} threads, {}, {shape}", self.threads, family.name);
                if self.wants(&row) {
                    let mut heat = Heat::new("batch", documents)?;
                    heat.enter_as("tok", "batch", self.threads, &family.file()?);
                    heat.enter_as("tok, 1 thread", "batch", 1, &family.file()?);
                    for peer in family.peers.iter().filter(|peer| {
                        matches!(**peer, "fastokens" | "snaptokens" | "gigatoken" | "nanotoken" | "splintr")
                    }) {
                        heat.enter_as(peer, "batch", self.threads, &family.file()?);
                    }
                    self.arena.race(&heat, Measure::Speed)?.print(
                        &row,
                        Measure::Speed,
                        0.9 * self.threads as f64,
                    );
                }
            }
        }
        Ok(())
    }
}

/// The milliseconds that reading and compiling a sequence of patterns takes at best, and what then runs it.
fn compile(patterns: &[String]) -> Result<(f64, String)> {
    let mut best = (f64::MAX, String::new());
    for _ in 0..5 {
        let start = Instant::now();
        let steps =
            patterns.iter().map(|pattern| Splitter::regex(pattern, Dialect::Oniguruma, Behavior::Isolated));
        let matcher = Splitter::sequence(steps.collect::<Result<Vec<_>, _>>()?).matcher();
        best = (best.0.min(start.elapsed().as_secs_f64() * 1e3), matcher);
    }
    Ok(best)
}

/// `text` in pieces of about 64 bytes, cut at spaces.
fn short_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = 61 + text.bytes().skip(61).position(|byte| byte == b' ')?;
        let line = &text[..end];
        text = &text[end + 1..];
        Some(line)
    })
}
