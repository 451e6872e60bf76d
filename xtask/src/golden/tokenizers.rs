//! Real tokenizers in each of their formats, on the corpora and on awkward text; and the same for any file.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::Run;
use super::compare::inputs::{self, Block};
use super::compare::{Comparer, faults};
use crate::catalog;

const AWKWARD_TEXTS: usize = 4000;

/// One of each way to get offsets.
const WITH_FAULTS: [&str; 7] = [
    "gpt2/tokenizer.json",
    "roberta/tokenizer.json",
    "bert/tokenizer.json",
    "t5/tokenizer.json",
    "albert/spiece.model",
    "llama2",
    "r50k_base",
];

pub fn run(run: &mut Run) -> Result<()> {
    let corpora = inputs::corpus_blocks(usize::MAX)?;
    let awkward = inputs::awkward(AWKWARD_TEXTS)?;
    let mut comparer = Comparer::recorded(run.expected("tokenizers.tsv"), run.record)?;
    let mut passed = HashSet::new();
    for name in catalog::names() {
        run.check(name, || {
            let (path, original) = (catalog::fetch(name)?, catalog::original(name));
            if passed.contains(original) {
                return Ok(format!("the same file as {original}"));
            }
            // Only tokenizers has pairs, and of its formats only tokenizer.json says how to join them.
            let awkward = inputs::varied("awkward", &awkward, path.ends_with("tokenizer.json"));
            let blocks: Vec<&Block> = [&awkward].into_iter().chain(&corpora).collect();
            comparer.run(original, &path, &blocks).inspect(|_| _ = passed.insert(original))
        });
    }
    comparer.print_exceptions();
    for name in WITH_FAULTS {
        run.check(&format!("planted faults, {name}"), || {
            faults::no_exception_takes_one(&mut comparer, &catalog::fetch(name)?)
        });
    }
    Ok(())
}

/// `cargo xtask compare FILE...`: asks each file's reference live.
pub fn compare_files(paths: &[String]) -> Result<()> {
    ensure!(!paths.is_empty(), "usage: cargo xtask compare FILE...");
    let corpora = inputs::corpus_blocks(usize::MAX)?;
    let awkward = inputs::awkward(AWKWARD_TEXTS)?;
    let (mut run, mut comparer) = (Run::default(), Comparer::default());
    for name in paths {
        run.check(name, || {
            let path = Path::new(name);
            let awkward = inputs::varied("awkward", &awkward, comparer.reference(path)?.has(&["tokenizers"]));
            comparer.run(name, path, &[&awkward].into_iter().chain(&corpora).collect::<Vec<_>>())
        });
    }
    comparer.print_exceptions();
    run.finish()
}
