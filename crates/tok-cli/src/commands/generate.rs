//! `tok generate`: continues prompts or answers chats with a language model. Requests join the batch as they are read.

mod flags;
mod interactive;
mod messages;
mod read;
mod session;

use std::io::{IsTerminal, stdin};
use std::num::NonZeroUsize;
use std::sync::mpsc::TryRecvError;

use anyhow::Result;
use tok_generate::Generator;

use self::flags::Flags;
use self::messages::message;
use self::session::Session;
use crate::exit::Usage;
use crate::input::InputArgs;
use crate::output::OutputArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A GPT-2 or Llama model: a folder, or a hub id such as openai-community/gpt2
    #[arg(short, long)]
    model: String,
    /// A tokenizer to use in place of the model's own
    #[arg(short, long)]
    tokenizer: Option<String>,
    /// Take each prompt as a user's message, and answer it. On a terminal, hold a conversation
    #[arg(long)]
    chat: bool,
    /// The system message for --chat
    #[arg(long, value_name = "TEXT", requires = "chat", allow_hyphen_values = true)]
    system: Option<String>,
    /// The most requests to run at once
    #[arg(long, value_name = "N", default_value = "8")]
    max_batch: NonZeroUsize,
    /// The most tokens to keep in the cache at once [default: no limit]
    #[arg(long, value_name = "N")]
    max_batch_tokens: Option<NonZeroUsize>,
    /// The most tokens of earlier prompts to remember, for requests that start the same way [default: 4096]
    #[arg(long, value_name = "N")]
    prefix_cache_tokens: Option<usize>,
    /// The most tokens of prompts to run in a step while other requests are running [default: 128]
    #[arg(long, value_name = "N")]
    prefill_chunk: Option<NonZeroUsize>,
    #[command(flatten)]
    defaults: Flags,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<()> {
    let defaults = args.defaults.options()?;
    defaults.validate().map_err(|error| Usage(error.to_string()))?;
    let (output, budget) = (args.output.open()?, args.max_batch_tokens.map_or(usize::MAX, NonZeroUsize::get));
    let mut config = Generator::config().max_batch(args.max_batch.get()).max_tokens(budget);
    config = args.prefix_cache_tokens.map_or(config, |tokens| config.prefix_cache_tokens(tokens));
    config = args.prefill_chunk.map_or(config, |tokens| config.prefill_chunk(tokens.get()));
    crate::files::reads_model(&args.model)?;
    let load = |name: String| crate::tokenizer::LoadArgs::default().open(name.as_ref());
    let tokenizer = args.tokenizer.map(load).transpose()?.map(|loaded| loaded.tokenizer);
    let generator = Generator::load(&args.model, tokenizer, config)?;
    let mut session = Session::new(generator, output, args.output.output);

    let history = args.chat.then(|| Vec::from_iter(args.system.map(|text| message("system", &text))));
    let is_typed = args.input.files.is_empty() && args.input.text.is_none() && stdin().is_terminal();
    if let Some(history) = history.clone().filter(|_| is_typed) {
        return interactive::run(session, history, &defaults);
    }
    let (submissions, mut unreadable) = (read::in_background(args.input, defaults, history), None);
    loop {
        while session.has_room(args.max_batch.get()) {
            // Only an idle session waits for input.
            let next = if session.is_idle() {
                submissions.recv().map_err(TryRecvError::from)
            } else {
                submissions.try_recv()
            };
            match next {
                Ok(Ok(submission)) => session.submit(submission),
                Ok(Err(error)) => unreadable = Some(error),
                Err(_) => break,
            }
        }
        if session.is_idle() {
            return unreadable.map_or_else(|| session.finish(), Err);
        }
        session.step()?;
    }
}
