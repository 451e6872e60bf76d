//! `tok chat`: dialogues through a model's chat template, as text or as ids with an assistant mask.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use tok::Tokenizer;
use tok_batch::Side;
use tok_chat::{Chat, ChatOptions, Dialogue};
use tok_mutators::Episode;

use super::mutate::parallel::map_episodes;
use super::mutate::source::{DialogueArgs, warn};
use crate::exit::Usage;
use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, json_line};
use crate::tokenizer::TokenizerArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// A Jinja file to use in place of the model's template
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Which of the model's templates to use
    #[arg(long, value_name = "NAME", conflicts_with = "template")]
    template_name: Option<String>,
    /// End with the start of the assistant's turn
    #[arg(long, alias = "add-generation-prompt")]
    generation_prompt: bool,
    /// A JSON list of tools, for dialogues that have none of their own
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// A variable for the template, such as enable_thinking=false; what isn't JSON is a string
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// An added token that isn't special and still must not come from a message, such as '<think>'
    #[arg(long, value_name = "TOKEN")]
    marker: Vec<String>,
    /// Cut the ids and the mask of --output jsonl to this many tokens
    #[arg(long, value_name = "N")]
    max_length: Option<NonZeroUsize>,
    /// The end that loses tokens
    #[arg(long, value_name = "SIDE", default_value = "right", value_parser = ["left", "right"])]
    truncate_side: String,
    /// Add the rendered text to each line of --output jsonl
    #[arg(long)]
    with_text: bool,
    /// The most instructions that the template may take for a dialogue [default: 10000000]
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    #[command(flatten)]
    dialogues: DialogueArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Line<'a> {
    ids: &'a [u32],
    assistant_mask: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    if args.output.output == Format::Text && args.max_length.is_some() {
        bail!(Usage("--max-length cuts ids, so it needs --output jsonl".into()));
    }
    let source = Arc::new(args.dialogues.prepare(&args.input)?);
    let tokenizer = args.tokenizer.load()?;
    let chat = Chat::new(&tokenizer, args.options(&tokenizer)?).map_err(|error| match error {
        tok_chat::Error::NoTemplate => Usage(format!("{error}: -t MODEL, or --template FILE")).into(),
        error => anyhow::Error::from(error),
    })?;
    let (mut output, mut emptied) = (args.output.open()?, 0);
    let work = |number, episode| args.print(&chat, &episode).with_context(|| format!("dialogue {number}"));
    map_episodes(&source, None, work, |results| {
        let mut bytes = Vec::new();
        let outcome = results.into_iter().try_for_each(|result| {
            result.map(|(line, lost_its_answer)| {
                bytes.extend(line);
                emptied += u64::from(lost_its_answer);
            })
        });
        output.print(&bytes).and(outcome)
    })?;
    if emptied > 0 {
        warn(&format!("warning: --max-length left no token of the assistant's (dialogues: {emptied})"));
    }
    source.report_skipped();
    output.finish()
}

impl Args {
    fn options(&self, tokenizer: &Tokenizer) -> Result<ChatOptions> {
        let mut options = ChatOptions::new().generation_prompt(self.generation_prompt);
        options = self.template_name.iter().fold(options, ChatOptions::template_name);
        options = self.fuel.into_iter().fold(options, ChatOptions::fuel);
        if let Some(path) = &self.template {
            options = options.template(tok_corpus::read_small_file(path)?);
        }
        if let Some(path) = &self.tools {
            let tools = tok_corpus::read_small_file(path)?;
            let list = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(&tools);
            list.with_context(|| format!("{}: not a JSON list of tools", path.display()))?;
            options = options.variable("tools", tools);
        }
        for pair in &self.var {
            let (name, value) =
                pair.split_once('=').ok_or_else(|| Usage(format!("--var {pair}: expected NAME=VALUE")))?;
            let json = match value {
                // As a string, Python's `False` would count as true.
                "True" | "False" => value.to_lowercase(),
                _ if serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok() => value.to_owned(),
                _ => serde_json::to_string(value)?,
            };
            options = options.variable(name, json);
        }
        let marker_id = |marker: &String| {
            let token = tokenizer.spec().added_tokens.iter().find(|token| &token.content == marker);
            token
                .map(|token| token.id)
                .ok_or_else(|| Usage(format!("--marker {marker}: there is no such added token")))
        };
        Ok(options.markers(self.marker.iter().map(marker_id).collect::<Result<Vec<_>, _>>()?))
    }

    /// What to print for an episode, and whether truncation took all of its assistant's tokens.
    fn print(&self, chat: &Chat, episode: &Episode) -> Result<(Vec<u8>, bool)> {
        let (dialogue, mut out) = (Dialogue::from_episode(episode)?, Vec::new());
        if self.output.output == Format::Text {
            writeln!(out, "{}", chat.render(&dialogue)?)?;
            return Ok((out, false));
        }
        let mut encoded = chat.encode(&dialogue)?;
        let side = if self.truncate_side == "left" { Side::Left } else { Side::Right };
        let max_length = self.max_length.map_or(usize::MAX, NonZeroUsize::get);
        let loses_answer = encoded.would_lose_answer(max_length, side);
        encoded.truncate(max_length, side);
        let assistant_mask = encoded.assistant_mask().iter().map(|&on| on.into()).collect();
        let text = self.with_text.then(|| chat.render(&dialogue)).transpose()?;
        json_line(&mut out, &Line { ids: encoded.ids(), assistant_mask, text })?;
        Ok((out, loses_answer))
    }
}
