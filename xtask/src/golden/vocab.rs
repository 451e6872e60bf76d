//! Real tokenizers, pruned, extended and converted, give the same ids in their reference libraries as here.

use std::path::Path;

use anyhow::{Result, ensure};
use tok::Tokenizer;
use tok::train::{self, Config, Kind};
use tok::vocab::Usage;

use super::Run;
use super::compare::Comparer;
use super::compare::reference::Input;
use super::training::loads_alike;
use crate::{catalog, corpora};

/// Each with the extension to write it with.
const MODELS: [(&str, &str); 7] = [
    ("gpt2/tokenizer.json", "json"),
    ("bert/tokenizer.json", "json"),
    ("t5/tokenizer.json", "json"),
    ("t5/spiece.model", "model"),
    ("mistral-v1", "model"),
    ("mistral-v3", "json"),
    ("cl100k_base", "json"),
];
const ADDED: usize = 1500;

pub fn run(run: &mut Run) -> Result<()> {
    let (corpora, folder, mut comparer) = (corpora::golden()?, tempfile::tempdir()?, Comparer::default());
    let texts: Vec<&str> = corpora.iter().flat_map(|corpus| corpus.documents(100_000)).collect();
    let inputs: Vec<Input> =
        corpora.iter().flat_map(|corpus| corpus.documents(200_000)).map(Input::new).collect();
    for (name, extension) in MODELS {
        run.check(name, || {
            let old = tok::load(catalog::fetch(name)?)?;
            let mut check = |what: &str, tokenizer: &Tokenizer| {
                let path = folder.path().join(format!("{what}-{}", name.replace(['/', '.'], "-")));
                loads_alike(&mut comparer, tokenizer, &Path::with_extension(&path, extension), &inputs)
            };
            let (before, unreachable) = (usage(&old, &texts)?, old.unreachable_ids()?);
            ensure!(
                unreachable.iter().all(|&id| before.counts()[id as usize] == 0),
                "an unreachable token occurs"
            );

            let needed = before.prune(None)?;
            let old_ids = needed.old_ids(&old)?;
            for text in &texts {
                let ids: Vec<u32> = needed.encode(text)?.iter().map(|&id| old_ids[id as usize][0]).collect();
                ensure!(ids == old.encode(text)?, "pruning changed the pieces of {text:?}");
            }
            check("pruned", &before.prune(Some(needed.vocab_size() - 1000))?)?;

            let mut config = Config::new(Kind::Extend(old.clone()));
            (config.options.vocab_size, config.held_out) = (Some(old.vocab_size() + ADDED), 0.0);
            let extended = train::train(config, &texts, &mut train::unwatched)?.tokenizer;
            check("extended", &extended)?;
            if name.starts_with("mistral") {
                let mut new = (old.vocab_size() as u32..).map_while(|id| extended.id_to_token(id));
                let joined = new.find(|it| it.contains(|c: char| c.is_ascii_digit()));
                ensure!(joined.is_none(), "{joined:?} was learned, but the model splits digits");
            }
            let [before, after] =
                [before.totals(), usage(&extended, &texts)?.totals()].map(|it| (it.tokens, it.unknown));
            ensure!(after.0 < before.0 || after.1 < before.1, "extending gained nothing");
            let sizes = format!(
                "{} of {} ids are needed, and {} unreachable",
                needed.vocab_size(),
                old.vocab_size(),
                unreachable.len()
            );
            Ok(format!(
                "{sizes}; {ADDED} more take the tokens and the unknown ones from {before:?} to {after:?}"
            ))
        });
    }
    Ok(())
}

fn usage(tokenizer: &Tokenizer, texts: &[&str]) -> Result<Usage> {
    let mut usage = Usage::new(tokenizer);
    usage.add(texts)?;
    Ok(usage)
}
