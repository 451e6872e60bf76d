//! A spec's decoders, ready to run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::step::{self, Step};
use super::table::Table;
use crate::Error;
use crate::engine::Engine;
use crate::spec::Spec;

/// A spec's decoders, compiled. The tables are made on first use, since many programs never decode.
pub(crate) struct Decoding {
    pub(super) steps: Vec<Step>,
    table: OnceLock<Table>,
    /// How many ids have been decoded before there was a table.
    untabled: AtomicUsize,
}

impl Decoding {
    pub(crate) fn new(spec: &Spec) -> Result<Self, Error> {
        Ok(Self { steps: step::compile(spec)?, table: OnceLock::new(), untabled: AtomicUsize::new(0) })
    }

    /// Whether to use the table for so many more ids. It takes milliseconds to build, which a few ids don't repay.
    pub(super) fn wants_table(&self, ids: usize) -> bool {
        ids > 32 || self.table.get().is_some() || self.untabled.fetch_add(ids, Ordering::Relaxed) > 1000
    }

    /// Whether a text's first token has the same bytes as it has later on. Other chains strip a space from it.
    pub(super) fn starts_as_it_goes_on(&self) -> bool {
        matches!(self.steps[..], [Step::RawBytes | Step::ByteLevel])
    }

    pub(super) fn table(&self, engine: &Engine, vocab_size: usize) -> &Table {
        self.table.get_or_init(|| Table::new(engine, vocab_size, &self.steps))
    }
}
