//! Prints the results in input order, and the text of the first unfinished one as it grows.

use std::collections::VecDeque;
use std::io::Write;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::value::RawValue;
use tok_generate::{Finish, Generator, Options, Prompt, Shape, Update};
use tok_lm::Model;

use crate::exit::warn;
use crate::output::{Format, Output, json_line};

/// How many finished results may wait behind a slow request.
const BACKLOG: usize = 4096;

/// One document of the input: a prompt with its options, or why it isn't one.
pub struct Submission {
    pub place: String,
    pub request: Result<(Prompt, Options)>,
}

pub struct Session {
    generator: Generator<Model>,
    output: Output,
    format: Format,
    /// The unprinted requests, in order.
    jobs: VecDeque<Job>,
    printed: u64,
    failed: u64,
}

struct Job {
    place: String,
    /// One that was refused has none.
    uid: Option<u64>,
    /// Which of its request's answers it is, if there are several.
    index: Option<usize>,
    so_far: Update,
    /// How many bytes of the text have been printed.
    shown: usize,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    ids: &'a [u32],
    text: &'a str,
    finish: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    logprobs: Option<Vec<Likelihood>>,
}

#[derive(Serialize)]
struct Likelihood {
    id: u32,
    token: String,
    logprob: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<Vec<Likelihood>>,
}

impl Session {
    pub fn new(generator: Generator<Model>, output: Output, format: Format) -> Self {
        Self { generator, output, format, jobs: VecDeque::new(), printed: 0, failed: 0 }
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether to read another request. A queue of one batch is enough to keep the batch full.
    pub fn has_room(&self, max_batch: usize) -> bool {
        self.generator.queued() < max_batch && self.jobs.len() < max_batch.saturating_add(BACKLOG)
    }

    pub fn submit(&mut self, Submission { place, request }: Submission) {
        let job = |uid, index, so_far| Job { place: place.clone(), uid, index, so_far, shown: 0 };
        match request.and_then(|(prompt, options)| Ok(self.generator.submit_all(&prompt, &options)?)) {
            Ok(uids) => {
                let each = |(at, &uid)| job(Some(uid), (uids.len() > 1).then_some(at), Update::default());
                self.jobs.extend(uids.iter().enumerate().map(each));
            }
            Err(error) => {
                let mut failed = Update::default();
                failed.finish = Some(Finish::Failed(format!("{error:#}")));
                self.jobs.push_back(job(None, None, failed));
            }
        }
    }

    /// Takes one step, and prints what can be printed. Returns the results that it has printed to their end.
    pub fn step(&mut self) -> Result<Vec<Update>> {
        let mut jobs = self.jobs.iter_mut();
        for update in self.generator.step() {
            jobs.find(|job| job.uid == Some(update.uid))
                .into_iter()
                .zip([update])
                .for_each(|(job, it)| job.so_far.append(it));
        }
        let mut done = Vec::new();
        while let Some(job) = self.jobs.front_mut() {
            if self.format == Format::Text {
                self.output.print(&job.so_far.text.as_bytes()[job.shown..])?;
                job.shown = job.so_far.text.len();
            }
            let Some(finish) = job.so_far.finish.clone() else { break };
            let Some(Job { place, index, so_far, .. }) = self.jobs.pop_front() else { break };
            self.print_end(&place, index, &so_far, &finish)?;
            done.push(so_far);
        }
        Ok(done)
    }

    pub fn finish(self) -> Result<()> {
        // Every request has its line, failed or not, so an output file is whole.
        self.output.finish()?;
        ensure!(self.failed == 0, "{} of {} requests failed", self.failed, self.printed);
        Ok(())
    }

    fn print_end(
        &mut self,
        place: &str,
        index: Option<usize>,
        result: &Update,
        finish: &Finish,
    ) -> Result<()> {
        let (error, mut line) = (if let Finish::Failed(why) = finish { Some(why) } else { None }, Vec::new());
        let likelihood = |(id, logprob): (u32, f32), top| {
            let token =
                String::from_utf8_lossy(self.generator.tokenizer().token_bytes(id).unwrap_or_default());
            Likelihood { id, token: token.into_owned(), logprob, top }
        };
        let logprobs = result.logprobs.as_ref().map(|all| {
            let top = |top: &[(u32, f32)]| Some(top.iter().map(|&it| likelihood(it, None)).collect());
            all.iter().map(|it| likelihood((it.id, it.logprob), top(&it.top))).collect()
        });
        match self.format {
            Format::Text => writeln!(line)?,
            Format::Jsonl => {
                let (ids, text) = (&result.ids, &result.text);
                let message = result
                    .message()
                    .map(|it| RawValue::from_string(it.to_json(Shape::Message)))
                    .transpose()?;
                json_line(
                    &mut line,
                    &Line { index, ids, text, finish: finish.name(), message, error, logprobs },
                )?;
            }
        }
        self.output.print(&line)?;
        error.into_iter().for_each(|why| warn(&format!("error: {place}: {why}")));
        (self.printed, self.failed) = (self.printed + 1, self.failed + u64::from(error.is_some()));
        Ok(())
    }
}
