//! Dialogues to ids and masks, prompts, parsed replies and rollouts from Python, beside transformers.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tok_chat::{Chat, ChatOptions, PromptOptions, Request, Tools};

use crate::golden::chat::{MODELS, model_folder};
use crate::python::TRANSFORMERS;
use crate::{corpora, package, process};

const BYTES: usize = 8_000_000;

pub fn run(_: &[String]) -> Result<()> {
    let (folder, corpora) = (tempfile::tempdir()?, corpora::benchmark()?);
    let (site, text) = (package::build("release")?, folder.path().join("text"));
    let english = corpora.iter().find(|corpus| corpus.name == "english").context("a corpus is missing")?;
    fs::write(&text, english.documents(BYTES).join("\n"))?;
    println!("| model | dialogues | tok, with masks | transformers, without | ratio | target |");
    println!("|---|---|--:|--:|--:|--:|");
    let script = |name| {
        let mut script = TRANSFORMERS.script(name)?;
        script
            .env("PYTHONPATH", site.path())
            .env("RAYON_NUM_THREADS", "1")
            .env("TOKENIZERS_PARALLELISM", "false");
        anyhow::Ok(script)
    };
    for (name, tokenizer, config) in MODELS {
        let model = model_folder(tokenizer, config)?;
        print!("{}", process::output(script("chat_speed.py")?.arg(name).arg(model.path()).arg(&text))?);
    }
    let [_, (_, tokenizer, config)] = MODELS;
    let model = model_folder(tokenizer, config)?;
    println!("\n| call | µs | beside | µs |\n|---|--:|---|--:|");
    print!("{}", process::output(script("serving_speed.py")?.arg(model.path()).arg(&text))?);
    let each = push_time(&tok::load(model.path())?, &english.documents(20_000).join("\n"))?;
    println!("| `Parser::push` in Rust, for each token | {:.2} | | |", each.as_secs_f64() * 1e6);
    Ok(())
}

/// The time for each token of a reply in Qwen3's form, with reasoning, content and a call.
fn push_time(tokenizer: &tok::Tokenizer, text: &str) -> Result<Duration> {
    let chat = Chat::new(tokenizer, ChatOptions::new())?;
    let request = Request::from_json(r#"[{"role": "user", "content": "Why?"}]"#)?;
    let prompt = chat.prompt(&request, &PromptOptions::new())?.ids;
    let call = serde_json::json!({"name": "write", "arguments": {"text": text}});
    let reply = tokenizer.encode(&format!(
        "<think>\n{text}\n</think>\n\n{text}\n<tool_call>\n{call}\n</tool_call><|im_end|>"
    ))?;
    let mut best = Duration::MAX;
    for _ in 0..15 {
        let start = Instant::now();
        let mut parser = chat.parser(&prompt, &Tools::default())?;
        reply.iter().for_each(|&id| drop(parser.push(id)));
        best = best.min(start.elapsed());
        ensure!(parser.reply().calls.len() == 1, "the call wasn't read");
    }
    Ok(best / reply.len() as u32)
}
