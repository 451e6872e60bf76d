//! What all of a packer's jobs share.

use super::{Encoder, PackOptions, Settings};
use crate::Error;

/// An encoder with its options, ready for any number of jobs.
pub struct Packer {
    pub(super) encoder: Box<dyn Encoder>,
    pub(super) options: PackOptions,
    pub(super) settings: Settings,
}

impl Packer {
    /// Checks the options against the encoder.
    ///
    /// # Errors
    ///
    /// [`Error::Options`] if there is no end id, it or the start id is outside the vocabulary, a shard has no room,
    /// or the format can't hold the ids.
    pub fn new(encoder: impl Encoder + 'static, options: PackOptions) -> Result<Self, Error> {
        let settings = Settings::new(&encoder, &options).map_err(Error::Options)?;
        Ok(Self { encoder: Box::new(encoder), options, settings })
    }
}

impl std::fmt::Debug for Packer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Packer").field("settings", &self.settings).finish_non_exhaustive()
    }
}
