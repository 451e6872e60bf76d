//! Each word tokenizer as a pipeline's splitter, in front of WordLevel and of BPE.

use std::sync::Arc;

use tok::pretokenize::Error;
use tok::pretokenize::words::{Choices, Expressions, Spacy, TweetOptions, WordTokenizer};
use tok::spec::{self, BpeOptions, Custom, Merge, Model, Spec, Vocab};
use tok::{EncodeOptions, Tokenizer};

const TEXT: &str = "Don't \"go\" :-)";

/// Each tokenizer, and the pieces that the model should get.
fn cases() -> Vec<(WordTokenizer, Vec<&'static str>)> {
    let each_char = "D|o|n|'|t| |\"|g|o|\"| |:|-|)";
    let cases = [
        (named("whitespace"), "Don't|\"go\"|:-)"),
        (WordTokenizer::blankline(), TEXT),
        (WordTokenizer::sentences(), TEXT),
        (WordTokenizer::wordpunct(), "Don|'|t|\"|go|\"|:-)"),
        (regex(r"\w+", false).unwrap(), "Don|t|go"),
        (regex("\"", true).unwrap(), "Don't |go| :-)"),
        (named("chars"), each_char),
        (named("graphemes"), each_char),
        (WordTokenizer::treebank(), "Do|n't|\"|go|\"|:|-|)"),
        (WordTokenizer::nltk(), "Do|n't|\"|go|\"|:|-|)"),
        (WordTokenizer::tweet(TweetOptions::default()), "Don't|\"|go|\"|:-)"),
        (WordTokenizer::spacy(Spacy::english()), "Do|n't|\"|go|\"|:-)"),
        (named("whitespace").merging(Expressions::new([["Don't", "\"go\""]])), "Don't \"go\"|:-)"),
    ];
    cases.into_iter().map(|(tokenizer, pieces)| (tokenizer, pieces.split('|').collect())).collect()
}

/// The tokens of [`TEXT`], each checked against the text at its offsets.
fn encode<'a>(splitter: WordTokenizer, model: Model, vocab: &[&'a str]) -> Vec<&'a str> {
    let mut spec = Spec::new(model);
    spec.splitters.push(spec::Splitter::Custom(Custom(Arc::new(splitter))));
    let encoding = Tokenizer::new(spec).unwrap().encode_full(TEXT, &EncodeOptions::new()).unwrap();
    let tokens: Vec<&str> = encoding.ids().iter().map(|&id| vocab[id as usize]).collect();
    assert_eq!(tokens, encoding.offsets().iter().map(|range| &TEXT[range.clone()]).collect::<Vec<_>>());
    tokens
}

/// The rules of that name, with the options that `change` sets.
fn chosen(rules: &str, change: impl FnOnce(&mut Choices)) -> Result<WordTokenizer, Error> {
    let mut choices = Choices::default();
    choices.rules = Some(rules.into());
    change(&mut choices);
    choices.tokenizer()
}

fn named(rules: &str) -> WordTokenizer {
    chosen(rules, |_| ()).unwrap()
}

fn regex(pattern: &str, gaps: bool) -> Result<WordTokenizer, Error> {
    chosen("regex", |it| (it.pattern, it.gaps) = (Some(pattern.into()), gaps))
}

#[test]
fn word_level_gets_one_token_for_each_word() {
    for (splitter, pieces) in cases() {
        let mut tokens = pieces.clone();
        tokens.sort_unstable();
        tokens.dedup();
        let model =
            Model::WordLevel { vocab: Vocab::from_tokens(tokens.iter().copied()).unwrap(), unknown: None };
        assert_eq!(encode(splitter, model, &tokens), pieces);
    }
}

#[test]
fn bpe_merges_only_inside_a_word() {
    let tokens = ["o", "n", "on", "D", "'", "t", " ", "\"", "g", ":", "-", ")"];
    for (splitter, pieces) in cases() {
        let model = Model::Bpe {
            vocab: Vocab::from_tokens(tokens).unwrap(),
            merges: vec![Merge { left: 0, right: 1, result: 2 }],
            options: BpeOptions::default(),
            dropout: 0.0,
        };
        let found = encode(splitter, model, &tokens);
        assert_eq!(found.concat(), pieces.concat());
        assert_eq!(found.contains(&"on"), pieces[0].starts_with("Don"), "{pieces:?}");
    }
}
