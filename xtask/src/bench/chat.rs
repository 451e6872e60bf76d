//! Dialogues to ids and masks from Python, beside transformers' `apply_chat_template`.

use std::fs;

use anyhow::{Context, Result};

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
    for (name, tokenizer, config) in MODELS {
        let (model, mut script) = (model_folder(tokenizer, config)?, TRANSFORMERS.script("chat_speed.py")?);
        script
            .env("PYTHONPATH", site.path())
            .env("RAYON_NUM_THREADS", "1")
            .env("TOKENIZERS_PARALLELISM", "false");
        print!("{}", process::output(script.arg(name).arg(model.path()).arg(&text))?);
    }
    Ok(())
}
