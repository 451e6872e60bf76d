//! `tok chunk`: documents in slices that each fit a number of tokens.

use anyhow::Result;
use serde::Serialize;
use tok::{ChunkOptions, Structure};
use tok_corpus::Block;

use crate::exit::Usage;
use crate::input::{self, InputArgs};
use crate::output::{Format, OutputArgs, json_line};
use crate::tokenizer::{SpecialTokenArgs, TokenizerArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// The most tokens that a chunk has when it is encoded on its own, the template included
    #[arg(long, value_name = "N", default_value_t = 512)]
    max_tokens: usize,
    /// Start each chunk with up to this many tokens of the one before
    #[arg(long, value_name = "N", default_value_t = 0)]
    overlap: usize,
    /// Follow the document's structure, and cut no part of it that fits
    #[arg(long, value_name = "KIND")]
    structure: Option<Kind>,
    /// Start a chunk of a Markdown table's rows with the table's header
    #[arg(long, requires = "structure")]
    table_headers: bool,
    #[command(flatten)]
    special: SpecialTokenArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Markdown,
    Code,
    Prose,
    /// By each file's name
    Auto,
}

impl Kind {
    fn structure(self, file: &str) -> Structure {
        match self {
            Self::Markdown => Structure::Markdown,
            Self::Code => Structure::Code,
            Self::Prose => Structure::Prose,
            Self::Auto => Structure::of_file(file),
        }
    }
}

#[derive(Serialize)]
struct Line {
    document: usize,
    text: String,
    start: usize,
    end: usize,
    count: usize,
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    headings: Option<Vec<String>>,
}

pub fn run(args: Args) -> Result<()> {
    let tokenizer = args.tokenizer.load()?;
    let options = ChunkOptions::new(args.max_tokens).overlap(args.overlap).table_headers(args.table_headers);
    let options = options.encode(args.special.options());
    tokenizer.chunks("", &options).map_err(|error| Usage(error.to_string()))?;

    let work = move |block: &Block| {
        let mut documents: Vec<Vec<Line>> = Vec::new();
        let structure = args.structure.map(|kind| kind.structure(block.name()));
        let options = structure.into_iter().fold(options.clone(), ChunkOptions::structure);
        let outcome = input::each_document(block, |text| {
            let line = |chunk: tok::Chunk| Line {
                document: 0,
                start: chunk.range.start,
                end: chunk.range.end,
                text: chunk.text(text).into_owned(),
                count: chunk.count,
                source: block.name().to_owned(),
                headings: structure.map(|_| chunk.headings),
            };
            documents.push(tokenizer.chunks(text, &options)?.into_iter().map(line).collect());
            Ok(())
        });
        Ok((documents, outcome))
    };
    let (mut output, mut numbers) = (args.output.open()?, 0..);
    args.input.map_blocks(!output.is_terminal(), work, |_, (documents, outcome)| {
        let mut out = Vec::new();
        for (lines, document) in documents.into_iter().zip(&mut numbers) {
            for line in lines {
                let Line { text, start, end, count, source, headings, .. } = &line;
                match args.output.output {
                    Format::Jsonl => json_line(&mut out, &Line { document, ..line })?,
                    Format::Text => {
                        let ending = if text.ends_with('\n') { "" } else { "\n" };
                        let path = [source].into_iter().chain(headings.iter().flatten());
                        let path =
                            Vec::from_iter(path.map(|it| it.replace(char::is_control, " "))).join(" > ");
                        let head =
                            format!("--- document {document}, bytes {start}..{end}, {count} tokens, {path}");
                        out.extend(format!("{head}\n{text}{ending}").bytes());
                    }
                }
            }
        }
        output.print(&out).and(outcome)
    })?;
    output.finish()
}
