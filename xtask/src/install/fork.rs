//! The whole library with three layers copied out, changed, and put back through `[patch]`. Each change is one that a
//! shortcut would pass over if it knew the built-in stages and didn't ask them.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};

use super::outside::{Outside, copy_files, expect};

const MAIN: &str = r###"use tok::spec::*;

fn print(model: &Model, normalizers: Vec<Normalizer>, text: &str) {
    let mut spec = Spec::new(model.clone());
    spec.normalizers = normalizers;
    spec.splitters = vec![Splitter::Whitespace];
    if let Model::Bpe { .. } = model {
        // With nothing behind this splitter, the cache starts with the vocabulary.
        spec.splitters = vec![Splitter::Tiktoken(r"[a-z]+|\t".into())];
    }
    print!("{:?}", tok::Tokenizer::new(spec).unwrap().encode(text).unwrap());
}

fn main() {
    let vocab = Vocab::from_tokens(["?", "a", "b", "x", "y", "a_b", "a\tb", "X Y"]).unwrap();
    let wordpiece = Model::WordPiece { vocab, prefix: "##".into(), unknown: Some(0), max_chars: 9 };
    print(&wordpiece, vec![Normalizer::Lowercase], "x y");
    print(&wordpiece, vec![], "a_b a\tb");
    print(&wordpiece, vec![], "zzz");

    let vocab = Vocab::from_tokens(["a", "b", "ab", "?"]).unwrap();
    let merges = vec![Merge { left: 0, right: 1, result: 2 }];
    let bpe = Model::Bpe { vocab: vocab.clone(), merges, options: BpeOptions::default(), dropout: 0.0 };
    print(&bpe, vec![], "ab abb");
    let unigram = Model::Unigram { vocab, scores: vec![-2.0; 4], unknown: Some(3), byte_fallback: false };
    print(&unigram, vec![], "ab abb");
}"###;

/// The file to change, its old text, and its new.
const CHANGES: [(&str, &str, &str); 5] = [
    // Its lower case reads across a space.
    (
        "tok-normalize/src/normalizer.rs",
        "Self::of(Stage::by_char(Rule::Lowercase))",
        r#"Self::replace("x y", "b")"#,
    ),
    // Its whitespace has the underscore, and lacks the tab.
    ("tok-pretokenize/src/runs.rs", "c.is_whitespace()", "c == ' ' || c == '_'"),
    // Its unknown token is another.
    ("tok-models/src/wordpiece.rs", "Ok(Self {", "let unknown = unknown.map(|id| id + 7);\nOk(Self {"),
    // These two change `tokenize` alone, to give `a` for `ab`.
    ("tok-models/src/bpe.rs", "None => self.merge(piece, scratch, tokens),", BPE),
    ("tok-models/src/unigram.rs", "self.finish(piece, path, tokens)\n", UNIGRAM),
];
const BPE: &str = "None => {
    self.merge(piece, scratch, tokens);
    tokens.iter_mut().for_each(|token| token.id %= 2);
}";
const UNIGRAM: &str = "self.finish(piece, path, tokens)?;
    tokens.iter_mut().for_each(|token| token.id %= 2);
    Ok(())";

pub(super) fn run(outside: &Outside) -> Result<()> {
    let url = outside.url();
    let forks = outside.folder.path().join("forks");
    let mut manifest = format!("tok = {{ git = {url:?} }}\n\n[patch.{url:?}]\n");
    for layer in BTreeSet::from_iter(CHANGES.iter().filter_map(|(file, ..)| file.split('/').next())) {
        copy_files(&outside.repository.join("crates").join(layer), &forks.join(layer))?;
        manifest += &format!("{layer} = {{ path = {:?} }}\n", forks.join(layer));
    }
    for (file, old, new) in CHANGES {
        let source = fs::read_to_string(forks.join(file))?;
        ensure!(source.contains(old), "{file} no longer has `{old}`");
        fs::write(forks.join(file), source.replace(old, new))?;
    }
    // The originals give [3, 4][5, 1, 2][0][2, 2, 1][2, 2, 1].
    let printed = outside.cargo(&outside.project("uses-forks", &manifest, MAIN)?, &["run"])?;
    expect(&printed, "[2][1, 2, 6][7][0, 0, 1][0, 0, 1]")
}
