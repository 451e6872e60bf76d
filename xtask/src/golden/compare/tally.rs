//! How often each exception applied. A tokenizer's tally is recorded, so that no new case can hide under one.

use std::collections::BTreeMap;

use anyhow::Result;

use super::exceptions::{Exception, Excuses};
use super::recorded;
use super::reference::{Input, Outcome};

#[derive(Default)]
pub struct Tally {
    /// The number of inputs under each exception, and its shortest example.
    counts: BTreeMap<Exception, (usize, String)>,
    inputs: Vec<Input>,
    /// Ours for those inputs. Some exceptions allow an end a few places, and these say which we chose.
    outcomes: Vec<Outcome>,
}

impl Tally {
    pub fn add(&mut self, input: &Input, outcome: &Outcome, excuses: Excuses) {
        if !excuses.is_empty() {
            self.inputs.push(input.clone());
            self.outcomes.push(outcome.clone());
        }
        excuses.into_iter().for_each(|(exception, example)| self.count(exception, 1, example));
    }

    /// Adds one tokenizer's counts to those of a suite.
    pub fn add_counts(&mut self, name: &str, other: &Self) {
        for (&exception, (count, example)) in &other.counts {
            self.count(exception, *count, format!("{name}: {example}"));
        }
    }

    fn count(&mut self, exception: Exception, more: usize, example: String) {
        let (count, shortest) = self.counts.entry(exception).or_default();
        *count += more;
        if shortest.is_empty() || example.len() < shortest.len() {
            *shortest = example;
        }
    }

    /// How many inputs had an exception.
    pub fn inputs(&self) -> usize {
        self.inputs.len()
    }

    /// The row to record, if there was any exception.
    pub fn row(&self) -> Result<Option<String>> {
        let counts = self.counts.iter().map(|(exception, (count, _))| format!("{exception:?}={count} "));
        let digest = crate::cache::sha256(recorded::digests(&self.inputs, &self.outcomes, true)?);
        Ok((!self.inputs.is_empty()).then(|| counts.collect::<String>() + &digest[..12]))
    }

    pub fn print(&self) {
        for (exception, (count, example)) in &self.counts {
            println!("         exception {exception:?}, {count} times, such as {example}");
        }
    }
}
