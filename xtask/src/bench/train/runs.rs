//! What the tables of training share: our command, a larger corpus, and the cost of a process.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, python};

pub struct Bench {
    pub tok: PathBuf,
    pub folder: tempfile::TempDir,
    pub threads: String,
}

pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Bench {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn ours(&self, model: &str, size: usize, out: &str) -> Command {
        let mut tok = Command::new(&self.tok);
        tok.args([
            "train",
            "--input",
            "lines",
            "--held-out",
            "0",
            "--threads",
            &self.threads,
            "--model",
            model,
        ]);
        tok.args(["--vocab-size", &size.to_string(), "-o"]).args([self.path(out), self.path("corpus.txt")]);
        tok
    }
}

/// Ten copies of a text, in each of which the small ASCII letters are `step` further round the alphabet.
pub fn ten_times(text: &str, step: u8) -> Vec<u8> {
    let shift =
        |byte: u8, by: u8| if byte.is_ascii_lowercase() { b'a' + (byte - b'a' + by) % 26 } else { byte };
    (0..10).flat_map(|copy| text.bytes().map(move |byte| shift(byte, copy * step))).collect()
}

/// The best of three runs, or of as many as start within five seconds.
pub fn fastest(command: &Command) -> Result<Cost> {
    let (start, mut best) = (std::time::Instant::now(), measure(command)?);
    for _ in (1..3).take_while(|_| start.elapsed().as_secs() < 5) {
        best = std::cmp::min_by(best, measure(command)?, |a, b| a.seconds.total_cmp(&b.seconds));
    }
    Ok(best)
}

pub fn measure(command: &Command) -> Result<Cost> {
    let mut script = python::TOOLS.script("train.py")?;
    let printed = process::output(script.arg("measure").arg(command.get_program()).args(command.get_args()))?;
    let (seconds, bytes) =
        printed.lines().last().and_then(|line| line.split_once(' ')).context("no figures")?;
    Ok(Cost { seconds: seconds.parse()?, megabytes: bytes.parse::<f64>()? / 1e6 })
}
