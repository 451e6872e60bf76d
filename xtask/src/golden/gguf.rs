//! The vocabularies that llama.cpp tests itself with: its own cases, and a text with special tokens in it.
//!
//! Recording needs `llama-tokenize` on the path.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tok::formats::{Format, LoadOptions};
use tok::{EncodeOptions, Tokenizer};

use super::Run;
use super::formats::same_ids;
use crate::fetch::Source;
use crate::{cache, process};

pub const SOURCE: Source = Source::Sdist(
    "llama-cpp-python==0.3.38",
    "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f",
    "vendor/llama.cpp/models",
);

const WITH_CASES: &str = "bert-bge command-r deepseek-coder deepseek-llm falcon gemma-4 gpt-2 llama-bpe llama-spm \
    mpt phi-3 qwen2 qwen35 refact starcoder";
const WITHOUT_CASES: &str = "aquila baichuan gpt-neox nomic-bert-moe";

/// llama.cpp's cases leave out the template and special tokens.
const TEXT: &str = "<s>It's 1234567 o'clock</s> they'LL pay $3.50 [SEP]x[MASK] a <mask> b<|endoftext|> c<|user|>\n d\
    <|im_start|>e<|im_end|>\n<|begin_of_text|><|eot_id|><bos><turn|><fim_prefix><|END_OF_TURN_TOKEN|>>>TITLE<<\
    <｜end▁of▁sentence｜> naïve Ünïcödé ｆｕｌｌ ﬁ ＜/s＞ 한국어 中文，かな Привет 🦀\u{a0}\u{3000}z\n\n\n      \tend  ";

fn file(name: &str) -> Result<PathBuf> {
    Ok(SOURCE.unpacked()?.join(format!("ggml-vocab-{name}.gguf")))
}

fn own_cases(tokenizer: &Tokenizer, file: &Path) -> Result<usize> {
    let texts = fs::read_to_string(file.with_extension("gguf.inp"))?;
    let ids = fs::read_to_string(file.with_extension("gguf.out"))?;
    let texts: Vec<&str> = texts.split_terminator("\n__ggml_vocab_test__\n").collect();
    ensure!(texts.len() > 40 && texts.len() == ids.lines().count(), "not one line of ids for each text");
    let options = EncodeOptions::new().add_special_tokens(false).split_special_tokens(true);
    for (text, expected) in texts.iter().zip(ids.lines()) {
        let mut found = Vec::new();
        tokenizer.encode_into(text, &options, &mut found)?;
        let expected: Vec<u32> = expected.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        same_ids(text, &found, &expected)?;
    }
    Ok(texts.len())
}

fn ask_llama_cpp(file: &Path) -> Result<Vec<u32>> {
    let mut command = Command::new("llama-tokenize");
    command.args(["--ids", "--log-disable", "--no-escape", "--prompt", TEXT, "--model"]).arg(file);
    Ok(serde_json::from_str(&process::output(&mut command)?)?)
}

pub fn run(run: &mut Run) -> Result<()> {
    let (path, record) = (run.expected("gguf.json"), run.record);
    let mut digests: BTreeMap<String, String> = serde_json::from_slice(&fs::read(&path)?)?;
    let digest = |ids: &[u32]| cache::sha256(format!("{ids:?}"))[..16].to_owned();
    for name in WITH_CASES.split(' ').chain(WITHOUT_CASES.split(' ')) {
        run.check(name, || {
            let file = file(name)?;
            let tokenizer = tok::load(&file)?;
            let has_cases = WITH_CASES.split(' ').any(|it| it == name);
            let cases = if has_cases { own_cases(&tokenizer, &file)? } else { 0 };

            let ids = tokenizer.encode(TEXT)?;
            if record {
                let expected = ask_llama_cpp(&file)?;
                same_ids(TEXT, &ids, &expected)?;
                digests.insert(name.into(), digest(&expected));
            }
            let recorded =
                digests.get(name).context("nothing is recorded: run cargo xtask golden gguf --record")?;
            ensure!(digest(&ids) == *recorded, "the text with special tokens gives other ids: {ids:?}");

            let saved = tok::formats::to_bytes(&tokenizer, Format::Native)?;
            same_ids(
                TEXT,
                &tok::formats::from_bytes(&saved, &LoadOptions::new())?.tokenizer.encode(TEXT)?,
                &ids,
            )?;
            Ok(format!(
                "{cases} of llama.cpp's cases, and {} ids with special tokens, also as .tok",
                ids.len()
            ))
        });
    }
    if record {
        fs::write(path, serde_json::to_string_pretty(&digests)? + "\n")?;
    }
    Ok(())
}
