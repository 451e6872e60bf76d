//! From a command's result to its message and exit code: 0 for success, 1 for bad data, 2 for bad usage.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

use tok_corpus::Fault;

use crate::terminal;

/// A mistake in the arguments that the parser couldn't see.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn report(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let mut message = String::from("error");
    for cause in error.chain().map(ToString::to_string) {
        // Some errors already quote their cause.
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    if let Some(hint) = error.chain().find_map(hint) {
        message = format!("{message}\nhint: {hint}");
    }
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", terminal::escape_keeping_layout(&message));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

pub fn warn(message: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", terminal::escape(message));
}

/// The option that gets past an error. The libraries don't know the command's options.
fn hint(error: &(dyn std::error::Error + 'static)) -> Option<&'static str> {
    match error.downcast_ref() {
        Some(tok::formats::Error::Inexact { .. }) => return Some("--force writes the file all the same"),
        Some(tok::formats::Error::NoPattern { .. }) => return Some("give it with --pattern PATTERN"),
        _ => {}
    }
    Some(match error.downcast_ref::<tok_corpus::Error>()?.fault() {
        Fault::Encoding => {
            "name the file's encoding with --encoding NAME, or replace invalid bytes with --lossy"
        }
        Fault::LoneSurrogate => "--lossy replaces lone surrogates",
        Fault::LineTooLong => "raise the limit with --max-line-bytes N",
        Fault::TextTooLong => "use --input lines, or --max-text-bytes N",
        Fault::NoField => "choose the field with --field NAME",
        Fault::NoColumn => "--field NAME reads a column, and --input text reads the file as one document",
        Fault::AmbiguousQuotes => {
            "--input plain-tsv keeps such quotes, and --input csv takes them for quoting"
        }
        Fault::LooksLikeJsonLines => {
            "--input jsonl reads its records, and --input text reads it as one document"
        }
        Fault::LooksLikeJsonArray => {
            "write a record on each line, as `jq -c '.[]'` does, or read it as one document with --input text"
        }
        _ => return None,
    })
}
