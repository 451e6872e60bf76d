//! `cargo xtask bench c`: each call of the shared library beside the engine's own, on documents and on short lines.
//!
//! Each pass has a process of its own, on both sides, and knows the texts' lengths before the clock starts.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use tok::{DecodeOptions, EncodeOptions, Encoding};
use tok_chat::{Chat, ChatOptions, PromptOptions, Request, Tools};

use super::printed::figures;
use crate::dist::{self, Dist};
use crate::{corpora, process};

const VOCABULARY: &str = "o200k_base";
const CALLS: [&str; 8] = ["encode", "offsets", "count", "batch", "decode", "stream", "prompt", "parser"];
const TEMPLATE: &str = "{% for it in messages %}{{ it.role }}\n{{ it.content }}<|endoftext|>{% endfor %}\
    {% if add_generation_prompt %}assistant\n{% endif %}";
const ROUNDS: usize = 9;
const BYTES: usize = 16_000_000;

pub fn run(args: &[String]) -> Result<()> {
    if let [vocabulary, template, call, file] = args {
        return engine(vocabulary, template, call, file.as_ref());
    }
    let folder = tempfile::tempdir()?;
    let dist = Dist { folder: folder.path().to_owned(), is_release: true };
    let program = dist::c::compile(&dist::c::archive(&dist)?, &folder.path().join("prefix"), "speed")?;
    let file = folder.path().join("texts");
    println!(
        "| C's MB/s, and its share of Rust's | {} |\n|---{}|",
        CALLS.join(" | "),
        "|--:".repeat(CALLS.len())
    );
    for corpus in corpora::benchmark()? {
        for (kind, size) in [("documents", 4096), ("lines", 48)] {
            let mut texts = corpus.stretches(size, BYTES);
            texts.retain(|text| !text.contains('\0'));
            let joined = texts.join("\0");
            let request = |text| json!({"messages": [{"role": "user", "content": text}]}).to_string();
            let requests = Vec::from_iter(texts.iter().map(request)).join("\0");
            let cell = |call: &&str| {
                fs::write(&file, if *call == "prompt" { &requests } else { &joined })?;
                let [c, rust] = race(&program, call, &file)?;
                Ok(format!("{:.0}, {:.2}", joined.len() as f64 / 1e6 / c, rust / c))
            };
            let cells = CALLS.iter().map(cell).collect::<Result<Vec<_>>>()?;
            println!("| {}, {kind} | {} |", corpus.name, cells.join(" | "));
        }
    }
    println!("\nThe target is 0.95.");
    Ok(())
}

/// The best seconds of C and of Rust, which take turns.
fn race(program: &Path, call: &str, file: &Path) -> Result<[f64; 2]> {
    let mut sides = [Command::new(program), Command::new(std::env::current_exe()?)];
    sides[1].args(["bench", "c"]);
    for side in &mut sides {
        side.args([VOCABULARY, TEMPLATE, call]).arg(file).env("RAYON_NUM_THREADS", "1");
    }
    let mut best = [f64::MAX; 2];
    for _ in 0..ROUNDS {
        let [c, rust] = sides.each_mut().map(|side| figures(&process::output(side)?));
        let (c, rust) = (c?, rust?);
        ensure!(c.1 == rust.1, "{call} gives {} values in C, and {} in Rust", c.1, rust.1);
        best = [best[0].min(c.0), best[1].min(rust.0)];
    }
    Ok(best)
}

/// What xtask/c/speed.c does, in Rust.
fn engine(vocabulary: &str, template: &str, call: &str, file: &Path) -> Result<()> {
    let (tokenizer, joined) = (tok::load(vocabulary)?, fs::read_to_string(file)?);
    let texts = Vec::from_iter(joined.split('\0'));
    let (encoding, decoding) = (EncodeOptions::new(), DecodeOptions::new());
    let (mut ids, mut ends, mut full, mut text) =
        (Vec::new(), Vec::new(), Encoding::default(), String::new());
    if ["decode", "stream", "parser"].contains(&call) {
        tokenizer.encode_batch_into(&texts, &encoding, &mut ids, &mut ends)?;
    }
    let mut stream = tokenizer.decode_stream(&[], &decoding);
    let chat = Chat::new(&tokenizer, ChatOptions::new().template(template))?;
    let mut parser = chat.parser(&[], &Tools::default())?;
    let (start, mut total) = (Instant::now(), 0);
    match call {
        "encode" => {
            for text in &texts {
                ids.clear();
                tokenizer.encode_into(text, &encoding, &mut ids)?;
                total += ids.len();
            }
        }
        "offsets" => {
            for text in &texts {
                tokenizer.encode_full_into(text, &encoding, &mut full)?;
                total += black_box(full.offsets()).len();
            }
        }
        "count" => total = texts.iter().map(|text| tokenizer.count(text, &encoding)).sum::<Result<_, _>>()?,
        "batch" => {
            for batch in texts.chunks(256) {
                ids.clear();
                ends.clear();
                tokenizer.encode_batch_into(batch, &encoding, &mut ids, &mut ends)?;
                total += ids.len();
            }
        }
        "decode" => {
            for (start, &end) in [0].iter().chain(&ends).zip(&ends) {
                text.clear();
                tokenizer.decode_into(&ids[*start..end], &decoding, &mut text)?;
                total += text.len();
            }
        }
        "stream" => total = ids.iter().map(|&id| stream.push(id).len()).sum(),
        "prompt" => {
            for json in &texts {
                total += chat.prompt(&Request::from_json(json)?, &PromptOptions::new())?.ids.len();
            }
        }
        "parser" => total = ids.iter().filter(|&&id| !parser.push(id).is_empty()).count(),
        _ => bail!("the calls are {}", CALLS.join(", ")),
    }
    println!("{} {total}", start.elapsed().as_secs_f64());
    Ok(())
}
