//! Follows each request from its prompt to its printed result. Results print in input order, and the
//! text of the first unfinished one as it grows.

use std::collections::VecDeque;
use std::io::Write;

use anyhow::{Result, ensure};
use serde::Serialize;
use tok::{DecodeOptions, DecodeStream, Tokenizer};
use tok_batch::generate::{Finish, SeqBatchScheduler};
use tok_lm::Model;

use super::options::Options;
use crate::output::{Format, Output, json_line};
use crate::terminal;

/// How many finished results may wait behind a slow request.
const BACKLOG: usize = 4096;

/// One document of the input: a prompt with its options, or why it isn't one.
pub struct Submission {
    pub place: String,
    pub request: Result<(String, Options)>,
}

pub struct Session {
    scheduler: SeqBatchScheduler<Model>,
    tokenizer: Tokenizer,
    output: Output,
    format: Format,
    decoding: DecodeOptions,
    /// The unprinted requests. A request's uid is its index in the input, so the first has `printed`.
    jobs: VecDeque<Job>,
    printed: u64,
    failed: u64,
}

#[derive(Default)]
struct Job {
    place: String,
    decoder: Option<DecodeStream>,
    ids: Vec<u32>,
    text: String,
    /// How many bytes of the text have been printed.
    shown: usize,
    /// Once ended: the value of `finish`, or the error.
    end: Option<Result<&'static str, String>>,
}

#[derive(Serialize)]
struct Line<'a> {
    ids: &'a [u32],
    text: &'a str,
    finish: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
}

impl Session {
    pub fn new(
        scheduler: SeqBatchScheduler<Model>,
        tokenizer: Tokenizer,
        output: Output,
        format: Format,
        decoding: DecodeOptions,
    ) -> Self {
        Self { scheduler, tokenizer, output, format, decoding, jobs: VecDeque::new(), printed: 0, failed: 0 }
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether to read another request. A queue of one batch is enough to keep the batch full.
    pub fn has_room(&self, max_batch: usize) -> bool {
        self.scheduler.queued() < max_batch && self.jobs.len() < max_batch.saturating_add(BACKLOG)
    }

    pub fn submit(&mut self, Submission { place, request }: Submission) {
        let started = request.and_then(|(prompt, options)| self.start(&prompt, options));
        let job =
            started.unwrap_or_else(|error| Job { end: Some(Err(format!("{error:#}"))), ..Job::default() });
        self.jobs.push_back(Job { place, ..job });
    }

    /// Takes one step of the scheduler, and prints what can be printed.
    pub fn step(&mut self) -> Result<()> {
        let mut ended = Vec::new();
        for token in self.scheduler.increment_forward(1) {
            let job = &mut self.jobs[(token.uid - self.printed) as usize];
            job.push(token.id);
            if job.end.is_some() {
                ended.push(token.uid);
            }
        }
        for uid in ended {
            self.scheduler.cancel(uid);
        }
        for output in self.scheduler.collect_results() {
            self.jobs[(output.uid - self.printed) as usize].close(output.finish);
        }
        self.print()
    }

    pub fn finish(self) -> Result<()> {
        // Every request has its line, failed or not, so an output file is whole.
        self.output.finish()?;
        ensure!(self.failed == 0, "{} of {} requests failed", self.failed, self.printed);
        Ok(())
    }

    fn start(&mut self, prompt: &str, options: Options) -> Result<Job> {
        options.validate()?;
        let ids = self.tokenizer.encode(prompt)?;
        let decoder =
            self.tokenizer.decode_stream(&ids, &self.decoding).stop_at(options.stop.iter().flatten())?;
        self.scheduler.add_request(self.printed + self.jobs.len() as u64, options.request(ids))?;
        Ok(Job { decoder: Some(decoder), ..Job::default() })
    }

    fn print(&mut self) -> Result<()> {
        while let Some(job) = self.jobs.front_mut() {
            let Some(end) = &job.end else {
                if self.format == Format::Text {
                    self.output.print(&job.text.as_bytes()[job.shown..])?;
                    job.shown = job.text.len();
                }
                break;
            };
            let (text, mut line) = (&job.text, Vec::new());
            match self.format {
                Format::Text => writeln!(line, "{}", &text[job.shown..])?,
                Format::Jsonl => {
                    let (finish, error) = (*end.as_ref().unwrap_or(&"error"), end.as_ref().err());
                    json_line(&mut line, &Line { ids: &job.ids, text, finish, error })?;
                }
            }
            self.output.print(&line)?;
            if let Err(error) = end {
                warn(&format!("error: {}: {error}", job.place));
                self.failed += 1;
            }
            self.jobs.pop_front();
            self.printed += 1;
        }
        Ok(())
    }
}

impl Job {
    fn push(&mut self, id: u32) {
        // Beam search can settle several tokens in one step, and those after a stop don't count.
        let (None, Some(decoder)) = (&self.end, &mut self.decoder) else { return };
        self.ids.push(id);
        self.text.push_str(decoder.push(id));
        if decoder.stopped_by().is_some() {
            self.end = Some(Ok("stop"));
        }
    }

    fn close(&mut self, finish: Finish) {
        let (None, Some(mut decoder)) = (&self.end, self.decoder.take()) else { return };
        self.text.push_str(decoder.flush());
        self.end = Some(match finish {
            _ if decoder.stopped_by().is_some() => Ok("stop"),
            Finish::Failed(error) => Err(error.to_string()),
            Finish::Eos => Ok("eos"),
            _ => Ok("length"),
        });
    }
}

pub fn warn(message: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{}", terminal::escape(message));
}
