//! `tok stats`: how long documents or dialogues are, in tokens.

mod summary;

use std::fmt::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;
use tok_corpus::{Block, Lengths};
use tok_mutators::Episode;

use self::summary::Summary;
use super::mutate::batches::map_episodes;
use super::mutate::source::{DialogueArgs, Opened};
use crate::input::{self, InputArgs};
use crate::output::{Format, OutputArgs, json_line};
use crate::parallel;
use crate::tokenizer::{self, SpecialTokenArgs, TokenizerArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    #[command(flatten)]
    special: SpecialTokenArgs,
    #[command(flatten)]
    dialogues: DialogueArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "there is only one report")]
enum Report {
    Documents { documents: u64, tokens: Summary },
    Dialogues { episodes: u64, examples: u64, skipped: u64, text: Summary, labels: Summary, episode: Summary },
}

trait Count: Fn(&str) -> Result<usize> + Send + Sync + 'static {}
impl<F: Fn(&str) -> Result<usize> + Send + Sync + 'static> Count for F {}

pub fn run(args: Args) -> Result<()> {
    let (tokenizer, options) = (args.tokenizer.load()?, args.special.options());
    let count = move |text: &str| tokenizer::ids(&tokenizer, text, &options).map(|ids| ids.len());
    let (mut output, input) = (args.output.open()?, &args.input);
    let report = if args.dialogues.are_given() {
        of_dialogues(&args, None, count)?
    } else {
        let bar = input.progress_bar(true);
        let mut readers = input.readers(bar.clone());
        let mut first = readers.next().context("there is no input")??;
        let are_documents = input.input.is_some() || input.field.is_some() || input.text.is_some();
        let are_dialogues = !are_documents && tok_mutators::Format::detect(&first.peek()?).is_some();
        // A pipe can't be opened twice, so the input that was looked into is handed on.
        let readers = Box::new(std::iter::once(Ok(first)).chain(readers));
        let report = if are_dialogues {
            of_dialogues(&args, Some(readers), count)
        } else {
            of_documents(readers, count)
        };
        bar.finish_and_clear();
        report?
    };
    let mut bytes = Vec::new();
    match args.output.output {
        Format::Jsonl => json_line(&mut bytes, &report)?,
        Format::Text => bytes = report.for_people()?.into(),
    }
    output.print(&bytes)?;
    output.finish()
}

fn of_documents(readers: Opened, count: impl Count) -> Result<Report> {
    let mut all = Lengths::default();
    let work = move |block: &Block| {
        let mut lengths = Vec::new();
        input::each_document(block, |text| count(text).map(|length| lengths.push(length))).map(|()| lengths)
    };
    parallel::map_in_order(
        input::blocks(readers),
        move |block| work(&block?.1),
        |lengths| lengths.map(|lengths| all.extend(lengths)),
    )?;
    let tokens = Summary::of(&all);
    Ok(Report::Documents { documents: tokens.count, tokens })
}

fn of_dialogues(args: &Args, opened: Option<Opened>, count: impl Count) -> Result<Report> {
    let source = Arc::new(args.dialogues.prepare(&args.input)?);
    let [mut texts, mut labels, mut episodes] = <[Lengths; 3]>::default();
    let work = move |number, episode: Episode| {
        let turns = episode
            .iter()
            .map(|turn| Ok((count(&turn.text)?, turn.labels.first().map(|label| count(label)).transpose()?)));
        turns.collect::<Result<Vec<_>>>().with_context(|| format!("episode {number}"))
    };
    map_episodes(&source, opened, work, |results| {
        for turns in results {
            let turns = turns?;
            texts.extend(turns.iter().map(|&(text, _)| text));
            labels.extend(turns.iter().filter_map(|&(_, label)| label));
            episodes.extend([turns.iter().map(|&(text, label)| text + label.unwrap_or(0)).sum()]);
        }
        Ok(())
    })?;
    source.report_skipped();
    let [text, labels, episode] = [texts, labels, episodes].map(|lengths| Summary::of(&lengths));
    Ok(Report::Dialogues {
        episodes: episode.count,
        examples: text.count,
        skipped: source.skipped(),
        text,
        labels,
        episode,
    })
}

impl Report {
    fn for_people(&self) -> Result<String> {
        let (mut out, rows) = match self {
            Self::Documents { documents, tokens } => {
                (format!("documents  {documents}\n"), vec![("document", tokens)])
            }
            Self::Dialogues { episodes, examples, text, labels, episode, .. } => (
                format!("episodes  {episodes}\nexamples  {examples}\n"),
                vec![("text", text), ("label", labels), ("episode", episode)],
            ),
        };
        writeln!(out, "\n{}", Summary::heading())?;
        rows.iter().try_for_each(|(name, summary)| writeln!(out, "{}", summary.row(name)))?;
        for (name, summary) in rows.iter().filter(|(_, summary)| summary.count > 0) {
            write!(out, "\ntokens per {name}\n{}", summary.bars())?;
        }
        Ok(out)
    }
}
