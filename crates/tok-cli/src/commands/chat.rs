//! `tok chat`: dialogues through a model's chat template, as text or as ids with an assistant mask.

mod packing;
mod show;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use tok::Tokenizer;
use tok_chat::{Chat, ChatOptions, Dialogue, Encoded, Media, Tally, Warning};
use tok_mutators::Episode;

use self::packing::Packer;
use super::mutate::batches::map_episodes;
use super::mutate::source::{DialogueArgs, warn};
use crate::exit::Usage;
use crate::flags::{self, End};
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
    /// End inside the last message, so that a model goes on from there
    #[arg(long, conflicts_with = "generation_prompt")]
    continue_final_message: bool,
    /// Give the template each content that is a list of texts as one string
    #[arg(long)]
    join_parts: bool,
    /// Repair nothing, and only warn of what the template loses: the text is then just what transformers gives
    #[arg(long)]
    as_given: bool,
    /// Give a row for each of the assistant's turns, as the model saw it
    #[arg(long)]
    each_turn: bool,
    /// Train only on each dialogue's last answer
    #[arg(long, conflicts_with = "each_turn")]
    last_turn: bool,
    /// A special token that stays a token where a message spells it out, or all; may be repeated
    #[arg(long, value_name = "TOKEN")]
    allowed_special: Vec<String>,
    /// A JSON list of tools, for dialogues that have none of their own
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// A variable for the template, such as enable_thinking=false; what isn't JSON is a string
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// An added token that must not come from a message, besides the special ones and the template's
    #[arg(long, value_name = "TOKEN")]
    marker: Vec<String>,
    /// Cut the ids and the mask of --output jsonl to this many tokens
    #[arg(long, value_name = "N")]
    max_length: Option<NonZeroUsize>,
    /// The end that loses tokens
    #[arg(long, value_name = "SIDE", default_value = "right")]
    truncate_side: End,
    /// Pack whole dialogues into JSON lines of this many tokens, with labels, position ids and lengths
    #[arg(long, value_name = "N", conflicts_with_all = ["with_text", "show"])]
    pack: Option<NonZeroUsize>,
    /// The id that fills a packed row [default: the model's pad token, or else its end token]
    #[arg(long, value_name = "ID", requires = "pack")]
    pad_id: Option<u32>,
    /// Print the text with the trained tokens highlighted: in colour on a terminal, or else between ⟦ and ⟧
    #[arg(long, conflicts_with_all = ["with_text", "max_length"])]
    show: bool,
    /// Add the rendered text to each line of --output jsonl
    #[arg(long)]
    with_text: bool,
    /// The most steps that the template may take for a dialogue [default: 10000000]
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    media: Vec<MediaPlace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

#[derive(Serialize)]
struct MediaPlace {
    kind: &'static str,
    start: usize,
    end: usize,
}

/// What becomes of one row.
#[derive(Default)]
struct Outcome {
    printed: Vec<u8>,
    encoded: Encoded,
    warnings: Vec<Warning>,
    lost_its_answer: bool,
}

pub fn run(args: Args) -> Result<()> {
    if args.output.output == Format::Text && args.max_length.is_some() && args.pack.is_none() {
        bail!(Usage("--max-length cuts ids, so it needs --output jsonl or --pack".into()));
    }
    if args.output.output == Format::Jsonl && args.show {
        bail!(Usage("--show is for people; --output jsonl has the mask, and --with-text the text".into()));
    }
    let source = Arc::new(args.dialogues.prepare(&args.input)?);
    let tokenizer = args.tokenizer.load()?;
    let chat = Chat::new(&tokenizer, args.options(&tokenizer)?).map_err(|error| match error {
        tok_chat::Error::NoTemplate => Usage(format!("{error}: -t MODEL, or --template FILE")).into(),
        tok_chat::Error::UnknownToken(token) => {
            Usage(format!("--allowed-special names {token:?}, which is not a special token of the tokenizer"))
                .into()
        }
        error => anyhow::Error::from(error),
    })?;
    let no_pad_id = || Usage("the tokenizer has no pad token and no end token: give --pad-id".into());
    let packer = |width: NonZeroUsize| Some(Packer::new(width.get(), args.pad_id.or(chat.pad_id())?));
    let mut packer = args.pack.map(|width| packer(width).ok_or_else(no_pad_id)).transpose()?;
    let mut output = args.output.open()?;
    let mut tally = Tally::default();
    let mut emptied = 0;
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let colour = args.show && output.is_terminal() && io::stdout().is_terminal() && !is_plain;

    let work = move |number, episode| {
        (
            number,
            args.apply_to_rows(&chat, number, &episode, colour).with_context(|| format!("dialogue {number}")),
        )
    };
    let outcome = map_episodes(&source, None, work, |results| {
        let mut bytes = Vec::new();
        let outcome = results.into_iter().try_for_each(|(number, result)| {
            let rows =
                result.or_else(|error| if source.skips(&error) { Ok(Vec::new()) } else { Err(error) })?;
            let warnings = BTreeSet::from_iter(rows.iter().flat_map(|row| &row.warnings).cloned());
            tally.add(number, &Vec::from_iter(warnings));
            rows.into_iter().try_for_each(|Outcome { printed, encoded, lost_its_answer, .. }| {
                bytes.extend(printed);
                emptied += u64::from(lost_its_answer);
                packer.as_mut().map_or(Ok(()), |packer| packer.add(encoded, &mut bytes))
            })
        });
        let printed = if colour {
            io::stdout().write_all(&bytes).context("standard output")
        } else {
            output.print(&bytes)
        };
        printed.and(outcome)
    });
    tally.lines(flags::flag::<Args>).for_each(|line| warn(&format!("warning: {line}")));
    outcome?;
    let mut rest = Vec::new();
    packer.as_mut().map_or(Ok(()), |packer| packer.flush(&mut rest))?;
    output.print(&rest)?;
    if emptied > 0 {
        warn(&format!("warning: --max-length left no token of the assistant's (dialogues: {emptied})"));
    }
    source.report_skipped();
    output.finish()
}

impl Args {
    fn options(&self, tokenizer: &Tokenizer) -> Result<ChatOptions> {
        let mut options = ChatOptions::new().generation_prompt(self.generation_prompt);
        options = options.continue_final_message(self.continue_final_message).join_parts(self.join_parts);
        options = options.as_given(self.as_given).each_turn(self.each_turn).last_turn(self.last_turn);
        let (all, named): (Vec<_>, Vec<_>) = self.allowed_special.iter().partition(|&token| token == "all");
        options = options.allowed_special(named).allow_all_special(!all.is_empty());
        options = self.template_name.iter().fold(options, ChatOptions::template_name);
        options = self.fuel.into_iter().fold(options, ChatOptions::fuel);
        if let Some(path) = &self.template {
            options = options.template(crate::files::read_text(path)?);
        }
        if let Some(path) = &self.tools {
            let tools = crate::files::read_text(path)?;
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

    fn apply_to_rows(
        &self,
        chat: &Chat,
        number: u64,
        episode: &Episode,
        colour: bool,
    ) -> Result<Vec<Outcome>> {
        let rows = chat.rows(Dialogue::from_episode(episode)?)?;
        let outcomes = rows.iter().map(|row| self.apply(chat, number, row, colour)).collect::<Result<_>>();
        outcomes.map_err(|error| match error.downcast_ref() {
            Some(tok_chat::Error::Unsound { .. }) => {
                anyhow!("{error}; --skip-bad-lines skips such dialogues, and --as-given only warns of them")
            }
            _ => error,
        })
    }

    fn apply(&self, chat: &Chat, number: u64, dialogue: &Dialogue, colour: bool) -> Result<Outcome> {
        if self.show {
            let marked = chat.mark(dialogue)?;
            let printed = show::highlight(number, &marked, colour).into_bytes();
            return Ok(Outcome {
                printed,
                warnings: marked.encoded.warnings().to_vec(),
                ..Outcome::default()
            });
        }
        if self.output.output == Format::Text && self.pack.is_none() {
            let (text, warnings) = chat.render_checked(dialogue)?;
            return Ok(Outcome { printed: (text + "\n").into_bytes(), warnings, ..Outcome::default() });
        }
        let (mut encoded, text) = match self.with_text {
            true => chat.mark(dialogue).map(|marked| (marked.encoded, Some(marked.text)))?,
            false => (chat.encode(dialogue)?, None),
        };
        let side = self.truncate_side.into();
        let max_length = self.max_length.map_or(usize::MAX, NonZeroUsize::get);
        let lost_its_answer = encoded.would_lose_answer(max_length, side);
        let mut printed = Vec::new();
        encoded.truncate(max_length, side);
        match (self.pack, encoded.ids().len()) {
            (Some(width), length) if length > width.get() => {
                bail!("its {length} tokens don't fit in a row of {width}; --max-length {width} would cut it")
            }
            (Some(_), _) => {}
            (None, _) => {
                let assistant_mask = encoded.assistant_mask().iter().map(|&on| u8::from(on)).collect();
                let place =
                    |it: &Media| MediaPlace { kind: it.kind, start: it.tokens.start, end: it.tokens.end };
                let media = encoded.media().iter().map(place).collect();
                json_line(&mut printed, &Line { ids: encoded.ids(), assistant_mask, media, text })?;
            }
        }
        Ok(Outcome { printed, warnings: encoded.warnings().to_vec(), encoded, lost_its_answer })
    }
}
