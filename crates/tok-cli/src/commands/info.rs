//! `tok info`: what a tokenizer is made of.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use tok::Tokenizer;
use tok::formats::{Format as FileFormat, Loaded};
use tok::spec::{Model, Part};

use crate::output::{Format, OutputArgs, json_line};
use crate::terminal;
use crate::tokenizer::TokenizerArgs;

/// Some vocabularies reserve a thousand special tokens. JSON lists them all.
const SPECIAL_TOKENS_SHOWN: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Info {
    format: &'static str,
    normalizers: Vec<String>,
    splitters: Vec<String>,
    model: &'static str,
    template: Vec<String>,
    decoders: Vec<String>,
    vocab_size: usize,
    special_tokens: Vec<Special>,
    fingerprint: String,
    fast_path: String,
    missed_shortcuts: Vec<String>,
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Setting {
    name: String,
    value: String,
    source: String,
}

#[derive(Serialize)]
struct Special {
    id: u32,
    token: String,
}

pub fn run(args: Args) -> Result<()> {
    let info = describe(&args.tokenizer.open()?)?;
    let mut bytes = Vec::new();
    match args.output.output {
        Format::Jsonl => json_line(&mut bytes, &info)?,
        Format::Text => write_table(&info, &mut bytes)?,
    }
    let mut output = args.output.open()?;
    output.print(&bytes)?;
    output.finish()
}

fn describe(Loaded { tokenizer, format, settings, .. }: &Loaded) -> Result<Info> {
    let spec = tokenizer.spec();
    let in_vocabulary = spec.model.vocab().iter().map(|(id, _)| id);
    let all_ids = in_vocabulary.chain(spec.added_tokens.iter().map(|token| token.id));
    let mut special_ids: Vec<u32> = all_ids.filter(|&id| tokenizer.is_special(id)).collect();
    special_ids.sort_unstable();
    special_ids.dedup();
    Ok(Info {
        format: format_name(*format),
        normalizers: spec.normalizers.iter().map(ToString::to_string).collect(),
        splitters: spec.splitters.iter().map(ToString::to_string).collect(),
        model: model_name(&spec.model),
        template: spec.template.single.iter().map(|part| part_name(tokenizer, part)).collect(),
        decoders: spec.decoders.iter().flatten().map(ToString::to_string).collect(),
        vocab_size: tokenizer.vocab_size(),
        special_tokens: special_ids
            .into_iter()
            .map(|id| Special { id, token: token(tokenizer, id) })
            .collect(),
        fingerprint: tok::formats::fingerprint(tokenizer)?,
        fast_path: tokenizer.fast_path(),
        missed_shortcuts: tokenizer.missed_shortcuts().to_vec(),
        settings: settings
            .iter()
            .cloned()
            .map(|it| Setting { name: it.name, value: it.value, source: it.source })
            .collect(),
    })
}

fn token(tokenizer: &Tokenizer, id: u32) -> String {
    tokenizer.id_to_token(id).unwrap_or_else(|| format!("#{id}"))
}

fn format_name(format: FileFormat) -> &'static str {
    match format {
        FileFormat::Json => "tokenizer.json",
        FileFormat::SentencePiece => "sentencepiece",
        FileFormat::Ranks => "tiktoken",
        FileFormat::Native => "tok",
        FileFormat::Tekken => "tekken",
        FileFormat::VocabTxt => "vocab.txt",
        FileFormat::VocabMerges => "vocab.json+merges.txt",
        FileFormat::Marian => "marian",
        FileFormat::Gguf => "gguf",
        FileFormat::Builtin => "built-in",
        _ => "other",
    }
}

fn model_name(model: &Model) -> &'static str {
    match model {
        Model::Bpe { .. } => "BPE",
        Model::Ranks(_) => "BPE by ranks",
        Model::WordPiece { .. } => "WordPiece",
        Model::WordLevel { .. } => "WordLevel",
        Model::Unigram { .. } => "Unigram",
        Model::SentencePieceUnigram(_) => "SentencePiece Unigram",
        Model::SentencePieceBpe(_) => "SentencePiece BPE",
        Model::Renumbered { model, .. } => model_name(model),
        _ => "other",
    }
}

fn part_name(tokenizer: &Tokenizer, part: &Part) -> String {
    match *part {
        Part::Special { id, .. } => token(tokenizer, id),
        _ => "$TEXT".to_owned(),
    }
}

fn write_table(info: &Info, out: &mut Vec<u8>) -> Result<()> {
    let shown = info.special_tokens.iter().take(SPECIAL_TOKENS_SHOWN);
    let mut specials: Vec<String> = shown.map(|Special { id, token }| format!("{id} {token}")).collect();
    if info.special_tokens.len() > specials.len() {
        specials.push(format!("and {} more", info.special_tokens.len() - specials.len()));
    }
    let rows: [(&str, &[String]); 11] = [
        ("format", &[info.format.to_owned()]),
        ("normalizers", &info.normalizers),
        ("splitters", &info.splitters),
        ("model", &[info.model.to_owned()]),
        ("template", &[info.template.join(" ")]),
        ("decoders", &info.decoders),
        ("vocabulary size", &[info.vocab_size.to_string()]),
        ("special tokens", &specials),
        ("fingerprint", std::slice::from_ref(&info.fingerprint)),
        ("fast path", &info.fast_path.split("; ").map(String::from).collect::<Vec<_>>()),
        ("not taken", &info.missed_shortcuts),
    ];
    let setting = |Setting { name, value, source }: &Setting| format!("{name}: {value} (from {source})");
    let settings: Vec<String> = info.settings.iter().map(setting).collect();
    for (label, values) in
        rows.into_iter().chain((!settings.is_empty()).then_some(("settings", &settings[..])))
    {
        writeln!(out, "{label:<17}{}", terminal::escape(values.first().map_or("none", String::as_str)))?;
        for value in values.iter().skip(1) {
            writeln!(out, "{:<17}{}", "", terminal::escape(value))?;
        }
    }
    Ok(())
}
