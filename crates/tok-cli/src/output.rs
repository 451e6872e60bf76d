//! The output options that commands share, and the place where results go.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use tok_corpus::OutputFile;

use crate::files::{self, Use};
use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// How to print results
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
    /// Write to this file, whole or not at all, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people and pipes
    Text,
    /// One JSON object a line
    Jsonl,
}

impl OutputArgs {
    pub fn open(&self) -> Result<Output> {
        let file =
            self.out.as_ref().map(|path| files::create(path, Use::Edit).map(|file| (file, path.clone())));
        let file = file.transpose()?;
        let terminal =
            file.as_ref().map_or_else(|| io::stdout().is_terminal(), |(file, _)| file.is_terminal());
        Ok(Output { terminal, file, format: self.output })
    }
}

/// Standard output or a file.
pub struct Output {
    file: Option<(OutputFile, PathBuf)>,
    terminal: bool,
    format: Format,
}

impl Output {
    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    /// Writes whole characters at once. For a terminal, control characters are escaped.
    pub fn print(&mut self, bytes: &[u8]) -> Result<()> {
        let escaped = self.terminal.then(|| match self.format {
            Format::Text => terminal::escape_keeping_layout(&String::from_utf8_lossy(bytes)).into_owned(),
            Format::Jsonl => terminal::escape_json(&String::from_utf8_lossy(bytes)),
        });
        let bytes = escaped.as_ref().map_or(bytes, String::as_bytes);
        if let Some((file, path)) = &mut self.file {
            return file.write_all(bytes).with_context(|| path.display().to_string());
        }
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush()).context("standard output")
    }

    /// Gives a file its name. Without this call, there is no file.
    pub fn finish(self) -> Result<()> {
        Ok(self.file.map_or(Ok(()), |(file, _)| file.commit())?)
    }
}

/// Appends `value` as one line of JSON.
pub fn json_line(out: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.push(b'\n');
    Ok(())
}

/// The JSON line of a command that gives text.
#[derive(Serialize)]
pub struct TextLine<'a> {
    pub text: &'a str,
}
