//! `tok compare`: how well each of some tokenizers serves each file.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use tok::vocab::Usage;

use super::vocab::each_batch;
use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, json_line};
use crate::terminal;
use crate::tokenizer::LoadArgs;

const BAR_WIDTH: f64 = 20.0;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a file, a model folder or a hub id. Repeat it for more
    #[arg(short, long, value_name = "NAME", required = true)]
    tokenizer: Vec<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Row<'a> {
    file: &'a str,
    tokenizer: String,
    bytes: u64,
    words: u64,
    tokens: u64,
    vocab_size: usize,
    bytes_per_token: f64,
    tokens_per_word: f64,
    unknown_share: f64,
    fallback_share: f64,
    used_share: f64,
}

pub fn run(args: Args) -> Result<()> {
    let tokenizers: Vec<_> =
        args.tokenizer.iter().map(|it| Ok(args.load.open(it)?.tokenizer)).collect::<Result<_>>()?;
    let (mut output, files, mut rows) = (args.output.open()?, args.input.names()?, Vec::new());
    let fresh = || Vec::from_iter(tokenizers.iter().map(Usage::new));
    let (mut usages, mut done) = (fresh(), 0);
    let mut finish_before = |next: usize, usages: &mut Vec<Usage>| {
        for file in &files[std::mem::replace(&mut done, next)..next] {
            for (usage, (name, tokenizer)) in usages.iter().zip(args.tokenizer.iter().zip(&tokenizers)) {
                rows.push(Row::new(file, name.display().to_string(), usage, tokenizer.vocab_size()));
            }
            *usages = fresh();
        }
    };
    each_batch(&args.input, |file, texts| {
        finish_before(file, &mut usages);
        usages.iter_mut().try_for_each(|usage| usage.add(texts))
    })?;
    finish_before(files.len(), &mut usages);

    let mut out = Vec::new();
    match args.output.output {
        Format::Jsonl => rows.iter().try_for_each(|row| json_line(&mut out, row))?,
        Format::Text => out = table(&rows, tokenizers.len())?.into(),
    }
    output.print(&out)?;
    output.finish()
}

impl<'a> Row<'a> {
    fn new(file: &'a str, tokenizer: String, usage: &Usage, vocab_size: usize) -> Self {
        let (it, ratio) = (usage.totals(), |a: u64, b: u64| if b == 0 { 0.0 } else { a as f64 / b as f64 });
        Self {
            file,
            tokenizer,
            bytes: it.bytes,
            words: it.words,
            tokens: it.tokens,
            vocab_size,
            bytes_per_token: ratio(it.bytes, it.tokens),
            tokens_per_word: ratio(it.tokens, it.words),
            unknown_share: ratio(it.unknown, it.tokens),
            fallback_share: ratio(it.fallback, it.tokens),
            used_share: ratio(it.used as u64, vocab_size as u64),
        }
    }
}

fn table(rows: &[Row<'_>], per_file: usize) -> Result<String> {
    let (mut out, best) = (String::new(), rows.iter().map(|row| row.bytes_per_token).fold(1.0, f64::max));
    for rows in rows.chunks(per_file) {
        let gap = if out.is_empty() { "" } else { "\n" };
        writeln!(
            out,
            "{gap}{}: {} bytes, {} words",
            terminal::escape(rows[0].file),
            rows[0].bytes,
            rows[0].words
        )?;
        writeln!(out, "{:<27}  tokens/word  unknown  fallback  vocabulary used  tokenizer", "bytes/token")?;
        for row in rows {
            let bar = "█".repeat((row.bytes_per_token / best * BAR_WIDTH).round() as usize);
            let [unknown, fallback, used] =
                [row.unknown_share, row.fallback_share, row.used_share].map(|it| 100.0 * it);
            write!(out, "{:>6.2} {bar:<20}  {:>11.2}", row.bytes_per_token, row.tokens_per_word)?;
            writeln!(
                out,
                "  {unknown:>6.2}%  {fallback:>7.2}%  {used:>14.1}%  {}",
                terminal::escape(&row.tokenizer)
            )?;
        }
    }
    Ok(out)
}
