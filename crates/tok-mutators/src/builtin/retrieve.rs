//! `retrieve`: puts the passages that best match a text before it.

use bm25::{Embedder, EmbedderBuilder, Scorer};
use rust_stemmers::{Algorithm, Stemmer};

use super::words;
use crate::fields::Object;
use crate::{Arguments, Entry, Error, Example, ExampleMutator, Mutator, Rng, Value};

const LAYOUT: &str = r#"a knowledge file has a passage on each line, as text or as {"text": ...}"#;

pub fn entry() -> Entry {
    Entry::new("retrieve", "Puts the best passages of a knowledge file before each text, by BM25.", build)
        .parameter("knowledge", None, r#"a file with a passage on each line, as text or as {"text": ...}"#)
        .parameter("k", Some("1"), "the most passages to add; one that shares no word is never added")
        .parameter("prefix", None, "text to put before each passage")
        .parameter("query", Some("last_line"), "what to search for: last_line or text")
}

/// Stems of the words that carry meaning.
struct Terms(Stemmer);

impl bm25::Tokenizer for Terms {
    fn tokenize(&self, text: &str) -> Vec<String> {
        let all = words::spans(text).into_iter().map(|span| words::key(&text[span]));
        all.filter(|word| !words::is_function_word(word))
            .map(|word| self.0.stem(&word).into_owned())
            .collect()
    }
}

struct Retrieve {
    passages: Vec<String>,
    embedder: Embedder<u64, Terms>,
    scorer: Scorer<usize, u64>,
    count: usize,
    prefix: String,
    whole_text: bool,
}

fn build(arguments: &Arguments<'_>) -> Result<Mutator, Error> {
    let (count, path) = (arguments.get("k")?, arguments.get::<String>("knowledge")?);
    let whole_text = arguments.choice("query", &["last_line", "text"])? == "text";
    let passages = passages(&arguments.read(&path, LAYOUT)?)
        .map_err(|reason| Error::Lexicon { file: path, reason: format!("{reason}; {LAYOUT}") })?;
    let corpus: Vec<&str> = passages.iter().map(String::as_str).collect();
    let terms = Terms(Stemmer::create(Algorithm::English));
    let embedder: Embedder<u64, Terms> =
        EmbedderBuilder::with_tokenizer_and_fit_to_corpus(terms, &corpus).build();
    let mut scorer = Scorer::new();
    corpus.iter().enumerate().for_each(|(index, passage)| scorer.upsert(&index, embedder.embed(passage)));
    let prefix = arguments.text("prefix").unwrap_or_default().to_owned();
    Ok(Mutator::example(Retrieve { passages, embedder, scorer, count, prefix, whole_text }))
}

fn passages(text: &str) -> Result<Vec<String>, String> {
    let lines = text.trim_start_matches('\u{FEFF}').lines().flat_map(|line| line.split('\r')).map(str::trim);
    let passage = |(line, number): (&str, usize)| {
        if !line.starts_with("{\"") {
            return Ok(line.to_owned());
        }
        let text = serde_json::from_str(line).ok().and_then(|Object(mut fields)| fields.remove("text"));
        let text = text.as_ref().and_then(Value::as_str).map(|text| text.replace('\n', " "));
        text.ok_or_else(|| format!("line {number} is not an object with a \"text\" string"))
    };
    let passages: Vec<String> =
        lines.zip(1..).filter(|(line, _)| !line.is_empty()).map(passage).collect::<Result<_, _>>()?;
    if passages.is_empty() { Err("it is empty".to_owned()) } else { Ok(passages) }
}

impl ExampleMutator for Retrieve {
    fn mutate(&self, mut example: Example, _: &mut Rng) -> Result<Example, Error> {
        let query = &example.text[if self.whole_text { 0 } else { example.last_line_start() }..];
        let mut found = self.scorer.matches(&self.embedder.embed(query));
        // The library leaves ties in the order of a hash table.
        found.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.id.cmp(&b.id)));
        let lines =
            found.iter().take(self.count).flat_map(|hit| [&self.prefix, &self.passages[hit.id], "\n"]);
        example.text.insert_str(0, &lines.collect::<String>());
        Ok(example)
    }
}
