//! `tok mutate`: dialogues in, mutated dialogues out.

pub mod batches;
mod show;
pub mod source;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use tok_mutators::{Format, Writer};

use self::source::{DialogueArgs, warn};
use crate::exit::Usage;
use crate::files::Use;
use crate::input::InputArgs;
use crate::output::{self, Output, OutputArgs};

#[derive(clap::Args)]
pub struct Args {
    /// Explain each mutator and its parameters
    #[arg(long)]
    list: bool,
    /// The format to write: parlai, conversations, openai or sharegpt [default: that of the first input]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,
    /// Show the first N episodes before and after, as --show or --show=N
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "5")]
    show: Option<usize>,
    #[command(flatten)]
    dialogues: DialogueArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(mut args: Args) -> Result<()> {
    let as_text = [
        (args.to == Some(Format::Parlai), "--to parlai"),
        (args.list, "--list"),
        (args.show.is_some(), "--show"),
    ];
    let one_a_line = args.output.output == output::Format::Jsonl;
    if let Some((_, flag)) = as_text.into_iter().find(|&(is_given, _)| is_given && one_a_line) {
        bail!(Usage(format!("{flag} prints text that isn't JSON Lines, so it can't go with --output jsonl")));
    }
    if !args.list && args.show.is_none() {
        args.input.usage = Use::Edit;
    }
    let mut output = args.output.open()?;
    if args.list {
        let help: String = source::registry().entries().iter().map(ToString::to_string).collect();
        output.print(help.as_bytes())?;
        return output.finish();
    }
    let source = args.dialogues.prepare(&args.input)?;
    if let Some(count) = args.show {
        output.print(show::before_and_after(&source, count)?.as_bytes())?;
        return output.finish();
    }

    let sink = Sink::new(output);
    let mut writer = None;
    let new_writer = || {
        let (read, array) = source.format().unwrap_or((Format::Parlai, false));
        let format =
            args.to.unwrap_or(if one_a_line && read == Format::Parlai { Format::OpenAi } else { read });
        // ShareGPT is an array by custom, unless it came as lines.
        Writer::new(format).array(format == Format::ShareGpt && (array || read != format) && !one_a_line)
    };
    let outcome = source.episodes(None, sink.flusher())?.try_for_each(|episode| {
        let (episode, writer) = (episode?, writer.get_or_insert_with(new_writer));
        sink.append(|out| writer.write(&episode, out))
    });
    let writer = writer.unwrap_or_else(new_writer);
    sink.finish(outcome.and_then(|()| sink.append(|out| writer.finish(out))))?;
    for (note, episodes) in writer.notes() {
        warn(&format!("note: {note} (episodes: {episodes})"));
    }
    source.report_skipped();
    Ok(())
}

/// Buffers the output, and empties the buffer whenever the input may have to wait, so that a pipe flows.
#[derive(Clone)]
struct Sink(Arc<Mutex<Buffered>>);

struct Buffered {
    output: Option<Output>,
    bytes: Vec<u8>,
    failure: Option<anyhow::Error>,
}

impl Buffered {
    fn flush(&mut self) {
        if let Some(output) = self.output.as_mut().filter(|_| !self.bytes.is_empty()) {
            self.failure = self.failure.take().or_else(|| output.print(&self.bytes).err());
        }
        self.bytes.clear();
    }
}

impl Sink {
    fn new(output: Output) -> Self {
        Self(Arc::new(Mutex::new(Buffered { output: Some(output), bytes: Vec::new(), failure: None })))
    }

    fn flusher(&self) -> Arc<dyn Fn() + Send + Sync> {
        let sink = self.clone();
        Arc::new(move || sink.lock().flush())
    }

    fn append(&self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        let mut buffered = self.lock();
        write(&mut buffered.bytes);
        if buffered.bytes.len() > 64 << 10 || buffered.output.as_ref().is_some_and(Output::is_terminal) {
            buffered.flush();
        }
        buffered.failure.take().map_or(Ok(()), Err)
    }

    /// Prints the rest. A file is kept only if all went well.
    fn finish(&self, outcome: Result<()>) -> Result<()> {
        let mut buffered = self.lock();
        buffered.flush();
        outcome.and(buffered.failure.take().map_or(Ok(()), Err))?;
        buffered.output.take().map_or(Ok(()), Output::finish)
    }

    fn lock(&self) -> MutexGuard<'_, Buffered> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
