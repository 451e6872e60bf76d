//! Shards in both formats, read by numpy and compared with the ids of the references, which are asked live.

use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use tok::corpus::pack::{Format, PackOptions, unwatched};

use super::Run;
use crate::python::Environment;
use crate::{cache, catalog, corpora, process};

const READERS: Environment = Environment {
    name: "shards",
    packages: &["tokenizers==0.23.3", "sentencepiece==0.2.3", "tiktoken==0.14.0", "numpy"],
};

/// Each tokenizer, the end id that its publisher gives, and whether its ids fit 16 bits.
const CASES: [(&str, u32, bool); 5] = [
    ("gpt2/tokenizer.json", 50_256, true),
    ("bert/tokenizer.json", 102, true),
    ("mistral-v1", 2, true),
    ("o200k_base", 199_999, false),
    ("xlm-roberta/sentencepiece.bpe.model", 2, false),
];

pub fn run(run: &mut Run) -> Result<()> {
    if run.record {
        println!("nothing to record: this suite asks the references live");
        return Ok(());
    }
    let (corpora, folder) = (corpora::golden()?, tempfile::tempdir()?);
    let odd = ["", " ", "a<|endoftext|>b [SEP] </s>", "\r\n\0\u{2028}"];
    // The last is long enough to be shared among threads.
    let long = corpora[0].documents(1_100_000).concat();
    let texts = corpora.iter().flat_map(|corpus| corpus.documents(300_000)).chain(odd).chain([&*long]);
    let corpus = folder.path().join("corpus.jsonl");
    fs::write(
        &corpus,
        texts.map(|text| format!("{}\n", serde_json::json!({ "text": text }))).collect::<String>(),
    )?;

    for (name, eos_id, is_small) in CASES {
        run.check(name, || {
            let (file, out) = (catalog::fetch(name)?, tempfile::tempdir()?);
            let (npy, megatron) = (out.path().join("npy"), out.path().join("megatron"));
            let (tokenizer, mut summary) = (tok::load(&file)?, String::new());
            for (format, out) in [(Format::Npy, &npy), (Format::Megatron, &megatron)] {
                let mut options = PackOptions::default();
                (options.format, options.shard_tokens) = (format, 50_000);
                let manifest = tok::packer(&tokenizer, options)?.pack([&corpus], out, &mut unwatched)?;
                ensure!(
                    (serde_json::json!(manifest)["dtype"] == "uint16") == is_small,
                    "the ids have the wrong type"
                );
                summary = format!("{} tokens in {} shards", manifest.total.tokens, manifest.shards.len());
            }
            let mut check = READERS.script("shards.py")?;
            process::output(
                check.arg("check").arg(file).arg(eos_id.to_string()).args([&corpus, &npy, &megatron]),
            )?;
            if let Some(python) = env::var_os("MEGATRON_PYTHON") {
                let script = cache::workspace().join("xtask/python/shards.py");
                process::output(Command::new(python).arg(script).arg("check_with_megatron").arg(&megatron))?;
                summary += ", also through megatron-core";
            }
            Ok(summary)
        });
    }
    Ok(())
}
