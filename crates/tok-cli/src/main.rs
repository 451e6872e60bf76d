//! The `tok` command: arguments, files, progress and exit codes. The work happens in the libraries.

#![deny(unsafe_code)]

mod allocator;
mod commands;
mod decimal;
mod exit;
mod files;
mod flags;
mod input;
mod output;
mod parallel;
mod progress;
mod saving;
mod terminal;
mod threads;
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
    /// The most threads to work on. It never changes the output [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroU16>,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let ready = files::prints().and_then(|()| threads::start(cli.threads));
    exit::report(ready.and_then(|()| cli.command.run()))
}
