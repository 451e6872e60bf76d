//! What every reader gives.

use std::path::PathBuf;

use tok_pipeline::Tables;
use tok_pipeline::spec::Spec;

use crate::format::Format;

/// A tokenizer that has been read and not yet built.
pub(crate) struct Parsed {
    pub(crate) spec: Spec,
    pub(crate) tables: Tables,
    pub(crate) format: Format,
    /// The files that it came from.
    pub(crate) files: Vec<PathBuf>,
}

impl Parsed {
    pub(crate) fn new(spec: Spec, format: Format) -> Self {
        Self { spec, tables: Tables::default(), format, files: Vec::new() }
    }
}
