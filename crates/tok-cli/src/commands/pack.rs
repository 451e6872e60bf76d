//! `tok pack`: a corpus as shards of ids for training.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar};
use tok_corpus::pack::{self, Manifest, PackOptions, Phase, Progress};

use crate::exit::Usage;
use crate::input::{self, InputArgs};
use crate::output::{self, json_line};
use crate::tokenizer::TokenizerArgs;
use crate::{progress, terminal};

/// How many inputs' skipped lines are reported one by one.
const REPORTED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// The folder for the shards and manifest.json. A job that was stopped there is resumed
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// The files to write
    #[arg(long, default_value = "npy")]
    format: Format,
    /// The most tokens in a shard. A longer document gets a shard to itself
    #[arg(long, value_name = "N", default_value_t = PackOptions::default().shard_tokens)]
    shard_tokens: u64,
    /// The id after each document [default: the tokenizer's end token]
    #[arg(long, value_name = "N")]
    eos_id: Option<u32>,
    /// The id before each document [default: what the tokenizer's template puts before a text]
    #[arg(long, value_name = "N")]
    bos_id: Option<u32>,
    /// Write no id before each document
    #[arg(long, conflicts_with = "bos_id")]
    no_bos: bool,
    /// Shuffle all documents. Until the job ends, that takes the shards' room on the disk twice
    #[arg(long)]
    shuffle: bool,
    /// The same seed gives the same shuffle [default: 0]
    #[arg(long, value_name = "N", requires = "shuffle")]
    seed: Option<u64>,
    /// Let the text of a special token in a document become that token. By default it is plain text
    #[arg(long)]
    no_split_special_tokens: bool,
    /// The default, accepted because the other commands have it
    #[arg(long, hide = true, conflicts_with = "no_split_special_tokens")]
    split_special_tokens: bool,
    /// Skip and count bad lines instead of stopping
    #[arg(long)]
    skip_bad_lines: bool,
    /// With jsonl, print the manifest too, on one line
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: output::Format,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// 00000.tokens.npy and 00000.boundaries.npy
    Npy,
    /// 00000.bin and 00000.idx
    Megatron,
}

pub fn run(args: Args) -> Result<()> {
    let mut options = PackOptions::default();
    options.format = match args.format {
        Format::Npy => pack::Format::Npy,
        Format::Megatron => pack::Format::Megatron,
    };
    options.shard_tokens = args.shard_tokens;
    options.eos_id = args.eos_id;
    options.split_special_tokens = !args.no_split_special_tokens;
    options.skip_bad_lines = args.skip_bad_lines;
    options.bos_id = args.bos_id;
    options.shuffle = args.shuffle.then(|| args.seed.unwrap_or(0));
    options.add_bos = !args.no_bos;
    options.input = args.input.options();
    let tokenizer = args.tokenizer.load()?;
    let packer = tok::packer(&tokenizer, options).map_err(|error| match error {
        tok_corpus::Error::NoEndToken => {
            Usage("the tokenizer has no end token: choose one with --eos-id N".into())
        }
        error => Usage(error.to_string()),
    })?;

    let inputs = input::announce(packer.files(args.input.for_packing(), &args.out))?;
    let mut bar = None;
    let manifest = packer.pack(inputs, &args.out, &mut |progress| show(&mut bar, progress));
    drop(bar);
    let manifest = manifest?;
    if args.output == output::Format::Jsonl {
        let mut line = Vec::new();
        json_line(&mut line, &manifest)?;
        io::stdout().write_all(&line)?;
    }
    Ok(summarize(&manifest, &args.out)?)
}

/// Keeps a bar for the phase that is under way, so that the rate and the time left are that phase's own.
fn show(current: &mut Option<(Phase, ProgressBar)>, progress: Progress) -> ControlFlow<()> {
    current.take_if(|(phase, bar)| *phase != progress.phase || bar.position() > progress.done);
    let (_, bar) = current.get_or_insert_with(|| {
        let name = format!("{:?}", progress.phase).to_lowercase();
        let bar = progress::bytes(progress.total);
        let template = match progress.total {
            Some(_) => "{prefix} {wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left",
            None => "{prefix} {bytes}, {bytes_per_sec}",
        };
        let style = bar.style().template(template).expect("the templates are valid");
        let bar = bar.with_style(style).with_prefix(name).with_position(progress.done);
        bar.tick();
        bar.reset_eta();
        (progress.phase, bar)
    });
    bar.set_position(progress.done);
    ControlFlow::Continue(())
}

fn summarize(Manifest { total, inputs, shards, settings, .. }: &Manifest, out: &Path) -> io::Result<()> {
    let mut to = io::stderr().lock();
    let faults = inputs.iter().filter_map(|input| Some((input, input.first_skipped.as_ref()?)));
    for (input, fault) in faults.take(REPORTED) {
        let more = match input.counts.skipped {
            1 => String::new(),
            all => format!(" (and {} more in this file)", HumanCount(all - 1)),
        };
        writeln!(to, "{}", terminal::escape(&format!("skipped: {}: {fault}{more}", input.path)))?;
    }
    let count =
        |count: u64, what: &str| format!("{} {what}{}", HumanCount(count), if count == 1 { "" } else { "s" });
    write!(
        to,
        "{}: {} and {} in {}, with the end id {}",
        terminal::escape(&out.display().to_string()),
        count(total.documents, "document"),
        count(total.tokens, "token"),
        count(shards.len() as u64, "shard"),
        settings.eos_id
    )?;
    let start_ids =
        Vec::from_iter(settings.bos_id.iter().chain(&settings.more_start_ids).map(u32::to_string));
    match &start_ids[..] {
        [] => write!(to, " and no start id")?,
        [id] => write!(to, " and the start id {id}")?,
        ids => write!(to, " and the start ids {}", ids.join(" "))?,
    }
    if let Some(seed) = settings.shuffle {
        write!(to, ", shuffled with the seed {seed}")?;
    }
    if total.skipped > 0 {
        write!(to, "; skipped {}", count(total.skipped, "bad line"))?;
    }
    if settings.defaults == 0 {
        write!(to, "; an earlier release began this job, so it keeps that release's defaults")?;
    }
    writeln!(to)
}
