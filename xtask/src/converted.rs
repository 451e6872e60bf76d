//! The tokenizer.json files that users of a rank file or a SentencePiece model have: those that transformers writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::python::{Environment, FOLDER_REFERENCE};
use crate::{cache, process};

const CONVERTER: Environment =
    Environment { name: "converter", packages: &["transformers==5.27.1", "tiktoken==0.14.0"] };

/// Real models' splitters by name, each a sequence of patterns whose matches are isolated.
pub fn split_patterns() -> Result<BTreeMap<String, Vec<String>>> {
    let file = cache::workspace().join("crates/tok-pretokenize/tests/split-patterns.json");
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

/// One of [`split_patterns`].
pub fn patterns_of(model: &str) -> Result<Vec<String>> {
    split_patterns()?.remove(model).with_context(|| format!("no patterns are listed for {model}"))
}

/// The converter's file for `ranks`, split by `patterns`, and with `nfc` normalized first.
pub fn tokenizer_json(ranks: &Path, patterns: &[String], nfc: bool) -> Result<PathBuf> {
    let name = format!(
        "converted/{}",
        &cache::sha256(fs::read(ranks).with_context(|| ranks.display().to_string())?)[..16]
    );
    let convert = |to: &Path| {
        process::output(CONVERTER.script("convert_ranks.py")?.arg(ranks).arg(to.join("plain.json")))
    };
    let plain = cache::folder(&name, |to| convert(to).map(drop))?.join("plain.json");

    let name = format!("{name}-{}", &cache::sha256(format!("{patterns:?} {nfc}"))[..16]);
    let folder = cache::folder(&name, |to| {
        // The model's own text stays as the converter wrote it.
        let mut file: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(&fs::read(plain)?)?;
        let split = |regex| json!({"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": false});
        let bytes =
            json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false});
        let splitters: Vec<Value> = patterns.iter().map(split).chain([bytes]).collect();
        let stages = [
            ("pre_tokenizer", json!({"type": "Sequence", "pretokenizers": splitters})),
            ("normalizer", if nfc { json!({"type": "NFC"}) } else { Value::Null }),
        ];
        for (key, stage) in stages {
            file.insert(key.into(), serde_json::value::to_raw_value(&stage)?);
        }
        Ok(fs::write(to.join("tokenizer.json"), serde_json::to_vec(&file)?)?)
    })?;
    Ok(folder.join("tokenizer.json"))
}

/// The file that transformers' `class` makes of a SentencePiece model.
pub fn from_pieces(model: &Path, class: &str) -> Result<PathBuf> {
    let name = format!("converted/{}-{class}", &cache::sha256(fs::read(model)?)[..16]);
    let folder = cache::folder(&name, |to| {
        let mut script = FOLDER_REFERENCE.script("convert_pieces.py")?;
        process::output(script.arg(class).arg(model).arg(to.join("tokenizer.json"))).map(drop)
    })?;
    Ok(folder.join("tokenizer.json"))
}
