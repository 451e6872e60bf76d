//! A spec's decoders, ready to run.

use std::sync::OnceLock;

use super::step::{self, Step};
use super::table::Table;
use crate::Error;
use crate::engine::Engine;
use crate::spec::Spec;

/// A spec's decoders, compiled. The tables are made on first use, since many programs never decode.
pub(crate) struct Decoding {
    pub(super) steps: Vec<Step>,
    pub(super) table: OnceLock<Table>,
}

impl Decoding {
    pub(crate) fn new(spec: &Spec) -> Result<Self, Error> {
        Ok(Self { steps: step::compile(spec)?, table: OnceLock::new() })
    }

    pub(super) fn table(&self, engine: &Engine, vocab_size: usize) -> &Table {
        self.table.get_or_init(|| Table::new(engine, vocab_size, &self.steps))
    }
}
