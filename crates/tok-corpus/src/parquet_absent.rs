//! What stands for the Parquet reader in a build without it.

use std::fs::File;

use crate::{Block, Error, Options};

pub(crate) enum Table {}

impl Table {
    pub(crate) fn open(
        name: &str,
        _: File,
        _: &Options,
        _: Box<dyn FnMut(u64) + Send>,
    ) -> Result<Self, Error> {
        Err(Error::unreadable(name, "this build doesn't read Parquet; build it with `--features parquet`"))
    }

    pub(crate) fn fill(&mut self, _: &mut Block) -> Result<(), Error> {
        match *self {}
    }
}
