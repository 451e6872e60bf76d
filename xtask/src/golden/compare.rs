//! Compares a tokenizer with its reference: ids, decoded text, offsets and labels, in fast and reference mode.
//!
//! A block whose digests equal the recorded ones passes at once. For any other, the reference is asked live
//! and must give the recorded digests itself. Each difference must then be one of the named [`exceptions`].

mod exceptions;
pub mod inputs;
pub mod ours;
mod recorded;
pub mod reference;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use self::exceptions::Exception;
use self::inputs::Block;
use self::ours::Ours;
use self::recorded::Recorded;
use self::reference::{Answer, Input, Outcome, Reference};

#[derive(Default)]
pub struct Comparer {
    /// Without it, the reference is asked about everything.
    recorded: Option<Recorded>,
    record: bool,
    /// Started when first needed, with the file that it holds.
    reference: Option<(Reference, Option<PathBuf>)>,
    /// How often each exception applied, and its shortest example.
    excepted: BTreeMap<Exception, (usize, String)>,
}

impl Comparer {
    /// Checks against the file at `path`, or with `record` writes it.
    pub fn recorded(path: PathBuf, record: bool) -> Result<Self> {
        Ok(Self { recorded: Some(Recorded::open(path)?), record, ..Self::default() })
    }

    /// Checks or records one tokenizer.
    pub fn run(&mut self, name: &str, path: &Path, blocks: &[&Block]) -> Result<String> {
        let inputs: usize = blocks.iter().map(|block| block.inputs.len()).sum();
        if self.record {
            self.record(name, path, blocks)?;
            return Ok(format!("recorded {inputs} inputs"));
        }
        let ours = Ours::load(path)?;
        let mut excepted = 0;
        for block in blocks {
            excepted +=
                self.check(name, path, &ours, block).with_context(|| format!("block {}", block.name))?;
        }
        Ok(format!("{inputs} inputs, {excepted} under a named exception"))
    }

    /// Lists the exceptions that applied.
    pub fn print_exceptions(&self) {
        for (exception, (count, example)) in &self.excepted {
            println!("         exception {exception:?}, {count} times, such as {example}");
        }
    }

    /// The reference, holding the tokenizer at `path`.
    pub fn reference(&mut self, path: &Path) -> Result<&mut Reference> {
        let started = self.reference.take().map_or_else(|| Reference::start().map(|new| (new, None)), Ok)?;
        let (reference, loaded) = self.reference.insert(started);
        if loaded.as_deref() != Some(path) {
            reference.load(path)?;
            *loaded = Some(path.to_owned());
        }
        Ok(reference)
    }

    fn record(&mut self, name: &str, path: &Path, blocks: &[&Block]) -> Result<()> {
        let reference = self.reference(path)?;
        let labels = reference.has(&["tokenizers"]);
        let mut rows = Vec::new();
        for Block { name, inputs } in blocks {
            rows.push((name.as_str(), recorded::digests(inputs, &reference.encode(inputs)?, labels)?));
        }
        self.recorded.as_mut().context("there is no file to record in")?.replace(name, rows)
    }

    /// Returns the number of inputs that differ only by exceptions.
    fn check(&mut self, name: &str, path: &Path, ours: &Ours, block: &Block) -> Result<usize> {
        let found = ours.outcomes(&block.inputs)?;
        let recorded = self.recorded.as_ref().map(|file| file.get(name, &block.name)).transpose()?;
        let recorded = recorded.map(str::to_owned);
        let digests = |outcomes, like| recorded::digests(&block.inputs, outcomes, recorded::has_labels(like));
        if let Some(recorded) = &recorded
            && digests(&found, recorded)? == *recorded
        {
            return Ok(0);
        }

        let reference = self.reference(path)?;
        let expected = reference.encode(&block.inputs)?;
        if let Some(recorded) = &recorded {
            let live = digests(&expected, recorded)?;
            ensure!(live == *recorded, "the inputs or the reference changed: `{recorded}` is now `{live}`");
        }
        let (mut excepted, mut faults) = (Vec::new(), Vec::new());
        for ((input, found), expected) in block.inputs.iter().zip(&found).zip(&expected) {
            match compare(reference, input, found, expected) {
                Ok(exceptions) if exceptions.is_empty() => {}
                Ok(exceptions) => excepted.push(exceptions),
                Err(fault) => faults.push((input.text.len(), fault)),
            }
        }
        let differing = faults.len();
        if let Some((_, fault)) = faults.into_iter().min_by_key(|&(len, _)| len) {
            return Err(fault.context(format!("{differing} of {} inputs differ; the shortest", found.len())));
        }
        let inputs = excepted.len();
        for (exception, example) in excepted.into_iter().flatten() {
            let example = format!("{name}: {example}");
            let (count, shortest) = self.excepted.entry(exception).or_insert((0, example.clone()));
            *count += 1;
            if example.len() < shortest.len() {
                *shortest = example;
            }
        }
        Ok(inputs)
    }
}

/// The exceptions that explain every difference on one input, each with its example.
fn compare(
    reference: &mut Reference,
    input: &Input,
    found: &Outcome,
    expected: &Outcome,
) -> Result<Vec<(Exception, String)>> {
    let (ours, theirs) = match (found, expected) {
        (Outcome::Answer(ours), Outcome::Answer(theirs)) => (ours, theirs),
        (Outcome::Error(_), Outcome::Error(_)) => return Ok(Vec::new()),
        (_, Outcome::Panic(_)) => return Ok(vec![(Exception::ReferencePanics, quote(input, 0))]),
        _ => bail!("{}: we give {found:?}, the reference {expected:?}", quote(input, 0)),
    };
    same_tokens("ids", input, ours, &ours.ids, &theirs.ids)?;
    let mut exceptions = Vec::new();
    if reference.has(&["tokenizers"]) {
        same_tokens("type ids", input, ours, &ours.type_ids, &theirs.type_ids)?;
        if ours.words != theirs.words && exceptions::in_words(reference, ours, theirs) {
            exceptions.push((Exception::EmptyWords, quote(input, 0)));
        } else {
            same_tokens("words", input, ours, &ours.words, &theirs.words)?;
        }
        same_tokens("special masks", input, ours, &ours.special, &theirs.special)?;
    }
    exceptions.extend(exceptions::in_offsets(reference, input, ours, theirs)?);
    exceptions.extend(exceptions::in_text(reference, input, ours, theirs)?);
    Ok(exceptions)
}

/// Fails at the first token where two lists differ. `answer` tells where that token is in the input.
pub fn same_tokens<T: PartialEq + Debug>(
    what: &str,
    input: &Input,
    answer: &Answer,
    ours: &[T],
    theirs: &[T],
) -> Result<()> {
    let Some(token) = (0..ours.len().max(theirs.len())).find(|&i| ours.get(i) != theirs.get(i)) else {
        return Ok(());
    };
    let position = answer.offsets.get(token).map_or(input.text.len(), |offsets| offsets.0);
    let [ours, theirs] = [ours, theirs].map(|all| &all[token..all.len().min(token + 5)]);
    bail!(
        "{}: from token {token} (byte {position}) our {what} are {ours:?}, not {theirs:?}",
        quote(input, position)
    )
}

/// The input for a message: whole if it is short, and otherwise the part around `position`.
fn quote(input: &Input, position: usize) -> String {
    let mut quoted = excerpt(&input.text, position);
    if let Some(pair) = &input.pair {
        quoted = format!("{quoted} with the pair {}", excerpt(pair, position));
    }
    if input.template { quoted } else { quoted + " without the template" }
}

fn excerpt(text: &str, position: usize) -> String {
    if text.len() <= 200 {
        return format!("{text:?}");
    }
    let near = text.char_indices().filter(|(at, _)| at.abs_diff(position.min(text.len())) < 60);
    format!("{:?} (around byte {position} of {})", near.map(|(_, c)| c).collect::<String>(), text.len())
}
