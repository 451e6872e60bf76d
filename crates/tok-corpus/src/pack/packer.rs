//! What all of a packer's jobs share.

use std::sync::Arc;

use super::{Encoder, PackOptions, Settings};
use crate::Error;

/// An encoder with its options, ready for any number of jobs.
#[derive(Clone)]
pub struct Packer {
    pub(super) encoder: Arc<dyn Encoder>,
    pub(super) options: PackOptions,
    pub(super) settings: Settings,
}

impl Packer {
    /// Checks the options against the encoder.
    ///
    /// # Errors
    ///
    /// [`Error::NoEndToken`] if there is no end id. [`Error::Options`] if it or a start id is outside the vocabulary, a
    /// start id is both given and turned off, a shard has no room, or the format can't hold the ids.
    pub fn new(encoder: impl Encoder + 'static, mut options: PackOptions) -> Result<Self, Error> {
        let eos_id = options.eos_id.or(encoder.eos_id()).ok_or(Error::NoEndToken)?;
        let settings = Settings::new(&encoder, &options, eos_id).map_err(Error::Options)?;
        options.input.skips_bad_records = options.skip_bad_lines;
        Ok(Self { encoder: Arc::new(encoder), options, settings })
    }
}

impl std::fmt::Debug for Packer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Packer").field("settings", &self.settings).finish_non_exhaustive()
    }
}
