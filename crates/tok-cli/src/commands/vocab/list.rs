//! `tok vocab list`.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, json_line};
use crate::terminal;
use crate::tokenizer::TokenizerArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// Only the tokens whose spelling or text has this in it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
    /// Only the tokens that no text can produce
    #[arg(long)]
    unreachable: bool,
    /// Put the commonest in the corpus first
    #[arg(long)]
    by_count: bool,
    /// Standard input is read only as `-`
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Line {
    id: u32,
    token: String,
    text: String,
    special: bool,
    unreachable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let (tokenizer, mut output) = (args.tokenizer.load()?, args.output.open()?);
    let has_corpus = !args.input.files.is_empty() || args.input.text.is_some() || args.by_count;
    let usage = has_corpus.then(|| super::count::count(&tokenizer, &args.input)).transpose()?;
    let unreachable = tokenizer.unreachable_ids()?;
    let line = |id: u32| {
        Some(Line {
            id,
            token: tokenizer.id_to_token(id)?,
            text: String::from_utf8_lossy(tokenizer.token_bytes(id).unwrap_or_default()).into_owned(),
            special: tokenizer.is_special(id),
            unreachable: unreachable.binary_search(&id).is_ok(),
            count: usage.as_ref().map(|usage| usage.counts()[id as usize]),
        })
    };
    let mut lines: Vec<Line> = (0..tokenizer.vocab_size() as u32).filter_map(line).collect();
    lines.retain(|it| {
        args.search.as_ref().is_none_or(|part| it.token.contains(part) || it.text.contains(part))
    });
    lines.retain(|it| it.unreachable || !args.unreachable);
    lines.sort_by_key(|it| Reverse(it.count.filter(|_| args.by_count)));

    let mut out = Vec::new();
    for line in lines {
        if args.output.output == Format::Jsonl {
            json_line(&mut out, &line)?;
            continue;
        }
        let marks = [line.special.then_some("\tspecial"), line.unreachable.then_some("\tunreachable")];
        let (count, marks) =
            (line.count.map(|it| format!("{it}\t")), String::from_iter(marks.into_iter().flatten()));
        let (token, text) = (terminal::escape(&line.token), terminal::escape(&line.text));
        writeln!(out, "{}\t{}{token}\t\"{text}\"{marks}", line.id, count.unwrap_or_default())?;
    }
    output.print(&out)?;
    output.finish()
}
