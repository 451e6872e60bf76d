//! Seeded random combinations of stages, from xtask/python/combinations.py.
//!
//! The files stay in the cache, so a failing one can be given to the `tok` command.

use std::fs;

use anyhow::{Context, Result};

use super::Run;
use super::compare::{Comparer, faults, inputs};
use crate::{cache, catalog, process, python};

const COUNT: usize = 600;

/// In these the reference panics, drops unknown characters, and loses merged ones.
const WITH_FAULTS: [&str; 3] = ["160", "166", "139"];

pub fn run(run: &mut Run) -> Result<()> {
    let scripts = ["combinations.py", "stages.py", "awkward.py"];
    let sources = scripts.map(|name| fs::read_to_string(cache::workspace().join("xtask/python").join(name)));
    let key = cache::sha256(sources.into_iter().collect::<Result<String, _>>()?);
    let folder = cache::folder(&format!("combinations/{COUNT}-{}", &key[..8]), |folder| {
        let mut script = python::REFERENCES.script(scripts[0])?;
        process::output(script.arg(folder).arg(COUNT.to_string()).arg(catalog::fetch("t5/tokenizer.json")?))?;
        Ok(())
    })?;

    let read = |name: &str| -> Result<_> {
        let path = folder.join(format!("{name}.json"));
        let texts: Vec<String> = serde_json::from_slice(&fs::read(path.with_extension("texts"))?)?;
        Ok((path, inputs::varied("awkward", &texts, true)))
    };
    let record = run.expected("combinations.tsv");
    let mut comparer = Comparer::recorded(record.clone(), run.record)?;
    let passed = run.passed;
    for name in (0..COUNT).map(|number| format!("{number:03}")) {
        run.check_quietly(&name, || {
            let (path, block) = read(&name)?;
            comparer.run(&name, &path, &[&block]).with_context(|| path.display().to_string())
        });
    }
    println!("ok       {} combinations", run.passed - passed);
    comparer.print_exceptions();
    for name in WITH_FAULTS {
        run.check(&format!("planted faults, {name}"), || {
            let (path, block) = read(name)?;
            faults::the_record_takes_none(&record, name, &path, &block)
        });
    }
    Ok(())
}
