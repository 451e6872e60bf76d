//! `tok generate`: continues prompts with a language model. Requests join the batch as they are read.

mod options;
mod session;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use tok_batch::generate::{Config, SeqBatchScheduler};
use tok_corpus::Layout;
use tok_lm::Model;

use self::options::Options;
use self::session::{Session, Submission, warn};
use crate::exit::Usage;
use crate::input::{InputArgs, place};
use crate::output::OutputArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A GPT-2 or Llama model: a folder, or a hub id such as openai-community/gpt2
    #[arg(short, long)]
    model: String,
    /// A tokenizer to use in place of the model's own
    #[arg(short, long)]
    tokenizer: Option<String>,
    /// The most requests to run at once
    #[arg(long, value_name = "N", default_value = "8")]
    max_batch: NonZeroUsize,
    /// The most tokens to keep in the cache at once [default: no limit]
    #[arg(long, value_name = "N")]
    max_batch_tokens: Option<NonZeroUsize>,
    /// Leave special tokens, such as the end token, out of the text
    #[arg(long)]
    skip_special_tokens: bool,
    #[command(flatten)]
    defaults: Options,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.defaults.validate().map_err(|error| Usage(error.to_string()))?;
    let output = args.output.open()?;
    let model = load_model(&args.model)?;
    let tokenizer = tok::load(args.tokenizer.as_ref().unwrap_or(&args.model))?;
    let budget = args.max_batch_tokens.map_or(usize::MAX, NonZeroUsize::get);
    let config = Config::new().max_batch(args.max_batch.get()).max_tokens(budget);
    let scheduler = SeqBatchScheduler::new(model, config)?;
    let decoding = tok::DecodeOptions::new().skip_special_tokens(args.skip_special_tokens);
    let mut session = Session::new(scheduler, tokenizer, output, args.output.output, decoding);

    let (submissions, mut unreadable) = (read_in_background(args.input, args.defaults), None);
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

fn load_model(name: &str) -> Result<Model> {
    let path = Path::new(name);
    if path.is_dir() {
        return Ok(Model::load(path)?);
    }
    if path.exists() || path.is_absolute() || name.starts_with('.') {
        bail!("{name} is not a folder: --model takes the folder that holds config.json, or a hub id");
    }
    Model::load_with(|file| tok::formats::hub::fetch(name, file))
        .with_context(|| format!("{name} is not a folder, and can't be loaded from the hub"))
}

/// Reads on another thread, so that running requests go on while a pipe is silent.
fn read_in_background(input: InputArgs, defaults: Options) -> Receiver<Result<Submission>> {
    let (sender, receiver) = mpsc::sync_channel(256);
    std::thread::spawn(move || {
        if let Err(error) = read(&input, &defaults, &sender) {
            let _ = sender.send(Err(error));
        }
    });
    receiver
}

fn read(input: &InputArgs, defaults: &Options, sender: &SyncSender<Result<Submission>>) -> Result<()> {
    let (field, mut warned) = (input.field.as_deref().unwrap_or("prompt"), HashSet::new());
    for reader in input.readers(ProgressBar::hidden()) {
        for block in reader? {
            let block = block?;
            for record in block.records() {
                let record = record?;
                let place = place(&block, &record);
                let request = if block.layout() == Layout::Jsonl {
                    Options::parse(&record.text, field).map(|(prompt, options, unknown)| {
                        for key in unknown.into_iter().filter(|key| warned.insert(key.clone())) {
                            warn(&format!(
                                "warning: {place}: the key {key:?} is not an option, and is ignored"
                            ));
                        }
                        (prompt, options.or(defaults))
                    })
                } else {
                    Ok((record.text.into_owned(), defaults.clone()))
                };
                if sender.send(Ok(Submission { place, request })).is_err() {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}
