//! Models' folders, as published and rearranged, and folders that we write, against transformers' AutoTokenizer,
//! which is asked live. folders.jsonl has the cases, and folder_files.tsv pins the files that the catalog lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tok::formats::fingerprint;
use tok::spec::AddedToken;
use tok::{EncodeOptions, Tokenizer};

use super::Run;
use super::compare::inputs;
use crate::fetch::{Pinned, Source};
use crate::{catalog, process, python};

const PINS: &str = include_str!("../../golden/folder_files.tsv");

const TEXTS: [&str; 7] = [
    "Hello world",
    "a zorblat qux NEW",
    "",
    " cat",
    "x =  1",
    "<s>[INST] hi [/INST] Olá</s> <s>",
    "Café 你好 ``so'' it's 2048",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    /// The published folder to start from, less the files in `without`.
    from: Option<String>,
    without: Vec<String>,
    /// Files to add, by their names in the catalog.
    files: BTreeMap<String, String>,
    /// For each file, the keys to set in it, or its text.
    set: BTreeMap<String, Value>,
    /// transformers rebuilds the stages from the class alone, and we don't.
    file_wins: bool,
    /// The file whose fingerprint the folder must have.
    same_as: Option<String>,
    /// Also add a token and write it as a folder, and check that.
    write: bool,
    /// We must refuse it, with this in the message.
    refused: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    texts: Vec<String>,
    ids: Vec<Vec<u32>>,
    facts: BTreeMap<String, Value>,
}

pub fn run(run: &mut Run) -> Result<()> {
    if run.record {
        println!("nothing to record: this suite asks the reference live");
        return Ok(());
    }
    let lines = fs::read_to_string(run.expected("folders.jsonl"))?;
    let mut cases: Vec<Case> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    cases.retain(|case| case.name.contains(&run.filter));
    let root = tempfile::tempdir()?;

    // Each check's name, our tokenizer, and the folder of which transformers must make the same.
    let mut pending = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        let folder = root.path().join(at.to_string());
        match prepare(case, &folder) {
            Ok(Some(tokenizer)) => {
                if case.write {
                    let (name, written) =
                        (format!("{}, written", case.name), root.path().join(format!("{at}w/")));
                    match write(&tokenizer, &folder, &written) {
                        Ok(extended) => pending.push((name, extended, written)),
                        Err(error) => run.tally(&name, Err(error)),
                    }
                }
                pending.push((case.name.clone(), tokenizer, folder));
            }
            outcome => run.tally(&case.name, outcome.map(|_| "refused".into())),
        }
    }

    let texts = root.path().join("texts.json");
    fs::write(&texts, json!([TEXTS.map(String::from).to_vec(), inputs::awkward(300)?].concat()).to_string())?;
    let mut script = python::FOLDER_REFERENCE.script("folders.py")?;
    let answers = process::output(script.arg(texts).args(pending.iter().map(|(_, _, folder)| folder)))?;
    ensure!(answers.lines().count() == pending.len(), "not one answer for each folder");
    for ((name, tokenizer, _), answer) in pending.into_iter().zip(answers.lines()) {
        let answer: Result<Answer, String> = serde_json::from_str(answer)?;
        run.check(&name, || compare(&tokenizer, &answer.map_err(|error| anyhow!("transformers: {error}"))?));
    }
    Ok(())
}

/// Makes the folder and loads it. `None` if it is rightly refused.
fn prepare(case: &Case, folder: &Path) -> Result<Option<Tokenizer>> {
    fs::create_dir(folder)?;
    let mut files = case.from.as_deref().map(published).transpose()?.unwrap_or_default();
    files.retain(|name, _| !case.without.contains(name));
    for (name, known) in &case.files {
        files.insert(name.clone(), catalog::fetch(known)?);
    }
    for (name, source) in files {
        fs::copy(source, folder.join(name))?;
    }
    for (name, value) in &case.set {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        if let Value::Object(keys) = value {
            let earlier = fs::read_to_string(&path).unwrap_or_else(|_| "{}".into());
            let mut all: serde_json::Map<_, _> = serde_json::from_str(&earlier)?;
            all.extend(keys.clone());
            fs::write(path, Value::Object(all).to_string())?;
        } else {
            fs::write(path, value.as_str().context("a file is an object or a text")?)?;
        }
    }
    if case.file_wins {
        fs::write(folder.join("FILE_WINS"), "")?;
    }

    if let Some(mention) = &case.refused {
        let message = tok::load(folder).err().context("it was accepted")?.to_string();
        ensure!(message.contains(mention), "the message is {message:?}");
        return Ok(None);
    }
    let tokenizer = tok::load(folder)?;
    if let Some(file) = &case.same_as {
        let alone = tok::load(folder.join(file))?;
        ensure!(fingerprint(&tokenizer)? == fingerprint(&alone)?, "the fingerprint is not that of {file}");
    }
    Ok(Some(tokenizer))
}

/// Saves the tokenizer of `source` with one more token, and checks that no key or companion file is lost.
fn write(tokenizer: &Tokenizer, source: &Path, written: &Path) -> Result<Tokenizer> {
    let extended = tokenizer.with_added_tokens([AddedToken::special("<quux>", 0)])?;
    tok::save(&extended, written)?;
    for file in ["normalizer.json", "preprocessor_config.json"] {
        ensure!(fs::read(source.join(file)).ok() == fs::read(written.join(file)).ok(), "{file} differs");
    }
    let keys = |folder: &Path| -> Result<BTreeMap<String, Value>> {
        let text = fs::read_to_string(folder.join("tokenizer_config.json")).unwrap_or_else(|_| "{}".into());
        Ok(serde_json::from_str(&text)?)
    };
    let kept = keys(written)?;
    for key in keys(source)?.keys() {
        // A template may move to a file of its own.
        ensure!(kept.contains_key(key) || key == "chat_template", "the key {key} is lost");
    }
    if source.join("FILE_WINS").exists() {
        fs::write(written.join("FILE_WINS"), "")?;
    }
    fs::write(written.join("SOURCE"), source.as_os_str().as_encoded_bytes())?;
    Ok(extended)
}

/// The files of a model's folder, by name.
fn published(model: &str) -> Result<BTreeMap<String, PathBuf>> {
    let within = |name: &'static str| name.strip_prefix(model)?.strip_prefix('/');
    let mut files = BTreeMap::new();
    for (name, file) in catalog::names().filter_map(|name| Some((name, within(name)?))) {
        let path = catalog::fetch(name)?;
        files
            .extend((file == "vocab.json").then(|| ("merges.txt".into(), path.with_file_name("merges.txt"))));
        files.insert(file.into(), path);
    }
    for line in PINS.lines() {
        let [name, id, sha256] =
            line.split('\t').collect::<Vec<_>>().try_into().ok().context("a pin has three fields")?;
        if let Some(path) = within(name) {
            files.insert(path.into(), Pinned { source: Source::Hub(id), path, sha256 }.fetch()?);
        }
    }
    Ok(files)
}

fn compare(tokenizer: &Tokenizer, answer: &Answer) -> Result<String> {
    for (text, expected) in answer.texts.iter().zip(&answer.ids) {
        let ids = tokenizer.encode(text)?;
        ensure!(ids == *expected, "for {text:?} we give {ids:?}, and transformers {expected:?}");
    }
    let metadata = &tokenizer.spec().metadata;
    let pair = tokenizer.encode_pair(TEXTS[0], TEXTS[1], &EncodeOptions::new())?;
    let specials = metadata.roles.values().chain(&metadata.extra_special_tokens);
    let facts = json!({
        "pair": pair.ids(),
        "pair_type_ids": pair.type_ids(),
        "roles": metadata.roles,
        "special_ids": specials.map(|token| tokenizer.token_to_id(token)).collect::<BTreeSet<_>>(),
        "max_length": metadata.max_length,
        "sides": ([metadata.pad_side, metadata.truncate_side].map(|side| format!("{side:?}").to_lowercase())),
        "chat_templates": metadata.chat_templates,
    });
    for (name, expected) in &answer.facts {
        ensure!(facts[name] == *expected, "for {name} we have {}, and transformers {expected}", facts[name]);
    }
    Ok(format!(
        "{} texts, a pair, the special tokens, the length, the sides and the templates",
        answer.texts.len()
    ))
}
