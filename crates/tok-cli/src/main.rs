//! The `tok` command: arguments, files, progress and exit codes. The work happens in the libraries.

#![forbid(unsafe_code)]

mod commands;
mod exit;
mod flags;
mod input;
mod output;
mod parallel;
mod progress;
mod terminal;
mod tokenizer;

use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::Parser;

/// Everything between raw text and a model's input tensors.
#[derive(Parser)]
#[command(name = "tok", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// How many threads to work on. It never changes the output [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroU16>,
}

fn main() -> ExitCode {
    exit::report(run(Cli::parse()))
}

fn run(cli: Cli) -> anyhow::Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
    }
    cli.command.run()
}
