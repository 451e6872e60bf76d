//! The tokenizers that the benchmark runs, and the file that each contestant gets.

use std::path::PathBuf;

use anyhow::Result;
use tok::pretokenize::patterns;

use self::Source::{Converted, Pieces, Published};
use super::race::{Heat, WHEELS};
use crate::{cache, catalog, converted};

/// A tokenizer, the peers that can run it, and our targets on English, code and multilingual text.
pub struct Family {
    pub name: &'static str,
    source: Source,
    /// The file for sentencepiece or tiktoken.
    native: &'static str,
    pub peers: &'static [&'static str],
    pub targets: [f64; 3],
}

/// Where the file that most contestants load comes from.
enum Source {
    /// The catalog has it.
    Published(&'static str),
    /// It is made from a rank file, as its users make it.
    Converted(fn() -> Result<PathBuf>),
    /// This class of transformers makes it of the SentencePiece model, which gigatoken reads itself.
    Pieces(&'static str),
}

/// Names Kimi K2's `tiktoken.model`, which no registry serves. Without it that model's rows are left out.
const KIMI_RANKS: &str = "TOK_KIMI_RANKS";

const BPE_PEERS: &[&str] =
    &["fastokens", "snaptokens", "gigatoken", "splintr", "tokenizers 1.0", "tokenizers 0.23"];
const RANK_PEERS: &[&str] =
    &["fastokens", "snaptokens", "gigatoken", "splintr", "tokenizers 1.0", "tokenizers 0.23", "tiktoken"];
const WORDPIECE_PEERS: &[&str] = &["nanotoken", "splintr", "tokie", "tokenizers 1.0", "tokenizers 0.23"];
const UNIGRAM_PEERS: &[&str] = &["splintr", "tokie", "tokenizers 1.0", "tokenizers 0.23", "sentencepiece"];

impl Family {
    const fn new(
        name: &'static str,
        source: Source,
        peers: &'static [&'static str],
        targets: [f64; 3],
    ) -> Self {
        Self { name, source, native: "", peers, targets }
    }

    const fn native(self, native: &'static str) -> Self {
        Self { native, ..self }
    }

    pub fn file(&self) -> Result<PathBuf> {
        match self.source {
            Source::Published(name) => catalog::fetch(name),
            Source::Converted(convert) => convert(),
            Pieces(class) => converted::from_pieces(&catalog::fetch(self.native)?, class),
        }
    }

    /// The tokenizer in our own format, converted from the rank file if there is one.
    pub fn as_tok(&self) -> Result<PathBuf> {
        let source =
            if let Source::Converted(_) = self.source { catalog::fetch(self.native)? } else { self.file()? };
        let path = cache::root()?.join(format!("bench-{}.tok", self.name));
        tok::save(&tok::load(source)?, &path)?;
        Ok(path)
    }

    /// tok against `peers`, each with the file that it reads.
    pub fn heat(&self, task: &'static str, documents: &[&str], peers: &[&'static str]) -> Result<Heat> {
        let (mut heat, file) = (Heat::new(task, documents)?, self.file()?);
        heat.enter("tok", &file);
        for &peer in peers {
            let is_native =
                matches!((peer, &self.source), ("sentencepiece" | "tiktoken", _) | ("gigatoken", Pieces(_)));
            let file = if is_native { catalog::fetch(self.native)? } else { file.clone() };
            heat.enter(peer, &file);
            // One call for all the documents spares a wheel some of Python's work.
            if task == "ids" && WHEELS.contains(&peer) {
                heat.enter_as(peer, "batch", 1, &file);
            }
        }
        Ok(heat)
    }
}

/// o200k's vocabulary with any patterns.
pub fn o200k_with(patterns: &[String]) -> Result<PathBuf> {
    converted::tokenizer_json(&catalog::fetch("o200k_base")?, patterns, false)
}

fn kimi() -> Result<PathBuf> {
    let ranks = PathBuf::from(std::env::var_os(KIMI_RANKS).unwrap_or_default());
    converted::tokenizer_json(&ranks, &converted::patterns_of("kimi-k2")?, false)
}

fn llama3() -> Result<PathBuf> {
    converted::tokenizer_json(&catalog::fetch("llama3")?, &[patterns::LLAMA3.into()], false)
}

const BPE_TARGETS: [f64; 3] = [2.0; 3];
const PIECE_TARGETS: [f64; 3] = [3.0; 3];
const UNIGRAM_TARGETS: [f64; 3] = [4.0, 4.0, 3.0];

pub const GPT2: Family =
    Family::new("gpt2", Published("gpt2/tokenizer.json"), RANK_PEERS, BPE_TARGETS).native("r50k_base");
pub const O200K: Family =
    Family::new("o200k", Converted(|| o200k_with(&[patterns::O200K.into()])), RANK_PEERS, BPE_TARGETS)
        .native("o200k_base");
pub const LLAMA3: Family = Family::new("llama3", Converted(llama3), BPE_PEERS, BPE_TARGETS);
const DEEPSEEK: Family = Family::new("deepseek", Published("deepseek-v4"), BPE_PEERS, BPE_TARGETS);
const QWEN: Family = Family::new("qwen3.5", Converted(|| catalog::fetch("qwen3.5")), BPE_PEERS, BPE_TARGETS);
const KIMI: Family = Family::new("kimi-k2", Converted(kimi), BPE_PEERS, BPE_TARGETS);
const SMOLLM: Family = Family::new("smollm2", Published("smollm2/tokenizer.json"), BPE_PEERS, BPE_TARGETS);
const GEMMA: Family =
    Family::new("gemma3", Pieces("GemmaTokenizer"), BPE_PEERS, PIECE_TARGETS).native("gemma3");
const MISTRAL: Family =
    Family::new("mistral", Pieces("LlamaTokenizer"), BPE_PEERS, PIECE_TARGETS).native("mistral-v1");
pub const BERT: Family = Family::new("bert", Published("bert/tokenizer.json"), WORDPIECE_PEERS, [4.0; 3]);
pub const T5: Family = Family::new("t5", Published("t5/tokenizer.json"), UNIGRAM_PEERS, UNIGRAM_TARGETS)
    .native("t5/spiece.model");
pub const XLM_R: Family =
    Family::new("xlm-r", Published("xlm-roberta/tokenizer.json"), UNIGRAM_PEERS, UNIGRAM_TARGETS)
        .native("xlm-roberta/sentencepiece.bpe.model");

/// Every family whose files can be had.
pub fn all() -> impl Iterator<Item = Family> {
    let kimi = std::env::var_os(KIMI_RANKS).map(|_| KIMI);
    [GPT2, O200K, LLAMA3, DEEPSEEK, QWEN]
        .into_iter()
        .chain(kimi)
        .chain([SMOLLM, GEMMA, MISTRAL, BERT, T5, XLM_R])
}
