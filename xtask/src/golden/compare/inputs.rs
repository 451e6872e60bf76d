//! The inputs that tokenizers are compared on, in named blocks.

use anyhow::Result;

use super::reference::Input;
use crate::{corpora, process, python};

pub struct Block {
    pub name: String,
    pub inputs: Vec<Input>,
}

/// Each text with the template. Every fourth is also taken without it, and every eighth as half of a pair.
pub fn varied(name: &str, texts: &[String], pairs: bool) -> Block {
    let mut inputs: Vec<Input> = texts.iter().map(Input::new).collect();
    inputs.extend(texts.iter().step_by(4).map(|text| Input { template: false, ..Input::new(text) }));
    let couples = texts.windows(2).step_by(8).enumerate().filter(|_| pairs);
    inputs.extend(couples.map(|(i, two)| Input {
        text: two[0].clone(),
        pair: Some(two[1].clone()),
        template: i % 4 != 3,
    }));
    Block { name: name.to_owned(), inputs }
}

pub fn awkward(count: usize) -> Result<Vec<String>> {
    Ok(serde_json::from_str(&process::output(python::TOOLS.script("awkward.py")?.arg(count.to_string()))?)?)
}

/// Up to `bytes` of each corpus in documents of 4 KB, and then 200 KB of each as one document, over which
/// SentencePiece's rounding errors add up.
pub fn corpus_blocks(bytes: usize) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for corpus in corpora::golden()? {
        for (i, documents) in corpus.documents(bytes).chunks(128).enumerate() {
            let inputs = documents.iter().copied().map(Input::new).collect();
            blocks.push(Block { name: format!("{} {i}", corpus.name), inputs });
        }
        let long = Input::new(corpus.documents(bytes.min(200_000)).concat());
        blocks.push(Block { name: format!("{} long", corpus.name), inputs: vec![long] });
    }
    Ok(blocks)
}
