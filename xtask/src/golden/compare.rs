//! Compares a tokenizer with its reference: ids, decoded text, offsets and labels, in fast and reference mode.
//!
//! A block whose digests equal the recorded ones passes at once. For any other, the reference is asked live
//! and must give the recorded digests itself. Each difference must then be one of the named [`exceptions`], with
//! its cause shown, and a tokenizer's exceptions must be the recorded ones.

mod exceptions;
pub mod faults;
pub mod inputs;
mod offsets;
pub mod ours;
mod quote;
mod recorded;
pub mod reference;
mod tally;
mod verdict;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use self::inputs::Block;
use self::ours::Ours;
pub use self::quote::same_tokens;
use self::recorded::Recorded;
use self::reference::{Input, Outcome, Reference};
use self::tally::Tally;

/// What stands for a block's name in the row of a tokenizer's exceptions.
const EXCEPTIONS: &str = "exceptions";

pub struct Comparer {
    /// Without it, the reference is asked about everything.
    recorded: Option<Recorded>,
    record: bool,
    start: fn() -> Result<Reference>,
    /// Started when first needed, with the file that it holds.
    reference: Option<(Reference, Option<PathBuf>)>,
    total: Tally,
}

impl Default for Comparer {
    fn default() -> Self {
        Self {
            recorded: None,
            record: false,
            start: Reference::start,
            reference: None,
            total: Tally::default(),
        }
    }
}

impl Comparer {
    /// Checks against the file at `path`, or with `record` writes it.
    pub fn recorded(path: PathBuf, record: bool) -> Result<Self> {
        Ok(Self { recorded: Some(Recorded::open(path)?), record, ..Self::default() })
    }

    /// Checks one tokenizer. Recording checks it too, and writes nothing if it fails.
    pub fn run(&mut self, name: &str, path: &Path, blocks: &[&Block]) -> Result<String> {
        let ours = Ours::load(path)?;
        self.run_on(name, path, blocks, |inputs| ours.outcomes(inputs))
    }

    /// The same, with our outcomes from `ours`.
    fn run_on(
        &mut self,
        name: &str,
        path: &Path,
        blocks: &[&Block],
        ours: impl Fn(&[Input]) -> Result<Vec<Outcome>>,
    ) -> Result<String> {
        let (mut tally, mut rows) = (Tally::default(), Vec::new());
        for block in blocks {
            let digests =
                ours(&block.inputs).and_then(|found| self.check(name, path, block, &found, &mut tally));
            rows.push((block.name.as_str(), digests.with_context(|| format!("block {}", block.name))?));
        }
        let exceptions = tally.row()?;
        match &mut self.recorded {
            Some(file) if self.record => {
                rows.extend(exceptions.map(|row| (EXCEPTIONS, row)));
                file.replace(name, rows)?;
            }
            Some(file) => {
                let [now, before] =
                    [exceptions.as_deref(), file.get(name, EXCEPTIONS)].map(|it| it.unwrap_or("none"));
                ensure!(
                    now == before,
                    "the exceptions, or our answers under them, are `{now}` and were `{before}`"
                );
            }
            None => {}
        }
        self.total.add_counts(name, &tally);
        let inputs: usize = blocks.iter().map(|block| block.inputs.len()).sum();
        Ok(format!("{inputs} inputs, {} under a named exception", tally.inputs()))
    }

    /// Lists the exceptions that applied.
    pub fn print_exceptions(&self) {
        self.total.print();
    }

    /// The reference, holding the tokenizer at `path`.
    pub fn reference(&mut self, path: &Path) -> Result<&mut Reference> {
        let started = self.reference.take().map_or_else(|| (self.start)().map(|new| (new, None)), Ok)?;
        let (reference, loaded) = self.reference.insert(started);
        if loaded.as_deref() != Some(path) {
            *loaded = None;
            reference.load(path)?;
            *loaded = Some(path.to_owned());
        }
        Ok(reference)
    }

    /// Adds the block's exceptions to `tally`, and returns the digests of the reference's results.
    fn check(
        &mut self,
        name: &str,
        path: &Path,
        Block { name: block, inputs }: &Block,
        found: &[Outcome],
        tally: &mut Tally,
    ) -> Result<String> {
        let recorded = self.recorded.as_ref().filter(|_| !self.record).map(|file| {
            let digests = file.get(name, block).map(str::to_owned);
            digests.context("nothing is recorded for it: run cargo xtask golden --record")
        });
        let recorded = recorded.transpose()?;
        if let Some(recorded) = &recorded {
            let has_answers = found.iter().all(|outcome| matches!(outcome, Outcome::Answer(_)));
            if has_answers && recorded::digests(inputs, found, recorded::has_labels(recorded))? == *recorded {
                return Ok(recorded.clone());
            }
            // As a plain message, so that a reference that can't be fetched doesn't make this a skip.
            let unexplained =
                |error| anyhow!("it differs from the record, and the reference can't say why: {error:#}");
            self.reference(path).map_err(unexplained)?;
        }

        let reference = self.reference(path)?;
        let expected = reference.encode(inputs)?;
        ensure!(
            found.len() == inputs.len() && expected.len() == inputs.len(),
            "not one answer for each input"
        );
        let live = recorded::digests(inputs, &expected, reference.has(&["tokenizers"]))?;
        if let Some(recorded) = recorded {
            ensure!(live == recorded, "the inputs or the reference changed: `{recorded}` is now `{live}`");
        }
        let mut faults = Vec::new();
        for ((input, found), expected) in inputs.iter().zip(found).zip(&expected) {
            match verdict::judge(reference, input, found, expected) {
                Ok(excuses) => tally.add(input, found, excuses),
                Err(fault) => faults.push((input.text.len(), fault)),
            }
        }
        let differing = faults.len();
        match faults.into_iter().min_by_key(|&(len, _)| len) {
            Some((_, fault)) => {
                Err(fault.context(format!("{differing} of {} inputs differ; the shortest", found.len())))
            }
            None => Ok(live),
        }
    }
}
