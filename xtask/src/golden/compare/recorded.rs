//! The committed results of the references: a digest of each aspect of each block of inputs.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::reference::{Input, Outcome};
use crate::cache;

const HEADER: &str = "# Written by `cargo xtask golden --record`, from the reference libraries' results.\n\
                      # tokenizer\tblock\tinputs ids text offsets labels\n\
                      # A row `exceptions` counts the inputs under each, and has a digest of our answers to them.\n";

/// What stands for the labels where the reference has none.
const NO_LABELS: &str = "-";

/// The digests of one block, separated by spaces. `labels` are type ids, word indices and the special mask.
pub fn digests(inputs: &[Input], outcomes: &[Outcome], labels: bool) -> Result<String> {
    let mut aspects: [Vec<u8>; 5] = Default::default();
    let [given, ids, text, offsets, rest] = &mut aspects;
    serde_json::to_writer(given, inputs)?;
    for outcome in outcomes {
        match outcome {
            Outcome::Answer(answer) => {
                serde_json::to_writer(&mut *ids, &answer.ids)?;
                serde_json::to_writer(&mut *text, &answer.text)?;
                serde_json::to_writer(&mut *offsets, &answer.offsets)?;
                serde_json::to_writer(&mut *rest, &(&answer.type_ids, &answer.words, &answer.special))?;
            }
            Outcome::Error(_) => ids.extend(b"error"),
            Outcome::Panic(_) => ids.extend(b"panic"),
        }
    }
    let mut digests = aspects.map(|bytes| cache::sha256(bytes)[..12].to_owned());
    if !labels {
        digests[4] = NO_LABELS.to_owned();
    }
    Ok(digests.join(" "))
}

pub fn has_labels(digests: &str) -> bool {
    !digests.ends_with(NO_LABELS)
}

/// One suite's file.
pub struct Recorded {
    path: PathBuf,
    blocks: BTreeMap<String, String>,
}

impl Recorded {
    pub fn open(path: PathBuf) -> Result<Self> {
        let file = if path.exists() { fs::read_to_string(&path)? } else { String::new() };
        let rows =
            file.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once('\t'));
        Ok(Self { blocks: rows.map(|(key, digests)| (key.to_owned(), digests.to_owned())).collect(), path })
    }

    pub fn get(&self, tokenizer: &str, block: &str) -> Option<&str> {
        self.blocks.get(&format!("{tokenizer}\t{block}")).map(String::as_str)
    }

    /// Replaces all of one tokenizer's blocks, and writes the file.
    pub fn replace(&mut self, tokenizer: &str, blocks: Vec<(&str, String)>) -> Result<()> {
        self.blocks.retain(|key, _| key.split('\t').next() != Some(tokenizer));
        self.blocks
            .extend(blocks.into_iter().map(|(block, digests)| (format!("{tokenizer}\t{block}"), digests)));
        let rows: Vec<String> =
            self.blocks.iter().map(|(key, digests)| format!("{key}\t{digests}\n")).collect();
        fs::create_dir_all(self.path.parent().context("a file has a folder")?)?;
        Ok(fs::write(&self.path, HEADER.to_owned() + &rows.concat())?)
    }
}
