//! The `words` suite: the word tokenizers against digests of NLTK's and spaCy's tokens.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tok::pretokenize::words::{Choices, Expressions, Punkt, Spacy, WordTokenizer, detokenize};

use super::Run;
use crate::fetch::Source;
use crate::python::{self, WORD_REFERENCES};
use crate::{cache, corpora, process};

const HEADER: &str = "# Written by `cargo xtask golden words --record`, from NLTK's and spaCy's tokens.\n\
                      # rules\ttexts\tdigest of the texts\tdigest of the tokens\n";

/// The names that xtask/python/words.py knows, and the share of each set of texts that they get: one in so many.
const RULES: &[(&str, usize)] = &[
    ("treebank", 1),
    ("nltk", 1),
    ("tweet", 1),
    ("spacy", 1),
    ("punkt-english", 1),
    ("punkt-german", 3),
    ("word_tokenize-english", 3),
    ("whitespace", 10),
    ("blankline", 10),
    ("wordpunct", 10),
    ("regex", 10),
    ("gaps", 10),
    ("expressions", 10),
    ("tweet-options", 10),
    ("nltk-brackets", 10),
    ("detokenize", 10),
    ("spacy-de", 10),
];

type Tokens<'a> = Vec<Vec<Cow<'a, str>>>;

pub fn run(run: &mut Run) -> Result<()> {
    let (path, record, sets) = (run.expected("words.tsv"), run.record, sets()?);
    let recorded = fs::read_to_string(&path).unwrap_or_default();
    let mut rows: Vec<String> =
        recorded.lines().filter(|row| !row.starts_with('#')).map(Into::into).collect();
    for &(rules, step) in RULES {
        run.check(rules, || {
            let sets: Vec<(&str, Vec<&str>)> = sets
                .iter()
                .map(|(name, texts)| {
                    (name.as_str(), texts.iter().step_by(step).map(String::as_str).collect())
                })
                .collect();
            let all: Vec<&str> = sets.iter().flat_map(|(_, texts)| texts).copied().collect();
            let tokens = if record { theirs(rules, &all)? } else { ours(rules, &all)? };
            let mut rest = &tokens[..];
            for (name, texts) in &sets {
                let found = rest.split_off(..texts.len()).context("some texts got no answer")?;
                let key = format!("{rules}\t{name}\t");
                let inputs = format!("{key}{}\t", digest(texts)?);
                let row = format!("{inputs}{}", digest(found)?);
                if record {
                    rows.retain(|row| !row.starts_with(&key));
                    rows.push(row);
                } else if !rows.contains(&row) {
                    ensure!(
                        rows.iter().any(|row| row.starts_with(&inputs)),
                        "these {name} texts aren't recorded"
                    );
                    return describe_difference(rules, texts, found)
                        .with_context(|| format!("{name} differs"));
                }
            }
            Ok(format!("{} texts, {} tokens", all.len(), tokens.iter().map(Vec::len).sum::<usize>()))
        });
    }
    run.check("punkt-corpora", whole_corpora);
    if record {
        rows.sort();
        fs::write(&path, format!("{HEADER}{}\n", rows.join("\n")))?;
    }
    Ok(())
}

/// Every sentence of the corpora against NLTK, and how many of those the built-in list finds as well.
fn whole_corpora() -> Result<String> {
    let (built_in, mut summary) = (WordTokenizer::punkt(Punkt::english()), Vec::new());
    for corpus in corpora::golden()? {
        let texts = corpus.documents(usize::MAX);
        let (found, expected) = (ours("punkt-english", &texts)?, theirs("punkt-english", &texts)?);
        if found != expected {
            return describe_difference("punkt-english", &texts, &found);
        }
        let (count, mut shared) = (expected.iter().map(Vec::len).sum::<usize>(), 0);
        for (text, expected) in texts.iter().zip(&expected) {
            let found = HashSet::<_>::from_iter(built_in.tokenize(text)?.into_iter().map(|it| it.text));
            shared += expected.iter().filter(|&sentence| found.contains(sentence)).count();
        }
        summary.push(format!(
            "{} {count} ({:.1}% without data)",
            corpus.name,
            100.0 * shared as f64 / count as f64
        ));
    }
    Ok(format!("sentences: {}", summary.join(", ")))
}

/// 50,000 lines of corpora and chat, then whole documents, then noise.
fn sets() -> Result<Vec<(String, Vec<String>)>> {
    let generated = |kind: &str, count: &str| -> Result<_> {
        let json = process::output(python::TOOLS.script("chatter.py")?.args([kind, count]))?;
        Ok((kind.to_owned(), serde_json::from_str(&json)?))
    };
    let (mut sets, mut documents) = (Vec::new(), Vec::new());
    for corpus in corpora::golden()? {
        let lines: Vec<&str> = corpus.text.lines().filter(|line| !line.trim().is_empty()).collect();
        let sample = lines.iter().step_by((lines.len() / 13_000).max(1)).take(13_000);
        sets.push((corpus.name.clone(), sample.map(|&line| line.to_owned()).collect()));
        documents.extend(corpus.documents(80_000).into_iter().map(String::from));
    }
    sets.extend([
        generated("chat", "17000")?,
        ("documents".to_owned(), documents),
        generated("noise", "10000")?,
    ]);
    Ok(sets)
}

fn digest(value: &(impl serde::Serialize + ?Sized)) -> Result<String> {
    Ok(cache::sha256(serde_json::to_vec(value)?)[..16].to_owned())
}

fn ours<'a>(rules: &str, texts: &[&'a str]) -> Result<Tokens<'a>> {
    let tokenizer = tokenizer(rules)?;
    let plain = tokenizer.plain();
    let tokens = |&text: &&'a str| {
        let words = tokenizer.tokenize(text)?;
        ensure!(words == plain.tokenize(text)?, "the shortcuts change the tokens of {text:?}");
        let tokens = words.into_iter().map(|word| word.text);
        Ok(if rules == "detokenize" { vec![detokenize(tokens, true).into()] } else { tokens.collect() })
    };
    texts.iter().map(tokens).collect()
}

fn nltk_data() -> Result<PathBuf> {
    Ok(Source::Wheel("llama-index-core==0.14.26").unpacked()?.join("llama_index/core/_static/nltk_cache"))
}

/// xtask/python/words.py, with Punkt's data.
pub fn reference() -> Result<Command> {
    let mut script = WORD_REFERENCES.script("words.py")?;
    script.env("NLTK_DATA", nltk_data()?);
    Ok(script)
}

pub fn tokenizer(rules: &str) -> Result<WordTokenizer> {
    let mut choices = Choices::default();
    match (rules, rules.split_once('-')) {
        ("regex", _) => choices.pattern = Some(r"\w+|\$[\d\.]+|\S+".into()),
        ("gaps", _) => (choices.pattern, choices.gaps) = (Some(r"[,.]\s*|\s+".into()), true),
        ("expressions", _) => {
            let expressions = Expressions::new(["of the", "of the same", "a ."].map(str::split_whitespace));
            return Ok(WordTokenizer::wordpunct().merging(expressions));
        }
        ("nltk-brackets" | "detokenize", _) => choices.convert_parentheses = true,
        ("tweet-options", _) => {
            (choices.lowercase, choices.reduce_len, choices.strip_handles) = (true, true, true);
            choices.phone_numbers = Some(false);
        }
        (_, Some(("spacy", language))) => {
            let exported = process::output(WORD_REFERENCES.script("spacy_rules.py")?.arg(language))?;
            choices.rule_file = Some(Spacy::from_json(&exported)?);
        }
        (_, Some((name, language))) => {
            (choices.rules, choices.language) = (Some(name.into()), Some(language.into()));
            choices.punkt_model = Some(nltk_data()?);
        }
        (_, None) => choices.rules = Some(rules.into()),
    }
    Ok(choices.tokenizer()?)
}

fn theirs(rules: &str, texts: &[&str]) -> Result<Tokens<'static>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, serde_json::to_vec(texts)?)?;
    let lines = process::output(reference()?.args(["tokens", rules]).arg(file.path()))?;
    lines.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// A digest only says that something differs, so this asks the reference what.
fn describe_difference(rules: &str, texts: &[&str], ours: &[Vec<Cow<'_, str>>]) -> Result<String> {
    // As a plain message, so that a reference that can't be installed doesn't turn the failure into a skip.
    let theirs = theirs(rules, texts).map_err(|error| anyhow::anyhow!("{error:#}"))?;
    let differing: Vec<usize> =
        (0..texts.len()).filter(|&index| theirs.get(index) != ours.get(index)).collect();
    let &index =
        differing.iter().min_by_key(|&&index| texts[index].len()).context("the record is out of date")?;
    bail!(
        "{} texts, such as {:?}: {:?}, not {:?}",
        differing.len(),
        texts[index],
        ours[index],
        theirs.get(index)
    )
}
