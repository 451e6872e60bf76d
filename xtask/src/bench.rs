//! `cargo xtask bench`: the list of benchmarks. Each prints a Markdown table.

mod batch;
mod c;
mod chat;
mod chunk;
mod drop_ins;
mod encode;
mod generate;
mod large;
mod mutate;
mod pack;
mod printed;
mod python;
mod scaling;
mod train;
mod wasm;
mod words;

use anyhow::Result;

/// A benchmark gets the arguments after its name.
type Benchmark = fn(&[String]) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("encode", encode::run),
    ("generate", generate::run),
    ("train", train::run),
    ("words", words::run),
    ("batch", batch::run),
    ("mutate", mutate::run),
    ("chat", chat::run),
    ("chunk", chunk::run),
    ("scaling", scaling::run),
    ("large", large::run),
    ("pack", pack::run),
    ("python", python::run),
    ("c", c::run),
    ("wasm", wasm::run),
    ("drop-ins", drop_ins::run),
    ("calls", drop_ins::calls),
];

/// Runs the benchmark that the first argument names, or else `encode`.
pub fn run(args: &[String]) -> Result<()> {
    match BENCHMARKS.iter().find(|(name, _)| args.first().is_some_and(|first| first == name)) {
        Some((_, benchmark)) => benchmark(&args[1..]),
        None => encode::run(args),
    }
}
