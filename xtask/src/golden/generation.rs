//! The searches on real models, against continuations recorded from transformers 4.55.4 (f32, one prompt
//! at a time). To add a case, add a line with its model, prompt and search to generation.jsonl, and record.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tok::Tokenizer;
use tok_batch::generate::{
    Beam, Config, Contrastive, HiddenLayer, LmAdapter, LmInfo, LmInput, LmOutput, ModelError, Request,
    Search, SeqBatchScheduler, Tensor,
};
use tok_lm::Model;

use super::Run;
use crate::models::{GPT2, HubModel, SMOLLM2};
use crate::{cache, process, torch};

#[derive(Deserialize)]
struct Case {
    model: String,
    prompt: String,
    search: String,
    beams: Option<usize>,
    top_k: Option<usize>,
    alpha: Option<f32>,
    max_new_tokens: usize,
    #[serde(default)]
    ids: Vec<u32>,
    #[serde(default)]
    text: String,
}

/// GPT-2 with contrastive search on the embedding layer: the prompt, the steps taken once it has been
/// added, and its continuation. transformers has no such search, so `--record` leaves these as they are.
const ON_EMBEDDINGS: [(&str, usize, &str); 4] = [
    (
        "DeepMind Company is",
        0,
        " a leading provider of advanced AI solutions for businesses, government agencies and individuals. \
         We offer a wide range of services including research, development",
    ),
    (
        "Memories follow me left and right. I can",
        2,
        "'t wait to see what happens next.\n\nAdvertisements<|endoftext|>",
    ),
    (
        "There's a time that I remember, when I did not know",
        2,
        " what to do with myself. I felt like I was going to die. I thought",
    ),
    (
        "A person gets sent back",
        0,
        " to prison for life.\n\nBut if you're lucky, you can escape from prison and live happily ever after.\n",
    ),
];

pub fn run(run: &mut Run) -> Result<()> {
    let path = run.expected("generation.jsonl");
    let file = fs::read_to_string(&path)?;
    let cases: Vec<Case> = file.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let models = [GPT2, SMOLLM2];
    ensure!(
        cases.iter().all(|case| models.iter().any(|hub| hub.name == case.model)),
        "a case has an unknown model"
    );
    for hub in models {
        if run.record {
            run.check(hub.name, || record(&hub, &path));
            continue;
        }
        let cases: Vec<&Case> = cases.iter().filter(|case| case.model == hub.name).collect();
        let mut loaded = None;
        let mut check = |name: &str, check: &dyn Fn(&Subject) -> Result<String>| {
            run.check(&format!("{}, {name}", hub.name), || match &loaded {
                Some(subject) => check(subject),
                None => check(loaded.insert(Subject::load(&hub)?)),
            });
        };
        check("alone", &|subject| subject.check_cases(&cases, 1, 0));
        check("in one batch", &|subject| subject.check_cases(&cases, cases.len(), 0));
        check("staggered", &|subject| subject.check_cases(&cases, cases.len(), 3));
        check("logits", &|subject| subject.check_logits(&cases));
        if hub.name == GPT2.name {
            check("contrastive on embeddings", &Subject::check_on_embeddings);
        }
    }
    Ok(())
}

/// Has transformers answer the model's cases again.
fn record(hub: &HubModel, cases: &Path) -> Result<String> {
    let mut python = std::process::Command::new(torch::python()?);
    python.arg(cache::workspace().join("xtask/python/generation.py")).arg(hub.name).arg(hub.folder()?);
    Ok(format!("recorded {} continuations", process::output(python.arg(cases))?.trim()))
}

/// Adds each request and takes its number of steps, then drains. Returns the continuations in order.
fn generate(
    model: impl LmAdapter,
    max_batch: usize,
    arrivals: Vec<(Request, usize)>,
) -> Result<Vec<Vec<u32>>> {
    let (mut scheduler, count) =
        (SeqBatchScheduler::new(model, Config::new().max_batch(max_batch))?, arrivals.len());
    for (uid, (request, steps)) in (0..).zip(arrivals) {
        scheduler.add_request(uid, request)?;
        scheduler.increment_forward(steps);
    }
    scheduler.increment_forward(usize::MAX);
    let mut outputs = scheduler.collect_results();
    ensure!(count > 0 && outputs.len() == count, "{count} requests gave {} results", outputs.len());
    outputs.sort_by_key(|output| output.uid);
    Ok(outputs.into_iter().map(|output| output.ids).collect())
}

struct Subject {
    model: Model,
    tokenizer: Tokenizer,
}

impl Subject {
    fn load(hub: &HubModel) -> Result<Self> {
        let folder = hub.folder()?;
        Ok(Self { model: Model::load(&folder)?, tokenizer: tok::load(folder.join("tokenizer.json"))? })
    }

    fn request(&self, case: &Case) -> Result<Request> {
        let search = match (case.search.as_str(), case.beams, case.top_k.zip(case.alpha)) {
            ("greedy", ..) => Search::Greedy,
            ("beam", Some(beams), _) => Beam::new(beams).into(),
            ("contrastive", _, Some((top_k, alpha))) => Contrastive::new(top_k, alpha).into(),
            (other, ..) => bail!("the search {other} is unknown or lacks its options"),
        };
        Ok(Request::new(self.tokenizer.encode(&case.prompt)?)
            .search(search)
            .max_new_tokens(case.max_new_tokens))
    }

    fn check_cases(&self, cases: &[&Case], max_batch: usize, steps_apart: usize) -> Result<String> {
        let arrivals =
            cases.iter().map(|case| Ok((self.request(case)?, steps_apart))).collect::<Result<_>>()?;
        for (case, ids) in cases.iter().zip(generate(self.model.clone(), max_batch, arrivals)?) {
            let text = self.tokenizer.decode(&ids)?;
            let Case { search, prompt, text: expected, .. } = case;
            ensure!(
                ids == case.ids && text == *expected,
                "{search} on {prompt:?} gave {text:?}, not {expected:?}"
            );
        }
        Ok(format!("{} continuations", cases.len()))
    }

    fn check_on_embeddings(&self) -> Result<String> {
        let search = Contrastive::new(5, 0.6).layer(HiddenLayer::Embedding);
        let mut arrivals = Vec::new();
        for (prompt, steps, _) in ON_EMBEDDINGS {
            arrivals
                .push((Request::new(self.tokenizer.encode(prompt)?).search(search).max_length(30), steps));
        }
        for ((prompt, _, expected), ids) in
            ON_EMBEDDINGS.iter().zip(generate(self.model.clone(), 8, arrivals)?)
        {
            let text = self.tokenizer.decode(&ids)?;
            ensure!(text == *expected, "{prompt:?} gave {text:?}, not {expected:?}");
        }
        Ok(format!("{} continuations", ON_EMBEDDINGS.len()))
    }

    /// Measures how far company moves the first case's logits, at batch sizes up to all the cases.
    fn check_logits(&self, cases: &[&Case]) -> Result<String> {
        let logits = |cases: &[&Case]| -> Result<Vec<f32>> {
            let mut requests = Vec::new();
            for case in cases {
                requests.push((self.request(case)?.search(Search::Greedy).end_tokens([]), 0));
            }
            let last = self.tokenizer.encode(&cases[0].prompt)?.len() as u32 - 1;
            let mut watched = Watched { model: self.model.clone(), position: last, logits: Vec::new() };
            generate(&mut watched, cases.len(), requests)?;
            Ok(watched.logits)
        };
        let alone = logits(&cases[..1])?;
        let mut greatest = 0f32;
        for size in [cases.len() / 2, cases.len()] {
            let together = logits(&cases[..size])?;
            ensure!(together.len() == alone.len(), "the request took another number of passes in a batch");
            greatest = alone.iter().zip(together).fold(greatest, |most, (a, b)| most.max((a - b).abs()));
        }
        ensure!(greatest < 1e-3, "sharing a batch moved a logit by {greatest}");
        Ok(format!("sharing a batch moves {} logits by at most {greatest}", alone.len()))
    }
}

/// A model that keeps the logits of one prompt, which it tells from the others by its length.
struct Watched {
    model: Model,
    position: u32,
    logits: Vec<f32>,
}

impl LmAdapter for Watched {
    type Tensor = Tensor;

    fn info(&self) -> LmInfo {
        self.model.info()
    }

    fn forward(&mut self, input: &LmInput<'_, Tensor>) -> Result<LmOutput<Tensor>, ModelError> {
        let output = self.model.forward(input)?;
        let mut rows =
            input.positions.chunks(input.columns).zip(output.logits.chunks(self.info().vocab_size));
        let watched = rows.find(|(positions, _)| positions.last() == Some(&self.position));
        self.logits.extend(watched.context("the watched prompt isn't in the batch")?.1);
        self.position += 1;
        Ok(output)
    }
}
