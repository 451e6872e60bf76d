//! `tok count`: how many tokens there are, by file or by document.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;
use tok_corpus::Block;

use crate::input::{self, InputArgs};
use crate::output::{Format, OutputArgs, json_line};
use crate::terminal;
use crate::tokenizer::{SpecialTokenArgs, TokenizerArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    #[command(flatten)]
    special: SpecialTokenArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Line {
    count: usize,
}

pub fn run(args: Args) -> Result<()> {
    let (tokenizer, options) = (args.tokenizer.load()?, args.special.options());
    let count = move |text: &str| anyhow::Ok(tokenizer.count(text, &options)?);
    let mut output = args.output.open()?;
    if args.output.output == Format::Jsonl {
        return args
            .input
            .print_documents(output, move |text, _, out| json_line(out, &Line { count: count(text)? }));
    }

    let names = args.input.names()?;
    let mut totals = vec![0; names.len()];
    let work = move |block: &Block| {
        let mut total = 0;
        input::each_document(block, |text| count(text).map(|count| total += count as u64))?;
        Ok(total)
    };
    args.input.map_blocks(true, work, |index, total| {
        totals[index] += total;
        Ok(())
    })?;
    let table =
        if args.input.files.is_empty() { format!("{}\n", totals[0]) } else { table(&names, &totals)? };
    output.print(table.as_bytes())?;
    output.finish()
}

/// A row for each file, and a total if there are several.
fn table(names: &[String], counts: &[u64]) -> Result<String> {
    let total: u64 = counts.iter().sum();
    let width = total.to_string().len();
    let mut table = String::new();
    for (name, count) in names.iter().zip(counts) {
        writeln!(table, "{count:>width$} {}", terminal::escape(name))?;
    }
    if names.len() > 1 {
        writeln!(table, "{total} total")?;
    }
    Ok(table)
}
