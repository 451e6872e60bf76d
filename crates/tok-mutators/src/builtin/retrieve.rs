//! `retrieve`: puts the passages that best match a text before it.

mod index;
mod passages;

use self::index::Index;
use crate::{Arguments, Entry, Error, Example, ExampleMutator, Mutator, Rng};

const LAYOUT: &str = r#"a knowledge file has a passage on each line, as text or as {"text": ...}, or is a JSON list of passages"#;

pub fn entry() -> Entry {
    Entry::new("retrieve", "Puts the best passages of a knowledge file before each text, by BM25.", build)
        .parameter(
            "knowledge",
            None,
            r#"a file with a passage on each line, as text or as {"text": ...}, or a JSON list"#,
        )
        .parameter("k", Some("1"), "the most passages to add; one that shares no word is never added")
        .parameter("prefix", None, "text to put before each passage")
        .parameter("query", Some("last_line"), "what to search for: last_line or text")
}

struct Retrieve {
    passages: Vec<String>,
    index: Index,
    count: usize,
    prefix: String,
    whole_text: bool,
}

fn build(arguments: &Arguments<'_>) -> Result<Mutator, Error> {
    let (count, path) = (arguments.get("k")?, arguments.get::<String>("knowledge")?);
    let whole_text = arguments.choice("query", &["last_line", "text"])? == "text";
    let passages = passages::parse(&arguments.read(&path, LAYOUT)?)
        .map_err(|reason| Error::lexicon(path, format!("{reason}; {LAYOUT}")))?;
    let prefix = arguments.text("prefix").unwrap_or_default().to_owned();
    Ok(Mutator::example(Retrieve { index: Index::new(&passages), passages, count, prefix, whole_text }))
}

impl ExampleMutator for Retrieve {
    fn mutate(&self, mut example: Example, _: &mut Rng) -> Result<Example, Error> {
        let query = &example.text[if self.whole_text { 0 } else { example.last_line_start() }..];
        let found = self.index.best(query, self.count);
        let lines = found.into_iter().flat_map(|passage| [&self.prefix, &self.passages[passage], "\n"]);
        example.text.insert_str(0, &lines.collect::<String>());
        Ok(example)
    }
}
