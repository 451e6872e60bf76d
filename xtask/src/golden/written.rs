//! Files that we write load in the reference library, and give the ids of the tokenizer that they came from.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use tok::formats::Error::{Inexact, Unwritable};

use tok::spec::PieceKind;

use super::Run;
use super::compare::ours::{self, answer};
use super::compare::reference::{Input, Outcome};
use super::compare::{Comparer, inputs, same_tokens};
use crate::catalog;

/// The conversions that must work. Any other may be refused, but must be exact if it isn't.
const REQUIRED: &[(&str, &[&str])] = &[
    ("json", &["/tokenizer.json", "/vocab.json", "/vocab.txt", "qwen3", "_base", "llama3", "tekken"]),
    ("model", &[".model", "mistral-v1", "mistral-v3", "llama2", "gemma3"]),
    ("tiktoken", &["_base", "llama3", "gpt2/tokenizer.json"]),
    ("tok", &[""]),
];

pub fn run(run: &mut Run) -> Result<()> {
    if run.record {
        println!("nothing to record: this suite asks the references live");
        return Ok(());
    }
    let mut inputs: Vec<Input> = inputs::awkward(1500)?.into_iter().map(Input::new).collect();
    inputs.extend(inputs::corpus_blocks(40_000)?.into_iter().flat_map(|block| block.inputs));
    let mut comparer = Comparer::default();
    for name in catalog::names().filter(|&name| catalog::original(name) == name) {
        run.check(name, || {
            let (source, folder) = (tok::load(catalog::fetch(name)?)?, tempfile::tempdir()?);
            let (mut written, mut refused) = (Vec::new(), Vec::new());
            for &(extension, required) in REQUIRED {
                let path = folder.path().join(format!("written.{extension}"));
                match tok::save(&source, &path) {
                    Ok(()) => written.push(extension),
                    Err(Inexact { .. } | Unwritable { .. })
                        if !required.iter().any(|end| name.ends_with(end)) =>
                    {
                        refused.push(extension);
                        continue;
                    }
                    Err(error) => return Err(error.into()),
                }
                check(&mut comparer, &source, &path, &inputs).map_err(|error| error.context(extension))?;
            }
            Ok(format!("exact as {}; refused as {}", written.join(", "), refused.join(", ")))
        });
    }
    Ok(())
}

fn check(comparer: &mut Comparer, source: &tok::Tokenizer, path: &Path, inputs: &[Input]) -> Result<()> {
    // Our own format has no other reader.
    let outcomes = if path.extension().is_some_and(|extension| extension == "tok") {
        ours::outcomes(&tok::load(path)?, inputs)?
    } else {
        comparer.reference(path)?.encode(inputs)?
    };
    ensure!(outcomes.len() == inputs.len(), "not one answer for each input");
    // In tokenizer.json, the text of a SentencePiece model's control or unknown piece gives its id.
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    let pieces = source.spec().model.pieces().filter(|_| is_json).into_iter();
    let controls = pieces
        .flat_map(|pieces| pieces.of_kind(PieceKind::Control).chain(pieces.of_kind(PieceKind::Unknown)));
    let controls = Vec::from_iter(controls.map(|(_, piece)| String::from_utf8_lossy(piece)));
    let is_plain = |input: &Input| !controls.iter().any(|piece| input.text.contains(&**piece));
    for (input, outcome) in inputs.iter().zip(outcomes).filter(|(input, _)| is_plain(input)) {
        let Outcome::Answer(written) = outcome else { bail!("{:?} gives {outcome:?}", input.text) };
        let original = answer(source, input)?;
        same_tokens("ids", input, &original, &original.ids, &written.ids)?;
    }
    Ok(())
}
