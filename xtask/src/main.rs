//! `cargo xtask`: golden tests, benchmarks, generated files and release checks.

#![forbid(unsafe_code)]

mod api;
mod bench;
mod cache;
mod catalog;
mod converted;
mod corpora;
mod dialogues;
mod dist;
mod fetch;
mod golden;
mod install;
mod models;
mod node;
mod package;
mod process;
mod python;
mod toolchain;
mod torch;
mod unavailable;
mod unicode;

use std::process::ExitCode;

const USAGE: &str = "\
cargo xtask golden [OPTION] [SUITE[:FILTER]]...    check against the reference libraries; --record or --quick
cargo xtask compare FILE...                        compare tokenizer files with their references, live
cargo xtask bench [NAME] [ARGUMENT]...             print a benchmark's table
cargo xtask unicode [--check]                      write or verify the generated Unicode tables
cargo xtask api                                    check that what the release's docs show still works
cargo xtask install [CHECK]...                     install in each way that the README gives, outside the checkout
cargo xtask dist [--dev] [PART]...                 build what a release would upload, into target/dist

Downloads, corpora and Python environments are kept in $TOK_CACHE, or else in target/tok-cache.";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match args.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("golden", rest)) => golden::run(rest),
        Some(("compare", rest)) => golden::compare_files(rest),
        Some(("bench", rest)) => bench::run(rest),
        Some(("unicode", rest)) => unicode::run(rest),
        Some(("api", rest)) => api::run(rest),
        Some(("dist", rest)) => dist::run(rest),
        Some(("install", rest)) => install::run(rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
