//! The reference libraries, asked live through xtask/python/reference.py.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::exceptions::Exception;
use crate::python;

/// One call of `encode`.
#[derive(Clone, Debug, Serialize)]
pub struct Input {
    pub text: String,
    pub pair: Option<String>,
    pub template: bool,
}

impl Input {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), pair: None, template: true }
    }
}

/// How a call went.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub enum Outcome {
    Answer(Answer),
    Error(String),
    Panic(String),
}

/// An encoding and its decoded text. Only tokenizers has the fields after `offsets`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub ids: Vec<u32>,
    /// `None` if decoding panicked.
    pub text: Option<String>,
    /// In bytes.
    pub offsets: Vec<(usize, usize)>,
    pub type_ids: Vec<u32>,
    pub words: Vec<Option<usize>>,
    pub special: Vec<bool>,
    /// Which text of a pair each token is from. It serves to explain differences, and isn't compared.
    pub sequences: Vec<usize>,
}

/// The reference's answer after xtask/python/repairs.py has put right the faults whose causes it found.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Repaired {
    /// `None` if the reference panics while encoding.
    pub answer: Option<Answer>,
    /// In that case the ids alone, if another question has the same ones.
    pub ids: Option<Vec<u32>>,
    pub causes: Vec<Exception>,
    /// The offsets before `trim_offsets`. Only tokenizers has this field and the next.
    pub untrimmed: Vec<(usize, usize)>,
    /// For each text, the starts of the characters that the normalizer aligns nothing with.
    pub unaligned: Vec<Vec<usize>>,
}

/// A Python process that holds one tokenizer at a time.
pub struct Reference {
    child: Child,
    replies: BufReader<ChildStdout>,
    traits: Vec<String>,
}

impl Reference {
    pub fn start() -> Result<Self> {
        let mut script = python::REFERENCES.script("reference.py")?;
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no pipe from Python")?);
        Ok(Self { child, replies, traits: Vec::new() })
    }

    pub fn load(&mut self, path: &Path) -> Result<()> {
        self.traits = self.ask(&json!({ "load": path }))?;
        Ok(())
    }

    /// Whether the tokenizer has any of these: its library, the type of a normalizer, or `trim_offsets`.
    pub fn has(&self, traits: &[&str]) -> bool {
        self.traits.iter().any(|found| traits.contains(&found.as_str()))
    }

    pub fn encode(&mut self, inputs: &[Input]) -> Result<Vec<Outcome>> {
        self.ask(&json!({ "inputs": inputs }))
    }

    pub fn repair(&mut self, input: &Input) -> Result<Repaired> {
        self.ask(&json!({ "repair": input }))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &serde_json::Value) -> Result<T> {
        let requests = self.child.stdin.as_mut().context("no pipe to Python")?;
        requests.write_all(format!("{request}\n").as_bytes()).context("the reference has stopped")?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        let reply: Result<T, String> = serde_json::from_str(&line).context("the reference has stopped")?;
        reply.map_err(|error| anyhow!("the reference failed: {error}"))
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. How it ends no longer matters.
        let _ = self.child.wait();
    }
}
