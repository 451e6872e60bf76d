//! `tok show`: a text with its tokens marked, in the terminal or as a page.

mod html;
mod view;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::json;
use tok_corpus::Block;

use self::view::{Stretch, View};
use crate::files::{self, Use};
use crate::input::{self, InputArgs};
use crate::output::{Format, OutputArgs, json_line};
use crate::terminal;
use crate::tokenizer::{LoadArgs, SpecialTokenArgs};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a file, a model folder or a hub id. Give several to compare them
    #[arg(short, long, value_name = "NAME", default_value = "o200k_base")]
    tokenizer: Vec<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
    /// Also print the text after each stage
    #[arg(long)]
    stages: bool,
    /// Write a self-contained page, with ids and offsets on hover
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    special: SpecialTokenArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<()> {
    let load = |name: &PathBuf| Ok((name.display().to_string(), args.load.open(name)?.tokenizer));
    let tokenizers = Arc::new(args.tokenizer.iter().map(load).collect::<Result<Vec<_>>>()?);
    let (options, stages) = (args.special.options(), args.stages);
    let work = move |block: &Block| {
        let mut documents = Vec::new();
        input::each_document(block, |text| {
            let views =
                tokenizers.iter().map(|(name, tokenizer)| View::new(name, tokenizer, text, &options, stages));
            documents.push(views.collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
        Ok(documents)
    };

    if let Some(path) = &args.html {
        let (mut file, name) = (files::create(path, Use::Plain)?, || path.display().to_string());
        file.write_all(html::HEAD.as_bytes()).with_context(name)?;
        args.input.map_blocks(false, work, |_, documents| {
            documents
                .iter()
                .try_for_each(|views| file.write_all(html::document(views).as_bytes()).with_context(name))
        })?;
        return Ok(file.commit()?);
    }

    let mut output = args.output.open()?;
    let colour = output.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    args.input.map_blocks(false, work, |_, documents| {
        documents.iter().try_for_each(|views| match args.output.output {
            Format::Jsonl => {
                let mut line = Vec::new();
                let view = |view: &View| json!({"tokenizer": view.name, "count": view.count, "bytes_per_token": view.bytes_per_token()});
                json_line(&mut line, &json!({"tokenizers": views.iter().map(view).collect::<Vec<_>>()}))?;
                output.print(&line)
            }
            // The text is escaped already, and the colours must not be.
            Format::Text if colour => std::io::stdout().write_all(for_terminal(views, true)?.as_bytes()).context("standard output"),
            Format::Text => output.print(for_terminal(views, false)?.as_bytes()),
        })
    })?;
    output.finish()
}

/// Black on pale blue, green, yellow, pink and lilac, which reads on dark and light terminals alike.
const BACKGROUNDS: [u8; 5] = [153, 157, 229, 224, 189];

fn for_terminal(views: &[View], colour: bool) -> Result<String> {
    let (bold, dim, plain) = if colour { ("\x1b[1m", "\x1b[2m", "\x1b[0m") } else { ("", "", "") };
    let width = views.iter().map(|view| view.name.chars().count()).max().unwrap_or(0);
    let mut out = String::new();
    for view in views {
        let (name, count, ratio) = (terminal::escape(&view.name), view.count, view.bytes_per_token());
        writeln!(out, "{bold}{name:width$}{plain}  {dim}{count:>3} tokens, {ratio:.2} bytes a token{plain}")?;
        let stage_width = view.stages.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, pieces) in &view.stages {
            let pieces: Vec<String> =
                pieces.iter().map(|piece| format!("\"{}\"", terminal::escape(piece))).collect();
            writeln!(out, "  {dim}{name:stage_width$}{plain}  {}", pieces.join(" "))?;
        }
        let mut backgrounds = BACKGROUNDS.iter().cycle();
        for Stretch { text, tokens, .. } in &view.stretches {
            // A line end inside a token shows as a mark, so that it has a colour, and then ends the line.
            let shown = terminal::escape_keeping_layout(text);
            let several = if tokens.len() > 1 { format!("×{}", tokens.len()) } else { String::new() };
            match backgrounds.next().filter(|_| colour) {
                _ if tokens.is_empty() => out.push_str(&shown),
                Some(background) => {
                    let on = format!("\x1b[38;5;16;48;5;{background}m");
                    write!(
                        out,
                        "{on}{}{dim}{several}{plain}",
                        shown.replace('\n', &format!("↵{plain}\n{on}"))
                    )?;
                }
                None => write!(out, "[{shown}]{several}")?,
            }
        }
        out.push_str("\n\n");
    }
    Ok(out)
}
