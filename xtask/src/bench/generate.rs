//! Generation speed on GPT-2: against transformers on torch, and between the ways of batching.
//!
//! `cargo xtask bench generate [transformers|batching|prompts]` runs one part alone. torch comes from
//! conda-forge through micromamba, unless `TOK_TORCH_PYTHON` names a Python that has it and transformers.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tok_batch::generate::{Config, Finish, Policy, Request, SeqBatchScheduler, Stats};
use tok_lm::Model;

use crate::cache;
use crate::models::GPT2;

pub fn run(args: &[String]) -> Result<()> {
    let parts = ["transformers", "batching", "prompts"];
    ensure!(args.iter().all(|arg| parts.contains(&&**arg)), "the arguments are {}", parts.join(", "));
    let wanted = |half: &str| args.is_empty() || args.iter().any(|arg| arg == half);
    let folder = GPT2.folder()?;
    let model = Model::load(&folder)?;
    if wanted("batching") {
        compare_batching(&model)?;
    }
    if wanted("prompts") {
        compare_prompts(&model)?;
    }
    if wanted("transformers") {
        compare_with_transformers(&model, &folder)?;
    }
    Ok(())
}

/// How long some requests took, and what they gave.
#[derive(Clone, Deserialize)]
struct Timed {
    seconds: f64,
    ids: Vec<Vec<u32>>,
    #[serde(skip)]
    stats: Stats,
}

impl Timed {
    fn rate(&self) -> f64 {
        self.ids.concat().len() as f64 / self.seconds
    }
}

fn fastest(runs: &[Timed]) -> Result<&Timed> {
    runs.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("nothing was timed")
}

/// Generates greedily. Each request is a prompt and its exact number of new tokens.
fn generate(model: &Model, config: Config, requests: &[(Vec<u32>, usize)]) -> Result<Timed> {
    let started = Instant::now();
    let mut scheduler = SeqBatchScheduler::new(model.clone(), config)?;
    for (uid, (prompt, tokens)) in (0..).zip(requests) {
        scheduler.add_request(uid, Request::new(&prompt[..]).max_new_tokens(*tokens).end_tokens([]))?;
    }
    scheduler.increment_forward(usize::MAX);
    let mut outputs = scheduler.collect_results();
    let seconds = started.elapsed().as_secs_f64();
    ensure!(outputs.iter().all(|output| output.finish == Finish::Length), "a request failed");
    outputs.sort_by_key(|output| output.uid);
    Ok(Timed {
        seconds,
        ids: outputs.into_iter().map(|output| output.ids).collect(),
        stats: scheduler.stats(),
    })
}

/// A number from 0 to 1 that follows from its name.
fn uniform(name: String) -> f64 {
    f64::from(u32::from_str_radix(&cache::sha256(name)[..8], 16).unwrap_or(0)) / 2f64.powi(32)
}

fn prompt(request: usize, length: usize) -> Vec<u32> {
    (0..length).map(|at| (50_000.0 * uniform(format!("token {request} {at}"))) as u32).collect()
}

/// The longest step until a request has its first token, in a scheduler to which `earlier` was added before.
fn longest_step(model: &Model, config: Config, earlier: Request, late: &[u32]) -> Result<f64> {
    let (mut scheduler, mut longest) = (SeqBatchScheduler::new(model.clone(), config)?, 0f64);
    scheduler.add_request(0, earlier)?;
    scheduler.init_forward();
    scheduler.add_request(1, Request::new(late))?;
    loop {
        let (started, tokens) = (Instant::now(), scheduler.increment_forward(1));
        longest = longest.max(started.elapsed().as_secs_f64());
        if tokens.iter().any(|token| token.uid == 1) {
            return Ok(longest);
        }
    }
}

fn compare_prompts(model: &Model) -> Result<()> {
    let shared = |request: usize| [prompt(0, 512), prompt(request, 16)].concat();
    let rows = [
        (
            "the first token, after 512 shared tokens and 16 own",
            Request::new(shared(1)).max_new_tokens(1),
            shared(2),
            5.0,
        ),
        (
            "a running request's longest wait, while 900 tokens enter",
            Request::new(prompt(1, 16)).end_tokens([]),
            prompt(2, 900),
            4.0,
        ),
    ];
    println!(
        "GPT-2, best of 3:\n\n| time to | without reuse and slices | with | ratio | target |\n|---|--:|--:|--:|--:|"
    );
    for (name, earlier, late, target) in rows {
        let mut best = [f64::MAX; 2];
        for _ in 0..3 {
            for (best, config) in best.iter_mut().zip([Config::new(), tok_generate::Generator::config()]) {
                *best = best.min(longest_step(model, config, earlier.clone(), &late)? * 1e3);
            }
        }
        let (ratio, [before, after]) = (best[0] / best[1], best);
        let missed = if ratio < target { " **missed**" } else { "" };
        println!("| {name} | {before:.0} ms | {after:.0} ms | {ratio:.1} | {target}{missed} |");
    }
    println!();
    Ok(())
}

fn compare_batching(model: &Model) -> Result<()> {
    // Log-uniform, so that most are short and a few are long.
    let length = |name: String, low: f64, high: f64| (low * (high / low).powf(uniform(name))) as usize;
    let request =
        |i| (prompt(i, length(format!("prompt {i}"), 4.0, 64.0)), length(format!("new {i}"), 4.0, 128.0));
    let requests: Vec<_> = (0..64).map(request).collect();
    let ways = [
        ("static", Config::new().rolling(false)),
        ("rolling, length groups", Config::new()),
        ("rolling, threshold 0.5", Config::new().policy(Policy::Threshold(0.5))),
    ];
    let mut runs = vec![Vec::new(); ways.len()];
    for _ in 0..2 {
        for ((_, config), runs) in ways.iter().zip(&mut runs) {
            runs.push(generate(model, config.max_batch(8), &requests)?);
        }
    }

    println!(
        "GPT-2, 64 requests with 4 to 64 prompt tokens and 4 to 128 new ones, 8 at a time, best of 2:\n"
    );
    println!("| batching | tokens/s | × static | forward passes | padding | time in merge and trim |");
    println!("|---|--:|--:|--:|--:|--:|");
    let baseline = fastest(&runs[0])?;
    for ((name, _), runs) in ways.iter().zip(&runs) {
        let run @ Timed { seconds, stats, .. } = fastest(runs)?;
        ensure!(run.ids == baseline.ids, "{name} gave other tokens than static batching");
        let (rate, ratio, passes) = (run.rate(), run.rate() / baseline.rate(), stats.passes);
        let padding = 100.0 * stats.padded_cells as f64 / stats.cells as f64;
        let merging = 100.0 * stats.batching_time.as_secs_f64() / seconds;
        println!("| {name} | {rate:.0} | {ratio:.2} | {passes} | {padding:.0}% | {merging:.2}% |");
    }
    println!();
    Ok(())
}

fn compare_with_transformers(model: &Model, folder: &Path) -> Result<()> {
    const TOKENS: usize = 48;
    let threads = std::thread::available_parallelism()?.get();
    let mut peer = Transformers::start(folder, threads)?;
    println!("GPT-2, greedy, 16 prompt tokens and {TOKENS} new ones, {threads} threads, best of 3:\n");
    println!("| batch | tok, tokens/s | transformers, tokens/s | ratio |\n|--:|--:|--:|--:|");
    for batch in [1, 8] {
        let prompts: Vec<_> = (0..batch).map(|request| prompt(request, 16)).collect();
        let requests: Vec<_> = prompts.iter().map(|prompt| (prompt.clone(), TOKENS)).collect();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            theirs.push(peer.generate(&prompts, TOKENS)?);
            ours.push(generate(model, Config::new().max_batch(batch), &requests)?);
        }
        ensure!(ours[0].ids == theirs[0].ids, "at batch {batch}, transformers gave other tokens");
        let (ours, theirs) = (fastest(&ours)?.rate(), fastest(&theirs)?.rate());
        println!("| {batch} | {ours:.0} | {theirs:.0} | {:.2} |", ours / theirs);
    }
    Ok(())
}

/// A running xtask/python/generate_speed.py.
struct Transformers {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Transformers {
    fn start(folder: &Path, threads: usize) -> Result<Self> {
        let python = crate::torch::python()?;
        let mut command = Command::new(&python);
        command
            .arg(cache::workspace().join("xtask/python/generate_speed.py"))
            .arg(folder)
            .arg(threads.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| python.display().to_string())?;
        let replies = BufReader::new(child.stdout.take().context("no pipe from Python")?);
        Ok(Self { child, replies })
    }

    fn generate(&mut self, prompts: &[Vec<u32>], tokens: usize) -> Result<Timed> {
        let job = serde_json::json!({ "prompts": prompts, "tokens": tokens });
        writeln!(self.child.stdin.as_mut().context("no pipe to Python")?, "{job}")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        serde_json::from_str(&reply).context("transformers gave no answer")
    }
}

impl Drop for Transformers {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.child.wait();
    }
}
