//! Inputs that break other tokenizers. Each stands for a kind of fault.

use std::fmt::Debug;
use std::fs;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tok::{DecodeOptions, EncodeOptions, Mode, Tokenizer};

use super::Run;
use crate::catalog;

const GPT2: &str = "gpt2/tokenizer.json";
const XLM_R: &str = "xlm-roberta/tokenizer.json";

type Case = fn() -> Result<()>;

const CASES: &[(&str, Case)] = &[
    ("a million spaces", a_million_spaces),
    ("a million letters or digits", a_million_letters_or_digits),
    ("each stage sees only its piece", || ids(&load("smollm2/tokenizer.json")?, "x\n\n7", &[104, 1116, 39])),
    ("a leading space", a_leading_space),
    ("one charsmap, two algorithms", one_charsmap_two_algorithms),
    ("a stray byte spoils only itself", a_stray_byte),
    ("a stream primed inside a character", a_primed_stream),
    ("an added token outside ASCII", an_added_token_outside_ascii),
    ("stripping more than there is", stripping_more_than_there_is),
    ("an empty match at the start", an_empty_match_at_the_start),
    ("an added space is not trimmed", an_added_space),
    ("deleted text at the start", || at(&load(XLM_R)?, "\u{1}\u{2}cat dog", "▁dog", 6..9)),
    ("stored truncation and padding", stored_truncation_and_padding),
];

pub fn run(run: &mut Run) -> Result<()> {
    for (name, case) in CASES {
        run.check(name, || case().map(|()| "as expected".to_owned()));
    }
    Ok(())
}

fn a_million_spaces() -> Result<()> {
    let expected = [vec![58040; 7812], vec![15628, 865]].concat();
    let found = load("cl100k_base")?.encode(&(" ".repeat(1_000_000) + "x"))?;
    ensure!(found == expected, "{} ids that end in {:?}", found.len(), found.last_chunk::<3>());
    Ok(())
}

/// tiktoken gives 70540 (eight letters) 125,000 times, and 15831 (three digits) 333,333 times and then 22.
fn a_million_letters_or_digits() -> Result<()> {
    let tokenizer = load("cl100k_base")?;
    for (unit, expected) in [("a", vec![70540; 125_000]), ("7", [vec![15831; 333_333], vec![22]].concat())] {
        let found = tokenizer.encode(&unit.repeat(1_000_000))?;
        ensure!(found == expected, "{unit}: {} ids that end in {:?}", found.len(), found.last_chunk::<3>());
    }
    Ok(())
}

fn a_leading_space() -> Result<()> {
    ids(&load("mistral-v3")?, " cat", &[29473, 6023])?;
    // Mistral's tokenizer.json isn't among the files that we fetch. This has its pre-tokenizer.
    let file = json!({
        "pre_tokenizer": { "type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false },
        "model": {
            "type": "BPE",
            "vocab": { "c": 0, "a": 1, "t": 2, "▁c": 3, "at": 4, "▁cat": 6023, "▁": 29473 },
            "merges": ["a t", "▁ c", "▁c at"],
        },
    });
    ids(&from_json(&file)?, " cat", &[6023])
}

fn one_charsmap_two_algorithms() -> Result<()> {
    let (text, model) = ("so\u{302}\u{301}", load("xlm-roberta/sentencepiece.bpe.model")?);
    ids(&model, text, &[model.token_to_id("▁số").context("no piece ▁số")?])?;
    ids(&load(XLM_R)?, text, &[91, 4470])
}

fn a_stray_byte() -> Result<()> {
    let (tokenizer, ids) = (load("llama2")?, [3431, 13, 229, 748]);
    equal(&*tokenizer.decode(&ids)?, "ok\n\u{FFFD} go")?;
    equal(&*stream(&tokenizer, &[], &ids), "ok\n\u{FFFD} go")
}

fn a_primed_stream() -> Result<()> {
    equal(&*stream(&load(GPT2)?, &[4852, 3200, 12520, 99], &[222]), "🦀")
}

fn an_added_token_outside_ascii() -> Result<()> {
    let token = json!({
        "id": 50257, "content": "señor", "special": false,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": true,
    });
    let tokenizer = edited(GPT2, "/added_tokens/0", token)?;
    equal(tokenizer.encode("señor")?.len(), 1)?;
    equal(&*tokenizer.decode(&tokenizer.encode("señor")?)?, "señor")
}

fn stripping_more_than_there_is() -> Result<()> {
    let file = json!({
        "model": { "type": "WordLevel", "vocab": { "_": 0 }, "unk_token": "_" },
        "decoder": { "type": "Strip", "content": "_", "start": 1, "stop": 1 },
    });
    equal(&*from_json(&file)?.decode(&[0])?, "")
}

fn an_empty_match_at_the_start() -> Result<()> {
    let replace = json!({ "type": "Replace", "pattern": { "Regex": "^(?=C)" }, "content": " " });
    ids(&edited(GPT2, "/normalizer", replace)?, "Cat", &load(GPT2)?.encode(" Cat")?)
}

fn an_added_space() -> Result<()> {
    let mut file = read_json("roberta/tokenizer.json")?;
    file["pre_tokenizer"]["add_prefix_space"] = true.into();
    file["post_processor"]["add_prefix_space"] = true.into();
    at(&from_json(&file)?, "<s>cat", "Ġcat", 3..6)
}

fn stored_truncation_and_padding() -> Result<()> {
    let tokenizer = load("minilm/tokenizer.json")?;
    equal([tokenizer.encode("hi")?.len(), tokenizer.encode(&"hi ".repeat(300))?.len()], [3, 302])
}

fn load(name: &str) -> Result<Tokenizer> {
    Ok(tok::load(catalog::fetch(name)?)?)
}

fn read_json(name: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(catalog::fetch(name)?)?)?)
}

fn from_json(file: &Value) -> Result<Tokenizer> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("tokenizer.json");
    fs::write(&path, file.to_string())?;
    Ok(tok::load(path)?)
}

/// A real tokenizer.json with one value replaced.
fn edited(name: &str, pointer: &str, value: Value) -> Result<Tokenizer> {
    let mut file = read_json(name)?;
    *file.pointer_mut(pointer).with_context(|| format!("{name} has no {pointer}"))? = value;
    from_json(&file)
}

/// Checks the ids, without the template, in both modes.
fn ids(tokenizer: &Tokenizer, text: &str, expected: &[u32]) -> Result<()> {
    for mode in [Mode::Fast, Mode::Reference] {
        let mut ids = Vec::new();
        tokenizer.with_mode(mode)?.encode_into(
            text,
            &EncodeOptions::new().add_special_tokens(false),
            &mut ids,
        )?;
        equal(&ids[..], expected).with_context(|| format!("{mode:?} mode"))?;
    }
    Ok(())
}

/// Checks where a token is, in characters.
fn at(tokenizer: &Tokenizer, text: &str, token: &str, expected: Range<usize>) -> Result<()> {
    let encoding = tokenizer.encode_full(text, &EncodeOptions::new())?;
    let index = encoding.ids().iter().position(|&id| Some(id) == tokenizer.token_to_id(token));
    equal(&encoding.char_offsets(&[text])[index.with_context(|| format!("no token {token}"))?], &expected)
}

fn stream(tokenizer: &Tokenizer, prompt: &[u32], ids: &[u32]) -> String {
    let mut stream = tokenizer.decode_stream(prompt, &DecodeOptions::new());
    let text: String = ids.iter().map(|&id| stream.push(id).to_owned()).collect();
    text + &stream.finish()
}

fn equal<T: PartialEq + Debug>(found: T, expected: T) -> Result<()> {
    ensure!(found == expected, "we give {found:?}, not {expected:?}");
    Ok(())
}
